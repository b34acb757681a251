"""Checks JSON against the TypedDicts of the official SDKs. Unlike pydantic, it refuses unknown keys."""

import collections.abc
import types
import typing
from functools import cache

import typing_extensions as extensions


class Mismatch(Exception):
    pass


@cache
def fields(shape):
    hints = extensions.get_type_hints(shape, include_extras=True)
    return hints, {name for name, hint in hints.items() if typing.get_origin(hint) is extensions.Required}


def check(value, shape, place="request"):
    origin, arguments = typing.get_origin(shape), typing.get_args(shape)
    if isinstance(shape, extensions.TypeAliasType):
        check(value, shape.__value__, place)
    elif origin in (extensions.Required, extensions.NotRequired, typing.Annotated):
        check(value, arguments[0], place)
    elif origin in (typing.Union, types.UnionType):
        faults = []
        for option in arguments:
            try:
                return check(value, option, place)
            except Mismatch as fault:
                faults.append(str(fault))
        raise Mismatch(max(faults, key=lambda fault: len(fault.partition(":")[0])))
    elif origin is typing.Literal:
        need(value in arguments, place, f"{value!r} is not one of {arguments}")
    elif extensions.is_typeddict(shape):
        need(isinstance(value, dict), place, "not an object")
        hints, required = fields(shape)
        need(required <= value.keys() <= hints.keys(), place, f"{sorted(value)} is no {shape.__name__}")
        for name in sorted(value, key=lambda name: name not in ("type", "role")):
            check(value[name], hints[name], f"{place}.{name}")
    elif origin in (dict, collections.abc.Mapping):
        need(isinstance(value, dict), place, "not an object")
    elif origin:
        need(isinstance(value, list), place, "not a list")
        for number, item in enumerate(value):
            check(item, arguments[0], f"{place}[{number}]")
    elif shape not in (object, typing.Any):
        need(isinstance(value, int | float if shape is float else shape), place, f"not {shape}")


def need(condition, place, fault):
    if not condition:
        raise Mismatch(f"{place}: {fault}")
