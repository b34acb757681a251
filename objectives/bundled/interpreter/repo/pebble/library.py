"""The built-in functions."""

import math
import time

from pebble.values import NUMBERS, TYPE_NAMES, Builtin, Thrown, checked, show


def _pop(items):
    if not checked(items, list):
        raise Thrown("index out of range")
    return items.pop()


def _remove(table, key) -> None:
    checked(table, dict).pop(checked(key, int, str), None)


def _slice(sequence, start, end):
    sequence, start, end = checked(sequence, str, list), checked(start, int), checked(end, int)
    if not 0 <= start <= end <= len(sequence):
        raise Thrown("index out of range")
    return sequence[start:end]


def _sqrt(number) -> float:
    if checked(number, *NUMBERS) < 0:
        raise Thrown("type error")
    return math.sqrt(number)


def _ord(text) -> int:
    if len(checked(text, str)) != 1:
        raise Thrown("type error")
    return ord(text)


def _chr(code) -> str:
    if not 0 <= checked(code, int) < 128:
        raise Thrown("type error")
    return chr(code)


def builtins(write_line) -> dict[str, Builtin]:
    return {
        "print": Builtin(1, lambda value: write_line(show(value))),
        "str": Builtin(1, show),
        "len": Builtin(1, lambda value: len(checked(value, str, list, dict))),
        "push": Builtin(2, lambda items, value: checked(items, list).append(value)),
        "pop": Builtin(1, _pop),
        "keys": Builtin(1, lambda table: list(checked(table, dict))),
        "remove": Builtin(2, _remove),
        "slice": Builtin(3, _slice),
        "int": Builtin(1, lambda number: int(checked(number, *NUMBERS))),
        "sqrt": Builtin(1, _sqrt),
        "ord": Builtin(1, _ord),
        "chr": Builtin(1, _chr),
        "type": Builtin(1, lambda value: TYPE_NAMES[type(value)]),
        "has_time": Builtin(0, lambda: time.process_time() < 1),
    }
