"""Pebble's values, and its operators."""

import operator
from collections import namedtuple

NUMBERS = (int, float)


class Thrown(Exception):
    """Carries a thrown value to a `catch`."""


class Function:
    def __init__(self, parameters: list[str], body: list[tuple], scope) -> None:
        self.parameters, self.body, self.scope = parameters, body, scope


class Class:
    def __init__(self, methods: dict[str, Function]) -> None:
        self.methods = methods


class Object:
    def __init__(self, of: Class) -> None:
        self.of, self.fields = of, {}


Builtin = namedtuple("Builtin", "arity function")

TYPE_NAMES = {
    type(None): "nil",
    bool: "bool",
    int: "int",
    float: "float",
    str: "string",
    list: "list",
    dict: "map",
    Function: "function",
    Builtin: "function",
    Class: "class",
    Object: "object",
}


def checked(value, *types: type):
    if type(value) not in types:
        raise Thrown("type error")
    return value


def show(value) -> str:
    if type(value) is list:
        return f"[{', '.join(map(show, value))}]"
    if type(value) is dict:
        return "{" + ", ".join(f"{key}: {show(item)}" for key, item in value.items()) + "}"
    if type(value) is float:
        return f"{value:.6f}"
    if type(value) is bool:
        return "true" if value else "false"
    if type(value) in (int, str):
        return str(value)
    return "nil" if value is None else f"<{TYPE_NAMES[type(value)]}>"


def equal(left, right) -> bool:
    if (type(left) in NUMBERS and type(right) in NUMBERS) or type(left) is type(right) is str:
        return left == right
    return left is right


def divide(left, right):
    if right == 0:
        raise Thrown("division by zero")
    if type(left) is type(right) is int:
        return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)
    return left / right


def remainder(left, right) -> int:
    return left - right * divide(checked(left, int), checked(right, int))


def arithmetic(function, takes_strings: bool = False):
    def apply(left, right):
        if type(left) in NUMBERS and type(right) in NUMBERS:
            return function(left, right)
        if takes_strings and type(left) is type(right) is str:
            return function(left, right)
        raise Thrown("type error")

    return apply


OPERATORS = {
    "+": arithmetic(operator.add, takes_strings=True),
    "-": arithmetic(operator.sub),
    "*": arithmetic(operator.mul),
    "/": arithmetic(divide),
    "%": arithmetic(remainder),
    "<": arithmetic(operator.lt, takes_strings=True),
    "<=": arithmetic(operator.le, takes_strings=True),
    ">": arithmetic(operator.gt, takes_strings=True),
    ">=": arithmetic(operator.ge, takes_strings=True),
    "==": equal,
    "!=": lambda left, right: not equal(left, right),
}


def position(sequence, index) -> int:
    if type(index) is not int:
        raise Thrown("type error")
    if not 0 <= index < len(sequence):
        raise Thrown("index out of range")
    return index


def get_item(container, key):
    if type(container) is list or type(container) is str:
        return container[position(container, key)]
    return checked(container, dict).get(checked(key, int, str))


def set_item(container, key, value) -> None:
    if type(container) is list:
        container[position(container, key)] = value
    else:
        checked(container, dict)[checked(key, int, str)] = value
