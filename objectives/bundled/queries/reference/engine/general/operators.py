"""Runs a query, one step after another: join, filter, group, project and sort."""

from collections import defaultdict, namedtuple

from engine.general.expressions import aggregates_in, compile_expression
from engine.parser import Join, Query

Relation = namedtuple("Relation", "columns rows")

AGGREGATES = {
    "COUNT": len,
    "COUNT DISTINCT": lambda values: len(set(values)),
    "SUM": lambda values: sum(values) if values else None,
    "MIN": lambda values: min(values, default=None),
    "MAX": lambda values: max(values, default=None),
}


class Database:
    def __init__(self, tables: dict[str, Relation]) -> None:
        self.tables = tables

    def run(self, query: Query) -> Relation:
        relation = self.run(query.source) if isinstance(query.source, Query) else self.tables[query.source]
        for join in query.joins:
            relation = self.join(relation, join)
        places = {("column", name): place for place, name in enumerate(relation.columns)}
        rows = self.filter(relation.rows, query.where, places)
        aggregates = [found for term in (*query.terms, query.having) for found in aggregates_in(term)]
        if query.groups or aggregates:
            rows = self.group(rows, query.groups, aggregates, places)
            places = {term: place for place, term in enumerate([*query.groups, *aggregates])}
            rows = self.filter(rows, query.having, places)
        rows = self.project(rows, query.terms, places)
        rows = list(dict.fromkeys(rows)) if query.distinct else rows
        for place, descending in reversed(query.order):
            rows.sort(key=lambda row, at=place: (row[at] is not None, row[at]), reverse=descending)
        names = [name or term[1] for name, term in zip(query.names, query.terms, strict=True)]
        return Relation(names, rows[: query.limit])

    def join(self, left: Relation, join: Join) -> Relation:
        right, index = self.tables[join.table], defaultdict(list)
        ours, theirs = left.columns.index(join.left), right.columns.index(join.right)
        for row in right.rows:
            if row[theirs] is not None:
                index[row[theirs]].append(row)
        missing = [(None,) * len(right.columns)] if join.is_outer else []
        rows = [row + other for row in left.rows for other in index.get(row[ours], missing)]
        return Relation(left.columns + right.columns, rows)

    def filter(self, rows: list[tuple], condition: tuple | None, places: dict) -> list[tuple]:
        return list(filter(compile_expression(condition, places, self.run), rows)) if condition else rows

    def project(self, rows: list[tuple], terms: tuple, places: dict) -> list[tuple]:
        columns = [map(compile_expression(term, places, self.run), rows) for term in terms]
        return list(zip(*columns, strict=True))

    def group(self, rows: list[tuple], keys: tuple, aggregates: list[tuple], places: dict) -> list[tuple]:
        groups = defaultdict(list) if keys else {(): rows}
        for key, row in zip(self.project(rows, keys, places), rows, strict=False):
            groups[key].append(row)
        totals = [
            (AGGREGATES[name], compile_expression(term, places, self.run)) for _, name, term in aggregates
        ]
        return [
            (*key, *(total([v for v in map(term, members) if v is not None]) for total, term in totals))
            for key, members in groups.items()
        ]
