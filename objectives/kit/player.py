"""The process in which a bot's own code runs, for one game."""

import json
import os
import random
import sys
import traceback
from collections.abc import Callable
from importlib import import_module
from typing import Any

from arena.guest.channel import Channel

VALUE, FAILED, DEAD = b"+", b"!", b"x"
LOAD_SECONDS = 10

Call = Callable[[str, list[Any]], Any]  # a function of the bot's, by its name and arguments


class Broken(Exception):
    """A run.sh failed, in a way that needs no traceback."""


class Ended(Broken):
    """It will answer no more."""


def play(host: Channel, folder: str, function: str, speaks: str, seed: int) -> None:
    program = os.path.isfile(os.path.join(folder, "run.sh"))
    try:
        os.chdir(folder)
        call = _start(function, speaks, seed) if program else _load(folder, function, seed)
    except BaseException as error:
        reason = f"{'run.sh' if program else 'main.py'} did not load:\n{_explain(error)}"
        host.send(DEAD, reason.encode(errors="replace"))
        return
    read, write = json.JSONDecoder().raw_decode, json.JSONEncoder(default=_plain).encode
    host.send(VALUE, b"null")
    while request := host.receive():
        name, *arguments = read(request[1].decode())[0]
        try:
            reply = call(name, arguments)
            answer = VALUE, write(reply if name == function else None).encode()
        except Exception as error:
            answer = DEAD if isinstance(error, Ended) else FAILED, _explain(error).encode(errors="replace")
        sys.stdout.flush()
        host.send(*answer)


def _start(function: str, speaks: str, seed: int) -> Call:
    from objectives.kit.programs import Lines, Server  # slow to import, and most bots have no need

    return Server(function, seed).call if speaks == "http" else Lines(seed).call


def _load(folder: str, function: str, seed: int) -> Call:
    sys.argv = ["main.py"]
    sys.path[0] = folder  # in place of the guest's code, whose names the bot may use for its own files
    for name in [name for name in sys.modules if name.partition(".")[0] in ("arena", "objectives")]:
        del sys.modules[name]
    if not os.path.isfile("main.py"):
        raise FileNotFoundError("there is no main.py and no run.sh")
    random.seed(seed)
    bot = import_module("main")
    if "numpy" in sys.modules:
        sys.modules["numpy"].random.seed(seed % 2**32)
    if not callable(getattr(bot, function, None)):
        raise AttributeError(f"main.py defines no function {function}")
    return lambda name, arguments: getattr(bot, name)(*arguments) if hasattr(bot, name) else None


def _plain(value: Any) -> Any:
    """Numbers and arrays of numpy's count as the plain ones they stand for."""
    return value.tolist() if hasattr(value, "tolist") else repr(value)


def _explain(error: BaseException) -> str:
    """The end of a traceback, with only the bot's own frames."""
    if isinstance(error, Broken):
        return str(error)
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [f for f in report.stack if f.filename != __file__ and "importlib" not in f.filename]
    return "".join(report.format())[-1500:].strip()
