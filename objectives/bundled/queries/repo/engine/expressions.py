"""Turns an expression into a function of a row. None stands for NULL."""

import operator
import re


def divide(left: int, right: int) -> int | None:
    if right == 0:
        return None
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


def remainder(left: int, right: int) -> int | None:
    return left - right * divide(left, right) if right else None


OPERATORS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": divide,
    "%": remainder,
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def compile_expression(expression: tuple, places: dict, database):
    """`places` says where a row holds the expressions that it has already."""
    if expression in places:
        return operator.itemgetter(places[expression])
    kind, *parts = expression
    if kind == "value":
        return lambda row: parts[0]
    if kind in ("QUERY", "EXISTS"):
        rows_for = _inner_query(parts[0], places, database)
        if kind == "EXISTS":
            return lambda row: bool(rows_for(row))
        return lambda row: rows[0][0] if (rows := rows_for(row)) else None
    first = compile_expression(parts[0], places, database)
    if kind == "NOT":
        return lambda row: None if (value := first(row)) is None else not value
    if kind == "IS NULL":
        return lambda row: first(row) is None
    if kind == "LIKE":
        pattern = re.compile(re.escape(parts[1]).replace("%", ".*").replace("_", "."))
        return lambda row: None if (value := first(row)) is None else bool(pattern.fullmatch(value))
    if kind == "IN":
        return _membership(first, set(parts[1]))
    if kind == "IN QUERY":
        return _membership(first, {row[0] for row in database.run(parts[1]).rows})
    second = compile_expression(parts[1], places, database)
    if kind == "COALESCE":
        return lambda row: second(row) if (value := first(row)) is None else value
    if kind == "CASE":
        third = compile_expression(parts[2], places, database)
        return lambda row: second(row) if first(row) else third(row)
    if kind in ("AND", "OR"):
        return _logic(first, second, deciding=kind == "OR")
    return _binary(OPERATORS[kind], first, second)


def _inner_query(query, places: dict, database):
    """A query that refers to the outer row is run again for each row, with that row's values put in."""
    own = database.tables[query.source].columns
    outer = [column for column in find("column", query.where) if column[1] not in own]
    if not outer:
        rows = database.run(query).rows
        return lambda row: rows

    def rows_for(row):
        values = {column: ("value", row[places[column]]) for column in outer}
        return database.run(query._replace(where=_replaced(query.where, values))).rows

    return rows_for


def _replaced(expression, values: dict):
    if type(expression) is not tuple:
        return expression
    return values.get(expression) or tuple(_replaced(part, values) for part in expression)


def _membership(operand, values: set):
    def test(row):
        if (value := operand(row)) is None:
            return None if values else False
        return value in values or (None if None in values else False)

    return test


def _logic(first, second, deciding: bool):
    def test(row):
        if (left := first(row)) == deciding or (right := second(row)) == deciding:
            return deciding
        return None if left is None or right is None else not deciding

    return test


def _binary(function, first, second):
    def apply(row):
        left, right = first(row), second(row)
        return None if left is None or right is None else function(left, right)

    return apply


def find(kind: str, *expressions) -> list[tuple]:
    """Returns the parts of this kind. It does not look inside inner queries."""
    found = []
    for expression in expressions:
        if type(expression) is tuple:
            found += [expression] if expression[0] == kind else find(kind, *expression[1:])
    return found
