"""Encodes plain values as JSON. A decoded value has a built-in type, and none of its sender's behaviour."""

import json
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

COLLECTIONS = (tuple, set, frozenset)
BUILDERS: dict[str, Callable[[Any], object]] = {
    **{kind.__name__: kind for kind in (*COLLECTIONS, dict, Decimal)},
    "int": lambda digits: int(digits, 16),  # Python limits the length of decimal numbers
    "bytes": bytes.fromhex,
    "complex": lambda parts: complex(*parts),
    "Fraction": lambda parts: Fraction(*parts),
}


class NotPlain(Exception):
    pass


def dump(value: object) -> bytes:
    return json.dumps(_tagged(value)).encode()


def load(data: bytes) -> Any:
    return json.loads(data, object_pairs_hook=lambda pairs: BUILDERS[pairs[0][0]](pairs[0][1]))


def _tagged(value: Any) -> object:
    """An instance of a subclass, such as a Counter, is sent as its base class."""
    if value is None or isinstance(value, bool | float | str):
        return value
    if isinstance(value, int):
        return value if value.bit_length() < 64 else {"int": hex(value)}
    if isinstance(value, list):
        return [*map(_tagged, value)]
    if isinstance(value, dict):
        return {"dict": [[_tagged(key), _tagged(item)] for key, item in value.items()]}
    for kind in COLLECTIONS:
        if isinstance(value, kind):
            return {kind.__name__: [*map(_tagged, value)]}
    if isinstance(value, bytes | bytearray):
        return {"bytes": value.hex()}
    if isinstance(value, complex):
        return {"complex": [value.real, value.imag]}
    if isinstance(value, Fraction):
        return {"Fraction": _tagged([value.numerator, value.denominator])}
    if isinstance(value, Decimal):
        return {"Decimal": str(value)}
    if type(value).__module__ == "numpy" and getattr(value, "shape", None) == ():
        return _tagged(value.item())
    raise NotPlain(f"an object of type {type(value).__name__} is not a plain value")
