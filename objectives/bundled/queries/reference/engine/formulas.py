"""Works out arithmetic for every row of a frame, by generating a comprehension."""

from engine.columns import Stored, Unsupported
from engine.selection import gather, rows_of


def columns_in(expression: tuple) -> set[str]:
    if expression[0] == "column":
        return {expression[1]}
    parts = expression[1:2] if expression[0] == "IN" else expression[1:]
    return set().union(*[columns_in(part) for part in parts if type(part) is tuple])


def translate(frame, expression: tuple, inputs: list[Stored]) -> tuple[str, int, int, int]:
    """Python for an expression that is never negative, its bounds, and the rows where it is not NULL."""
    kind = expression[0]
    if kind == "value" and type(value := expression[1]) is int:
        return str(value), value, value, frame.everything
    if kind == "column":
        inputs.append(column := frame.number(expression))
        return f"v{len(inputs) - 1}", 0, column.high, column.valid
    if kind not in ("+", "-", "*", "/", "%", "COALESCE"):
        raise Unsupported
    left, low, high, valid = translate(frame, expression[1], inputs)
    right, other_low, other_high, other_valid = translate(frame, expression[2], inputs)
    if kind == "COALESCE" and expression[1][0] == "column":
        return f"({right} if {left} < 0 else {left})", 0, max(high, other_high), valid | other_valid
    if kind == "+":
        low, high = low + other_low, high + other_high
    elif kind == "-" and low >= other_high:
        low, high = low - other_high, high - other_low
    elif kind == "*":
        low, high = low * other_low, high * other_high
    elif kind == "/" and expression[2][0] == "value" and other_low:
        kind, low, high = "//", low // other_low, high // other_low
    elif kind == "%" and expression[2][0] == "value" and other_low:
        low, high = 0, other_low - 1
    else:
        raise Unsupported
    return f"({left} {kind} {right})", low, high, valid & other_valid


def calculate(frame, expression: tuple) -> Stored:
    inputs = []
    code, _, high, valid = translate(frame, expression, inputs)
    if len(inputs) == 1 and inputs[0].high < frame.size and valid == inputs[0].valid:
        table = eval(f"[{code} for v0 in range({inputs[0].high + 1})]")
        return Stored(frame, gather([*table, -1], inputs[0].values), high)
    variables = "".join(f"v{number}, " for number in range(len(inputs)))
    values = eval(f"[{code} for {variables} in rows]", {"rows": zip(*[column.values for column in inputs])})
    nulls = frame.everything ^ valid
    for row in rows_of(nulls, frame.size, nulls.bit_count()):
        values[row] = -1
    return Stored(frame, tuple(values), high)
