"""A shop's tables with queries over them. SQLite gives the right answers."""

import json
import random
import sqlite3
from contextlib import closing
from functools import lru_cache

ITEMS, ORDERS, CUSTOMERS, PRODUCTS, QUERIES = 32_000, 14_000, 3000, 600, 225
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
            chance.randrange(ORDERS),
            skewed(PRODUCTS - 10),
            1 + skewed(9),
            chance.randrange(100, 12_000),
            sometimes(0.3, 5 * chance.randint(1, 8)),
        )
        for _ in range(ITEMS)
    ]
    return {
        "customers": table("c_id c_name c_city c_age", customers),
        "products": table("p_id p_name p_category p_brand p_grams", products),
        "orders": table("o_id o_customer o_day o_status o_coupon o_postage", orders),
        "items": table("i_order i_product i_quantity i_cents i_discount", items),
    }


class Writer:
    """Writes random queries."""

    def __init__(self, chance: random.Random, tables: dict) -> None:
        self.chance, self.tables = chance, tables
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

    def query(self, source: str) -> str:
        chance, tables = self.chance, SOURCES[source]
        conditions = " AND ".join(self.condition(tables) for _ in range(chance.choice([0, 1, 1, 2, 2, 3])))
        rows = f"FROM {source}" + f" WHERE {conditions}" * bool(conditions)
        keys = chance.sample([key for table in tables for key in GROUPS[table]], chance.choice([1, 1, 2]))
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
        places = chance.sample(range(1, len(terms) + 1), len(terms))
        order = ", ".join(f"{place}{chance.choice(['', ' DESC'])}" for place in places)
        return f"{body} ORDER BY {order} LIMIT {chance.choice([10, 100, 2000, 5000])}"


def case(seed: int) -> str:
    chance = random.Random(seed)
    writer, sources = Writer(chance, make_tables(chance)), [*SOURCES]
    queries = [writer.query(sources[number % len(sources)]) for number in range(QUERIES)]
    return json.dumps({"tables": writer.tables, "queries": chance.sample(queries, QUERIES)})


@lru_cache(maxsize=1)
def answers(case: str) -> list:
    request = json.loads(case)
    with closing(sqlite3.connect(":memory:")) as database:
        for name, table in request["tables"].items():
            columns = (f"{c} INTEGER PRIMARY KEY" if c.endswith("_id") else f"{c} NUMERIC" for c in table)
            database.execute(f"CREATE TABLE {name} ({', '.join(columns)})")
            rows = zip(*table.values(), strict=True)
            database.executemany(f"INSERT INTO {name} VALUES ({', '.join('?' * len(table))})", rows)
        return [[list(row) for row in database.execute(query)] for query in request["queries"]]


def score(case: str, output: str, cpu_seconds: float) -> float:
    if json.loads(output) != answers(case):
        raise ValueError("some rows are wrong")
    return cpu_seconds
