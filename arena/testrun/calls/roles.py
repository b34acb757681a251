"""The two sides of a check. Each runs in its own process, and answers every message with one message.

Only plain values pass between them, as JSON. So a decoded value has none of its sender's behaviour.
"""

import builtins
import json
import linecache
import random
import sys
import traceback
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from functools import partial
from types import ModuleType
from typing import Any

from arena.guest.channel import Channel, Message
from arena.guest.trees import Tree, write_tree

CALL, RETURNED, RAISED, PASSED, FAILED = b"c", b"r", b"x", b"p", b"f"
SOLUTION, REFERENCE, CHECK = "solution.py", "reference.py", "check.py"
MAX_MESSAGE = 300
COLLECTIONS = (tuple, set, frozenset)
BUILDERS: dict[str, Callable[[Any], object]] = {
    **{kind.__name__: kind for kind in (*COLLECTIONS, dict, Decimal)},
    "int": lambda digits: int(digits, 16),  # Python limits the length of decimal numbers
    "bytes": bytes.fromhex,
    "complex": lambda parts: complex(*parts),
    "Fraction": lambda parts: Fraction(*parts),
}


def serve_calls(channel: Channel, files: Tree, name: str) -> None:
    """Runs the candidate's side. Nothing that it sends is trusted."""
    write_tree(".", files)
    sys.path.insert(0, ".")
    function = _module(files, SOLUTION).get(name)
    if not callable(function):
        raise NameError(f"{SOLUTION} has no function {name}")
    channel.send(RETURNED, dump(None))
    while message := channel.receive():
        channel.send(*_answer(function, message[1]))


def run_checks(channel: Channel, files: Tree, name: str) -> None:
    def ask(call: bytes) -> Message:
        channel.send(CALL, call)
        return channel.receive() or (FAILED, b"")

    _check(files, name, ask)
    channel.send(PASSED)


def check_reference(channel: Channel, files: Tree, name: str) -> None:
    """Tests that the checks can both pass and fail. All the code is the task's, so one process is enough."""
    _check(files, name, partial(_answer, _module(files, REFERENCE)[name]))
    try:
        _check(files, name, lambda _: (RETURNED, dump(None)))
    except Exception:
        channel.send(PASSED)
    else:
        channel.send(FAILED, b"a function that does nothing passes too")


ROLES = {"candidate": serve_calls, "checks": run_checks, "reference": check_reference}


def _answer(function: Callable[..., object], call: bytes) -> Message:
    arguments, keywords = load(call)
    try:
        result = function(*arguments, **keywords)
    except Exception as error:
        kind = next(kind for kind in type(error).__mro__ if kind.__module__ == "builtins")
        return RAISED, dump([kind.__name__, str(error)[:MAX_MESSAGE]])
    return RETURNED, dump(result)


def _check(files: Tree, name: str, ask: Callable[[bytes], Message]) -> None:
    """The checks take every other function from the reference, so that a candidate can't redefine one."""

    def candidate(*arguments: object, **keywords: object) -> object:
        tag, body = ask(dump([arguments, keywords]))
        try:
            value = load(body)
            error = None if tag == RETURNED else _exception(*value)
        except Exception:
            raise SystemExit("the answer is not a plain value") from None  # checks do not catch this kind
        if error:
            raise error
        return value

    space = _module(files, REFERENCE)
    space[name] = candidate
    _execute(files, CHECK, space)
    space["check"](candidate)


def explain(error: BaseException) -> str:
    """Describes an error. If it was raised in the checks, the description quotes that line."""
    lines = [frame.line for frame in traceback.extract_tb(error.__traceback__) if frame.filename == CHECK]
    words = ": ".join(filter(None, (type(error).__name__, str(error)[:MAX_MESSAGE])))
    return f"{words}, at `{lines[-1]:.{MAX_MESSAGE}}`" if lines and lines[-1] else words


def _exception(name: str, message: str) -> Exception:
    """Rebuilds the candidate's error. StopIteration is replaced, as it would silently end a check's loop."""
    kind = vars(builtins)[name]
    if not issubclass(kind, Exception) or issubclass(kind, StopIteration):
        return RuntimeError(f"{name}: {message}")
    error: Exception = kind.__new__(kind, message)  # some constructors want more than a message
    return error


def _module(files: Tree, path: str) -> dict[str, Any]:
    module = ModuleType(path.removesuffix(".py"))
    sys.modules[module.__name__] = module
    random.seed(0)  # the same code gets the same verdict
    _execute(files, path, vars(module))
    return vars(module)


def _execute(files: Tree, path: str, space: dict[str, Any]) -> None:
    source = files[path].data
    linecache.cache[path] = (len(source), None, source.decode(errors="replace").split("\n"), path)
    exec(compile(source, path, "exec"), space)


class NotPlain(Exception):
    """A value has a type that can't be sent."""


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
