"""Runs a statement. A query goes one step after another: join, filter, group, project and sort."""

import operator
from collections import defaultdict, namedtuple

from engine.expressions import compile_expression, find
from engine.functions import AGGREGATES, over_partition
from engine.parser import Compound, Delete, Insert, Join, Query, Update, Window

Relation = namedtuple("Relation", "columns rows")

SET_OPERATORS = {"UNION": operator.or_, "INTERSECT": operator.and_, "EXCEPT": operator.sub}


def places_in(relation: Relation) -> dict:
    return {("column", name): place for place, name in enumerate(relation.columns)}


def index_of(relation: Relation, column: str) -> dict:
    index, place = defaultdict(list), relation.columns.index(column)
    for row in relation.rows:
        if row[place] is not None:
            index[row[place]].append(row)
    return index


def sort(rows: list[tuple], order) -> None:
    for place, descending in reversed(order):
        rows.sort(key=lambda row, at=place: (row[at] is not None, row[at]), reverse=descending)


class Database:
    def __init__(self, tables: dict[str, Relation]) -> None:
        self.tables, self.indexes = tables, {}

    def execute(self, statement) -> list[tuple]:
        if isinstance(statement, Query | Compound):
            return self.run(statement).rows
        self.write(statement)
        self.indexes.clear()
        return []

    def write(self, statement: Insert | Update | Delete) -> None:
        table = self.tables[statement.table]
        if isinstance(statement, Insert):
            table.rows.extend(statement.rows)
            return
        matches = compile_expression(statement.where, places_in(table), self)
        if isinstance(statement, Delete):
            table.rows[:] = [row for row in table.rows if not matches(row)]
            return
        term, at = (
            compile_expression(statement.term, places_in(table), self),
            table.columns.index(statement.column),
        )
        table.rows[:] = [
            (*row[:at], term(row), *row[at + 1 :]) if matches(row) else row for row in table.rows
        ]

    def run(self, query: str | Query | Compound) -> Relation:
        if isinstance(query, str):
            return self.tables[query]
        if isinstance(query, Compound):
            left, right = self.run(query.left), self.run(query.right)
            return Relation(left.columns, [*SET_OPERATORS[query.operator]({*left.rows}, {*right.rows})])
        relation = self.scan(query)
        for join in query.joins:
            relation = self.join(relation, join)
        places = places_in(relation)
        rows = self.filter(relation.rows, query.where, places)
        aggregates = find("aggregate", *query.terms, query.having)
        if query.groups or aggregates:
            rows = self.group(rows, query.groups, aggregates, places)
            places = {term: place for place, term in enumerate([*query.groups, *aggregates])}
            rows = self.filter(rows, query.having, places)
        for place, window in enumerate(find("window", *query.terms), start=len(relation.columns)):
            rows, places[window] = self.add_window(rows, window[1], places), place
        rows = self.project(rows, query.terms, places)
        rows = list(dict.fromkeys(rows)) if query.distinct else rows
        sort(rows, query.order)
        names = [name or term[1] for name, term in zip(query.names, query.terms, strict=True)]
        return Relation(names, rows[: query.limit])

    def scan(self, query: Query) -> Relation:
        """Uses an index if the query reads one table, and its first condition is `column = value`."""
        relation, first = self.run(query.source), query.where
        while first and first[0] == "AND":
            first = first[1]
        match first:
            case ("=", ("column", column), ("value", value)) if (
                isinstance(query.source, str) and not query.joins
            ):
                if column not in self.indexes:
                    self.indexes[column] = index_of(relation, column)
                return Relation(relation.columns, self.indexes[column].get(value, []))
        return relation

    def join(self, left: Relation, join: Join) -> Relation:
        right = self.run(join.source)
        index, place = index_of(right, join.right), left.columns.index(join.left)
        missing = [(None,) * len(right.columns)] if join.is_outer else []
        rows = [row + other for row in left.rows for other in index.get(row[place], missing)]
        return Relation(left.columns + right.columns, rows)

    def filter(self, rows: list[tuple], condition: tuple | None, places: dict) -> list[tuple]:
        return list(filter(compile_expression(condition, places, self), rows)) if condition else rows

    def project(self, rows: list[tuple], terms: tuple, places: dict) -> list[tuple]:
        columns = [map(compile_expression(term, places, self), rows) for term in terms]
        return list(zip(*columns, strict=True))

    def group(self, rows: list[tuple], keys: tuple, aggregates: list[tuple], places: dict) -> list[tuple]:
        groups = defaultdict(list) if keys else {(): rows}
        for key, row in zip(self.project(rows, keys, places), rows, strict=False):
            groups[key].append(row)
        totals = [(AGGREGATES[name], compile_expression(term, places, self)) for _, name, term in aggregates]
        return [
            (*key, *(total([v for v in map(term, members) if v is not None]) for total, term in totals))
            for key, members in groups.items()
        ]

    def add_window(self, rows: list[tuple], window: Window, places: dict) -> list[tuple]:
        """Adds the window function's value to the end of each row."""
        terms = (window.partition, window.term, *(term for term, _ in window.order))
        partitions, extended = defaultdict(list), []
        for row, (key, value, *order) in zip(rows, self.project(rows, terms, places), strict=True):
            partitions[key].append((*order, value, row))
        for members in partitions.values():
            sort(members, [(place, descending) for place, (_, descending) in enumerate(window.order)])
            figures = over_partition(window, [each[-2] for each in members], [each[:-2] for each in members])
            extended += [(*each[-1], figure) for each, figure in zip(members, figures, strict=True)]
        return extended
