"""The slow row-at-a-time engine. It answers whatever the columnar engine calls Unsupported."""

import json

from engine.general.operators import Database, Relation
from engine.parser import Query


class GeneralEngine:
    def __init__(self, tables: dict[str, dict[str, list]]) -> None:
        self.database = Database(
            {name: Relation([*table], [*zip(*table.values(), strict=True)]) for name, table in tables.items()}
        )

    def answer(self, query: Query) -> str:
        return json.dumps(self.database.run(query).rows)
