"""The process in which a bot's own code runs, for one game."""

import json
import os
import random
import sys
import traceback
from importlib import import_module
from types import ModuleType
from typing import Any

from arena.sandbox.guest.channel import Channel

VALUE, FAILED, DEAD = b"+", b"!", b"x"


def play(host: Channel, folder: str, function: str, seed: int) -> None:
    try:
        bot = _load(folder, function, seed)
    except BaseException as error:
        host.send(DEAD, f"main.py did not load:\n{_explain(error)}".encode(errors="replace"))
        return
    host.send(VALUE, b"null")
    while request := host.receive():
        name, *arguments = json.loads(request[1])
        try:
            reply = getattr(bot, name)(*arguments) if hasattr(bot, name) else None
            answer = VALUE, json.dumps(reply if name == function else None, default=_plain).encode()
        except Exception as error:
            answer = FAILED, _explain(error).encode(errors="replace")
        sys.stdout.flush()
        host.send(*answer)


def _load(folder: str, function: str, seed: int) -> ModuleType:
    os.chdir(folder)
    sys.argv = ["main.py"]
    sys.path[0] = folder  # in place of the guest's code, whose names the bot may use for its own files
    for name in [name for name in sys.modules if name.partition(".")[0] in ("arena", "objectives")]:
        del sys.modules[name]
    if not os.path.isfile("main.py"):
        raise FileNotFoundError("there is no main.py")
    random.seed(seed)
    bot = import_module("main")
    if "numpy" in sys.modules:
        sys.modules["numpy"].random.seed(seed % 2**32)
    if not callable(getattr(bot, function, None)):
        raise AttributeError(f"main.py defines no function {function}")
    return bot


def _plain(value: Any) -> Any:
    """Numbers and arrays of numpy's count as the plain ones they stand for."""
    return value.tolist() if hasattr(value, "tolist") else repr(value)


def _explain(error: BaseException) -> str:
    """The end of a traceback, with only the bot's own frames."""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [f for f in report.stack if f.filename != __file__ and "importlib" not in f.filename]
    return "".join(report.format())[-1500:].strip()
