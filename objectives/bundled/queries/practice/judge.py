"""A shop's tables with queries over them. SQLite gives the right answers."""

import json
import random
import sqlite3
from contextlib import closing
from functools import lru_cache

ORDERS, CUSTOMERS, PRODUCTS, QUERIES = 2000, 150, 80, 24
JOINS = [["customers", "order_customer", "customer_id"], ["products", "order_product", "product_id"]]


def make_tables(chance: random.Random) -> dict:
    def skewed(count):
        return int(count * chance.random() ** 2)

    def table(columns, rows):
        return {"columns": columns.split(), "rows": rows}

    orders = [
        [n, skewed(CUSTOMERS + 5), skewed(PRODUCTS), 1 + skewed(9), chance.randrange(365)]
        for n in range(ORDERS)
    ]
    customers = [[n, f"city-{skewed(25)}", chance.randint(18, 90)] for n in range(CUSTOMERS)]
    products = [[n, f"kind-{skewed(12)}", chance.randrange(100, 9000)] for n in range(PRODUCTS)]
    return {
        "orders": table("order_id order_customer order_product quantity day", orders),
        "customers": table("customer_id city age", customers),
        "products": table("product_id category cents", products),
    }


def make_query(chance: random.Random, tables: dict, joins: int) -> dict:
    query = {"from": "orders", "join": chance.sample(JOINS, joins), "where": []}
    used = [tables["orders"], *(tables[name] for name, _, _ in query["join"])]
    values = {
        c: [row[at] for row in table["rows"]] for table in used for at, c in enumerate(table["columns"])
    }
    for column in chance.sample(list(values), chance.randint(1, 2)):
        comparison = chance.choice(["=", "!=", "<", "<=", ">", ">=", "in"])
        value = chance.sample(values[column], 6) if comparison == "in" else chance.choice(values[column])
        query["where"].append([column, comparison, value])
    if chance.random() < 0.7:
        numbers = [column for column in values if isinstance(values[column][0], int)]
        aggregates = chance.sample(["count", "sum", "min", "max", "distinct"], 2)
        query["group"] = [chance.choice(list(values)[1:])]
        query["select"] = query["group"] + [[name, chance.choice(numbers)] for name in aggregates]
    else:
        query["select"] = chance.sample(list(values), 3)
    return {**query, "descending": chance.random() < 0.5, "limit": chance.choice([5, 20, 200])}


def case(seed: int) -> str:
    chance = random.Random(seed)
    tables = make_tables(chance)
    return json.dumps(
        {"tables": tables, "queries": [make_query(chance, tables, n % 3) for n in range(QUERIES)]}
    )


def to_sql(query: dict) -> str:
    def term(item):
        if isinstance(item, str):
            return item
        return f"count(DISTINCT {item[1]})" if item[0] == "distinct" else f"{item[0]}({item[1]})"

    joins = " ".join(f"JOIN {table} ON {left} = {right}" for table, left, right in query["join"])
    where = " AND ".join(f"{c} {op} {tuple(v) if op == 'in' else v!r}" for c, op, v in query["where"])
    group = f"GROUP BY {', '.join(query['group'])}" if "group" in query else ""
    order = ", ".join(f"{n + 1} {'DESC' * query['descending']}" for n in range(len(query["select"])))
    select = ", ".join(map(term, query["select"]))
    return (
        f"SELECT {select} FROM orders {joins} WHERE {where} {group} ORDER BY {order} LIMIT {query['limit']}"
    )


@lru_cache(maxsize=1)
def answers(case: str) -> list:
    request = json.loads(case)
    with closing(sqlite3.connect(":memory:")) as database:
        for name, table in request["tables"].items():
            database.execute(f"CREATE TABLE {name} ({', '.join(table['columns'])})")
            marks = ", ".join("?" * len(table["columns"]))
            database.executemany(f"INSERT INTO {name} VALUES ({marks})", table["rows"])
        return [[list(row) for row in database.execute(to_sql(query))] for query in request["queries"]]


def score(case: str, output: str, cpu_seconds: float) -> float:
    if json.loads(output) != answers(case):
        raise ValueError("some rows are wrong")
    return cpu_seconds
