"""The process in which a bot's own code runs, for one game."""

import json
import os
import random
import sys
import traceback
from collections.abc import Callable
from importlib import import_module
from typing import Any

from arena.guest.channel import ERROR, OK, Channel
from objectives.kit.faults import FATAL, FatalFault, Fault

Call = Callable[[str, list[Any]], Any]  # calls one of the bot's functions, given its name and arguments


def play(host: Channel, folder: str, function: str, protocol: str, seed: int) -> None:
    has_script = os.path.isfile(os.path.join(folder, "run.sh"))
    try:
        os.chdir(folder)
        call = _start_script(function, protocol, seed) if has_script else _import_main(folder, function, seed)
    except BaseException as error:
        reason = f"{'run.sh' if has_script else 'main.py'} did not load:\n{_explain(error)}"
        host.send(FATAL, reason.encode(errors="replace"))
        return
    read, write = json.JSONDecoder().raw_decode, json.JSONEncoder(default=_plain).encode
    host.send(OK, b"null")
    while request := host.receive():
        name, *arguments = read(request[1].decode())[0]
        try:
            reply = call(name, arguments)
            answer = OK, write(reply if name == function else None).encode()
        except Exception as error:
            answer = (
                FATAL if isinstance(error, FatalFault) else ERROR,
                _explain(error).encode(errors="replace"),
            )
        sys.stdout.flush()
        host.send(*answer)


def _start_script(function: str, protocol: str, seed: int) -> Call:
    from objectives.kit.run_script import HttpScript, LineScript  # it is slow to import, and rarely needed

    return HttpScript(function, seed).call if protocol == "http" else LineScript(seed).call


def _import_main(folder: str, function: str, seed: int) -> Call:
    sys.argv = ["main.py"]
    sys.path[0] = folder  # this replaces the guest's code, whose names the bot may use for its own files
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
    """Converts numpy's numbers and arrays to plain ones."""
    return value.tolist() if hasattr(value, "tolist") else repr(value)


def _explain(error: BaseException) -> str:
    """Returns the end of a traceback, with only the bot's own frames."""
    if isinstance(error, Fault):
        return str(error)
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [f for f in report.stack if f.filename != __file__ and "importlib" not in f.filename]
    return "".join(report.format())[-1500:].strip()
