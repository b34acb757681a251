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


def compile_expression(expression: tuple, places: dict, run):
    """`places` says where a row holds the expressions that it has already. `run` answers an inner query."""
    if expression in places:
        return operator.itemgetter(places[expression])
    kind, *parts = expression
    if kind == "value":
        return lambda row: parts[0]
    if kind == "QUERY":
        rows = run(parts[0]).rows
        return lambda row: rows[0][0] if rows else None
    first = compile_expression(parts[0], places, run)
    if kind == "NOT":
        return lambda row: None if (value := first(row)) is None else not value
    if kind == "IS NULL":
        return lambda row: first(row) is None
    if kind == "LIKE":
        pattern = re.compile(re.escape(parts[1]).replace("%", ".*").replace("_", "."))
        return lambda row: None if (value := first(row)) is None else bool(pattern.fullmatch(value))
    if kind in ("IN", "IN QUERY"):
        return _membership(first, set(parts[1]) if kind == "IN" else {row[0] for row in run(parts[1]).rows})
    second = compile_expression(parts[1], places, run)
    if kind == "COALESCE":
        return lambda row: second(row) if (value := first(row)) is None else value
    if kind == "CASE":
        third = compile_expression(parts[2], places, run)
        return lambda row: second(row) if first(row) else third(row)
    if kind in ("AND", "OR"):
        return _logic(first, second, deciding=kind == "OR")
    return _binary(OPERATORS[kind], first, second)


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


def aggregates_in(expression) -> list[tuple]:
    if type(expression) is not tuple or expression[0] == "value":
        return []
    if expression[0] == "aggregate":
        return [expression]
    return [found for part in expression[1:] for found in aggregates_in(part)]
