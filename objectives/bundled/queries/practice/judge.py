"""A shop's tables with queries over them. SQLite gives the right answers."""

import itertools
import json
import random
import sqlite3
from contextlib import closing
from functools import lru_cache

ITEMS, ORDERS, CUSTOMERS, PRODUCTS = 32_000, 14_000, 3000, 600
SYLLABLES = [a + b for a in "bdklmnprst" for b in "aeiou"]
STATUSES = ["paid"] * 6 + ["shipped"] * 9 + ["open", "open", "returned", "cancelled"]
# Each source is a FROM clause, with the tables in it.
SOURCES = {
    "orders": ["orders"],
    "items": ["items"],
    "orders JOIN customers ON o_customer = c_id": ["orders", "customers"],
    "customers LEFT JOIN orders ON c_id = o_customer": ["customers", "orders"],
    "items JOIN products ON i_product = p_id": ["items", "products"],
    "orders JOIN items ON o_id = i_order": ["orders", "items"],
    "products LEFT JOIN items ON p_id = i_product": ["products", "items"],
    "items JOIN orders ON i_order = o_id JOIN products ON i_product = p_id": ["items", "orders", "products"],
    "items JOIN orders ON i_order = o_id JOIN customers ON o_customer = c_id": [
        "items",
        "orders",
        "customers",
    ],
}
# For each table: one of its columns, and a column of another table that holds the same kind of value.
LINKS = {
    "orders": ("o_id", "i_order", "items"),
    "items": ("i_product", "p_id", "products"),
    "customers": ("c_id", "o_customer", "orders"),
    "products": ("p_id", "i_product", "items"),
}
GROUPS = {
    "orders": ["o_status", "o_day", "o_day / 30", "o_day % 7", "o_customer", "o_coupon"],
    "items": ["i_product", "i_quantity", "i_discount", "i_cents / 1000", "i_order"],
    "customers": ["c_city", "c_age / 10", "c_id"],
    "products": ["p_category", "p_brand"],
}
FOREIGN_KEYS = {"o_customer": "orders", "i_order": "items", "i_product": "items"}
# Each source has one row for each value of this column, which breaks the ties in a window's order.
UNIQUE_IN = {
    "orders": "o_id",
    "items": "i_id",
    "orders JOIN customers ON o_customer = c_id": "o_id",
    "items JOIN products ON i_product = p_id": "i_id",
}


def make_tables(chance: random.Random) -> dict:
    def skewed(count):
        return int(count * chance.random() ** 2)

    def words(count, syllables):
        return ["".join(chance.choices(SYLLABLES, k=syllables)) for _ in range(count)]

    def sometimes(share, value):
        return value if chance.random() < share else None

    def table(names, rows):
        return dict(zip(names.split(), map(list, zip(*rows, strict=True)), strict=True))

    cities, categories, brands, coupons = words(60, 3), words(15, 2), words(80, 2), words(12, 2)
    customers = [
        (n, name, cities[skewed(60)], sometimes(0.9, chance.randint(18, 90)))
        for n, name in enumerate(words(CUSTOMERS, 4))
    ]
    products = [
        (n, name, categories[skewed(15)], brands[skewed(80)], chance.randrange(100, 9000))
        for n, name in enumerate(words(PRODUCTS, 4))
    ]
    orders = [
        (
            n,
            skewed(CUSTOMERS + 20),
            chance.randrange(730),
            chance.choice(STATUSES),
            sometimes(0.2, coupons[skewed(12)]),
            chance.randrange(0, 1500),
        )
        for n in range(ORDERS)
    ]
    items = [
        (
            n,
            chance.randrange(ORDERS),
            skewed(PRODUCTS - 10),
            1 + skewed(9),
            chance.randrange(100, 12_000),
            sometimes(0.3, 5 * chance.randint(1, 8)),
        )
        for n in range(ITEMS)
    ]
    return {
        "customers": table("c_id c_name c_city c_age", customers),
        "products": table("p_id p_name p_category p_brand p_grams", products),
        "orders": table("o_id o_customer o_day o_status o_coupon o_postage", orders),
        "items": table("i_id i_order i_product i_quantity i_cents i_discount", items),
    }


class Writer:
    """Writes random statements."""

    def __init__(self, chance: random.Random, tables: dict) -> None:
        self.chance, self.tables = chance, tables
        self.new_ids = {"orders": itertools.count(ORDERS), "items": itertools.count(ITEMS)}
        self.known = {
            name: [value for value in values[:2000] if value is not None]
            for table in tables.values()
            for name, values in table.items()
        }

    def columns(self, tables: list[str], kind: type = object) -> list[str]:
        return [
            name for table in tables for name in self.tables[table] if isinstance(self.known[name][0], kind)
        ]

    def test(self, tables: list[str]) -> str:
        choice, column = self.chance.choice, self.chance.choice(self.columns(tables))
        values, kind = self.chance.sample(self.known[column], 6), self.chance.random()
        if kind < 0.15:
            return f"{column} {choice(['', '', 'NOT '])}IN ({', '.join(map(repr, values))})"
        if kind < 0.4 and column in ("c_age", "o_coupon", "i_discount"):
            return f"{column} IS {choice(['', 'NOT '])}NULL"
        if isinstance(text := values[0], str):
            pattern = choice([f"{text[:2]}%", f"%{text[-2:]}", f"%{text[1:3]}%", f"_{text[1]}%"])
            return f"{column} LIKE '{pattern}'" if kind < 0.6 else f"{column} {choice(['=', '!='])} '{text}'"
        if kind < 0.5:
            return f"{column} BETWEEN {min(values[:3])} AND {max(values[:3])}"
        if kind < 0.6:
            return f"{column} % {self.chance.randint(2, 9)} = 1"
        return f"{column} {choice(['=', '!=', '<', '<=', '>', '>='])} {values[0]}"

    def condition(self, tables: list[str]) -> str:
        kind, (column, other, table) = self.chance.random(), LINKS[self.chance.choice(tables)]
        if kind < 0.15:
            return f"({self.test(tables)} OR {self.test(tables)})"
        if kind < 0.2:
            return f"NOT ({self.test(tables)} AND {self.test(tables)})"
        if kind < 0.3:
            negation = self.chance.choice(["", "", "NOT "])
            return f"{column} {negation}IN (SELECT {other} FROM {table} WHERE {self.test([table])})"
        if kind < 0.34:
            number = self.chance.choice(self.columns([table := self.chance.choice(tables)], int))
            return f"{number} > (SELECT SUM({number}) / COUNT(*) FROM {table} WHERE {self.test([table])})"
        return self.test(tables)

    def number(self, tables: list[str]) -> str:
        kind, (one, other) = self.chance.random(), self.chance.choices(self.columns(tables, int), k=2)
        if kind < 0.15:
            return f"CASE WHEN {self.test(tables)} THEN {one} ELSE 0 END"
        if kind < 0.35 and "items" in tables:
            return "i_quantity * i_cents * (100 - COALESCE(i_discount, 0)) / 100"
        return f"{one} {self.chance.choice('+-*')} {other}" if kind < 0.45 else one

    def aggregate(self, tables: list[str]) -> str:
        name, column = (
            self.chance.choice(["SUM", "SUM", "MIN", "MAX"]),
            self.chance.choice(self.columns(tables)),
        )
        counts = ["COUNT(*)", "COUNT(*)", f"COUNT({column})", f"COUNT(DISTINCT {column})"]
        return self.chance.choice(counts) if self.chance.random() < 0.4 else f"{name}({self.number(tables)})"

    def rows(self, source: str, counts: tuple[int, ...] = (0, 1, 1, 2, 2, 3)) -> str:
        tables = SOURCES.get(source, [source])
        conditions = [self.condition(tables) for _ in range(self.chance.choice(counts))]
        return f"FROM {source}" + f" WHERE {' AND '.join(conditions)}" * bool(conditions)

    def keys(self, tables: list[str], count: int = 1) -> list[str]:
        return self.chance.sample([key for table in tables for key in GROUPS[table]], count)

    def ordered(self, body: str, width: int) -> str:
        """Sorts by every column, so that there is only one right answer."""
        places = self.chance.sample(range(1, width + 1), width)
        order = ", ".join(f"{place}{self.chance.choice(['', ' DESC'])}" for place in places)
        return f"{body} ORDER BY {order} LIMIT {self.chance.choice([10, 100, 100, 2000])}"

    def report(self, source: str) -> str:
        chance, tables, rows = self.chance, SOURCES[source], self.rows(source)
        keys = self.keys(tables, chance.choice([1, 1, 2]))
        totals, groups = [self.aggregate(tables) for _ in range(chance.randint(1, 3))], ", ".join(keys)
        if (kind := chance.random()) < 0.12:
            return f"SELECT {', '.join(totals)} {rows}"
        if kind < 0.3:
            terms = [*chance.sample(self.columns(tables), 2), self.number(tables)]
            body = f"SELECT {', '.join(terms)} {rows}"
        elif kind < 0.38:
            terms, body = keys, f"SELECT DISTINCT {groups} {rows}"
        elif kind < 0.5:
            inner = f"SELECT COUNT(*) AS size, {totals[0]} AS total {rows} GROUP BY {groups}"
            terms = ["size", "COUNT(*)", f"{chance.choice(['SUM', 'MAX'])}(total)"]
            body = f"SELECT {', '.join(terms)} FROM ({inner}) GROUP BY size"
        else:
            terms, having = keys + totals, f" HAVING COUNT(*) > {chance.randint(1, 9)}" * (kind > 0.85)
            body = f"SELECT {', '.join(terms)} {rows} GROUP BY {groups}{having}"
        return self.ordered(body, len(terms))

    def window(self, source: str) -> str:
        """Ranks rows within their group, or sets each beside the rows before it."""
        choice, tables, unique = self.chance.choice, SOURCES[source], UNIQUE_IN[source]
        [key], number, total = self.keys(tables), self.number(tables), choice(["SUM", "SUM", "MIN", "MAX"])
        by = f"PARTITION BY {key} ORDER BY {choice(self.columns(tables, int))}{choice(['', ' DESC'])}"
        ranks = [f"RANK() OVER ({by})", f"ROW_NUMBER() OVER ({by}, {unique})"]
        others = [
            f"{number} - LAG({number}) OVER ({by}, {unique})",
            f"{total}({number}) OVER (PARTITION BY {key})",
            f"{total}({number}) OVER ({by}, {unique})",
            f"{total}({number}) OVER ({by}, {unique} ROWS {choice([2, 6, 29])} PRECEDING)",
        ]
        figure = choice(ranks + others)
        inner = f"SELECT {key} AS part, {number} AS amount, {figure} AS figure {self.rows(source, (0, 1, 2))}"
        if figure in ranks:
            return self.ordered(
                f"SELECT part, amount, figure FROM ({inner}) WHERE figure <= {choice('135')}", 3
            )
        totals = f"COUNT(*), {choice(['SUM', 'MAX'])}(figure)"
        where = choice(["", f" WHERE figure {choice('<>')} amount"])
        return self.ordered(f"SELECT part, {totals} FROM ({inner}){where} GROUP BY part", 3)

    def correlated(self, outer: str) -> str:
        """Asks about the rows of another table that belong to each row."""
        choice, (column, other, table) = self.chance.choice, LINKS[outer]
        ours, theirs = (choice(self.columns([each], int)) for each in (outer, table))
        test = choice([self.test([table]), f"{theirs} {choice('<>')} {ours}"])
        inner, [key] = f"FROM {table} WHERE {other} = {column} AND {test}", self.keys([outer])
        rows = self.rows(outer, (1, 2))
        if self.chance.random() < 0.5:
            exists = f"{choice(['', 'NOT '])}EXISTS (SELECT 1 {inner})"
            return self.ordered(
                f"SELECT {key}, {self.aggregate([outer])} {rows} AND {exists} GROUP BY {key}", 2
            )
        return self.ordered(f"SELECT {column}, {key}, (SELECT {self.aggregate([table])} {inner}) {rows}", 3)

    def pairs(self, table: str) -> str:
        """Joins a table with itself, to find what is bought together, or who soon orders again."""
        choice, rows = self.chance.choice, self.rows(table, (1, 2))
        if table == "items":
            partners = f"(SELECT i_order AS basket, i_product AS partner {rows}) ON i_order = basket"
            where = f"i_product {choice(['<', '!='])} partner AND {self.test([table])}"
            keys = choice(["i_product, partner", "partner, i_quantity"])
            return self.ordered(
                f"SELECT {keys}, COUNT(*) FROM items JOIN {partners} WHERE {where} GROUP BY {keys}", 3
            )
        firsts = f"(SELECT o_customer AS buyer, o_day AS day {rows})"
        soon, key = f"o_day BETWEEN day + 1 AND day + {choice([7, 30, 90])}", choice(["day / 30", "buyer"])
        if self.chance.random() < 0.5:
            again = f"JOIN orders ON buyer = o_customer WHERE {soon}"
        else:
            again = f"WHERE NOT EXISTS (SELECT 1 FROM orders WHERE o_customer = buyer AND {soon})"
        return self.ordered(f"SELECT {key}, COUNT(*) FROM {firsts} {again} GROUP BY {key}", 2)

    def compound(self, source: str) -> str:
        one, other = self.keys(SOURCES[source], 2)
        first, second = (f"SELECT {one} AS part, {other} AS member {self.rows(source, (1, 2))}" for _ in "12")
        both = f"{first} {self.chance.choice(['UNION', 'INTERSECT', 'EXCEPT'])} {second}"
        return self.ordered(f"SELECT part, COUNT(*), MAX(member) FROM ({both}) GROUP BY part", 3)

    def write(self, table: str) -> str:
        """Changes a few rows."""
        chance, columns = self.chance, self.tables[table]
        unique, *others = columns
        key = chance.choice([unique, *(name for name in others if name in FOREIGN_KEYS)])
        where = f"WHERE {key} IN ({', '.join(map(str, chance.sample(columns[key], 3)))})"
        if table not in self.new_ids or (kind := chance.random()) < 0.4:
            column = chance.choice(others)
            return f"UPDATE {table} SET {column} = {literal(chance.choice(columns[column]))} {where}"
        if kind < 0.55:
            return f"DELETE FROM {table} {where}"
        rows = (
            [next(self.new_ids[table]), *(chance.choice(columns[name]) for name in others)]
            for _ in range(chance.randint(1, 20))
        )
        return f"INSERT INTO {table} VALUES " + ", ".join(f"({', '.join(map(literal, row))})" for row in rows)


def literal(value: object) -> str:
    return "NULL" if value is None else repr(value)


def case(seed: int) -> str:
    chance = random.Random(seed)
    writer = Writer(chance, make_tables(chance))
    queries = [
        *map(writer.report, [*SOURCES] * 14),
        *map(writer.window, [*UNIQUE_IN] * 7),
        *map(writer.correlated, [*LINKS] * 6),
        *map(writer.pairs, ["orders", "items"] * 8),
        *map(writer.compound, [*UNIQUE_IN] * 4),
        *map(writer.write, ["orders", "items"] * 12 + ["customers", "products"] * 3),
    ]
    chance.shuffle(queries)
    return json.dumps({"tables": writer.tables, "queries": queries})


@lru_cache(maxsize=1)
def answers(case: str) -> list:
    request = json.loads(case)
    with closing(sqlite3.connect(":memory:")) as database:
        for name, table in request["tables"].items():
            columns = (f"{c} INTEGER PRIMARY KEY" if c.endswith("_id") else f"{c} NUMERIC" for c in table)
            database.execute(f"CREATE TABLE {name} ({', '.join(columns)})")
            rows = zip(*table.values(), strict=True)
            database.executemany(f"INSERT INTO {name} VALUES ({', '.join('?' * len(table))})", rows)
        for column, table in FOREIGN_KEYS.items():
            database.execute(f"CREATE INDEX by_{column} ON {table} ({column})")
        return [[list(row) for row in database.execute(query)] for query in request["queries"]]


def score(case: str, output: str, cpu_seconds: float) -> float:
    if json.loads(output) != answers(case):
        raise ValueError("some rows are wrong")
    return cpu_seconds
