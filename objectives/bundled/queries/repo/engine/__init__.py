from engine.operators import Database, Relation
from engine.parser import parse


def answer(tables: dict[str, dict[str, list]], queries: list[str]) -> list[list[tuple]]:
    database = Database(
        {name: Relation([*table], [*zip(*table.values(), strict=True)]) for name, table in tables.items()}
    )
    return [database.execute(parse(query)) for query in queries]
