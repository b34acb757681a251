"""The guest program that hosts one bot. It forks a process for each game, and keeps the clock outside it."""

import json
import os
import random
import re
import signal
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from math import inf
from types import ModuleType
from typing import Any

from arena.guest import supervisor
from arena.guest.channel import ERROR, METHOD, OK, Channel, Message, frame
from arena.guest.children import ChildStopped, ForkedChild, describe_exit
from arena.guest.program import Guest
from arena.guest.watchdog import Limit, Watchdog
from objectives.kit.faults import FATAL, IDLE_FACTOR, LOAD_SECONDS, PACKAGES, FatalFault, Fault

MAX_REPLY_BYTES = 2**16
ROUTE = re.compile(
    rb"""(?m)^@.*["']/move/?["'].*\n(@.*\n)*(async )?def move\b"""
)  # then `move` belongs to a server

Call = Callable[[str, list[Any]], Any]  # calls one of the bot's functions, given its name and arguments


class BotProcess(ForkedChild):
    stop_reason: str | None = None  # once this is set, the bot takes no further part in the game

    def call(self, request: bytes, seconds: float, grace: float = 0) -> Message:
        """A reply that is late by less than `grace` fails, but the bot stays in the game."""
        watchdog, self._stated_limit = self.watchdog, seconds
        watchdog.cpu_limit, watchdog.idle_limit, watchdog.idle = seconds + grace, seconds * IDLE_FACTOR, 0.0
        try:
            if self.stop_reason is None:
                tag, body = self.ask(request)
                if tag == FATAL:
                    raise ChildStopped(body.decode(errors="replace"))
                used = self.cpu_used()
                if used > watchdog.cpu_limit:
                    raise ChildStopped(self.describe("cpu"))
                watchdog.charged += used
                if used > seconds:
                    return ERROR, self.describe("cpu").encode()
                return OK if tag == OK else ERROR, body
        except ChildStopped as reason:
            self._stop(str(reason))
        return FATAL, str(self.stop_reason).encode()

    def check_between_moves(self) -> None:
        self._stated_limit, self.watchdog.idle_limit = self.watchdog.cpu_limit, inf
        try:
            self.check()
        except ChildStopped as reason:
            self._stop(f"{reason}, between moves")

    def check(self) -> None:
        super().check()
        if (code := supervisor.reap().get(self.pid)) is not None:
            raise ChildStopped(describe_exit(code))

    def describe(self, limit: Limit | None) -> str:
        if limit:
            return self.watchdog.describe(limit, self._stated_limit)
        code = supervisor.kill_all().get(self.pid, 0)
        return "sent something that is not a reply" if code == -signal.SIGKILL else describe_exit(code)

    def _stop(self, reason: str) -> None:
        self.stop_reason = reason
        supervisor.kill_all()


class BotGuest(Guest):
    def __init__(self, memory_bytes: int) -> None:
        super().__init__(memory_bytes)
        self.bot: BotProcess | None = None
        self.all_cores = os.sched_getaffinity(0)

    def receive(self) -> Message | None:
        while self.bot and self.bot.stop_reason is None:
            if message := self.host.receive(supervisor.TICK):
                return message
            self.bot.check_between_moves()
        return self.host.receive()

    def handle(self, tag: bytes, body: bytes) -> Message:
        """A move is not sent as a method call, because parsing its JSON here would be too slow."""
        if tag == METHOD or not self.bot:
            return super().handle(tag, body)
        seconds, grace, request = body.split(b" ", 2)
        return self.bot.call(frame(tag, request), float(seconds), float(grace))

    def load(self, files: bytes, core: int | None = None) -> Message:
        if core is not None:  # a game then stays on one core, because waking another is expensive
            with suppress(OSError):  # a container may have other cores
                os.sched_setaffinity(0, {core})
        return super().load(files)

    def begin(self, _: bytes, output: str, **entry: Any) -> Message:
        def run(channel: Channel) -> None:
            supervisor.libc.prctl(supervisor.PR_SET_DUMPABLE, 1, 0, 0, 0)
            os.sched_setaffinity(0, self.all_cores)  # on a single core, a rival could take half of its time
            _run_bot(channel, **entry)

        self.bot = BotProcess(run, Watchdog(self.memory_bytes), MAX_REPLY_BYTES, output)
        return self.bot.call(b"", LOAD_SECONDS)

    def reset(self, _: bytes) -> Message:
        if self.bot:
            self.bot.close()
        self.bot = None
        return super().reset(_)


def _run_bot(host: Channel, folder: str, function: str, protocol: str, seed: int) -> None:
    """Runs the bot's own code for one game, in the forked process."""
    start = next((name for name in ("run.sh", "main.py") if os.path.isfile(f"{folder}/{name}")), None)
    try:
        os.chdir(folder)
        call = _load(start, function, protocol, seed)
    except BaseException as error:
        reason = f"{start or 'The bot'} did not load:\n{_explain(error)}"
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
            tag = FATAL if isinstance(error, FatalFault) else ERROR
            answer = tag, _explain(error).encode(errors="replace")
        sys.stdout.flush()
        host.send(*answer)


def _load(start: str | None, function: str, protocol: str, seed: int) -> Call:
    """Imports main.py if it has the function. Otherwise, the bot must be a script or a server."""
    guest_path, guest_modules = [*sys.path], {**sys.modules}
    if start == "main.py" and not (protocol == "http" and _has_route()):
        bot = _import_main(seed)
        if callable(getattr(bot, function, None)):
            return lambda name, arguments: getattr(bot, name)(*arguments) if hasattr(bot, name) else None
        sys.path[:] = guest_path
        sys.modules.update(guest_modules)
    missing = f"main.py defines no function {function}" if start else "there is no main.py and no run.sh"
    if start != "run.sh" and protocol != "http":
        raise FatalFault(missing)

    from objectives.kit.run_script import HttpScript, LineScript, server_command  # it is slow to import

    if start == "run.sh":
        return HttpScript(start, function, seed).call if protocol == "http" else LineScript(seed).call
    try:
        return HttpScript(server_command(), function, seed).call
    except FatalFault as fault:
        raise FatalFault(f"{missing}, and no server started: {fault}" if start else str(fault)) from None


def _has_route() -> bool:
    with open("main.py", "rb") as file:
        return bool(ROUTE.search(file.read()))


def _import_main(seed: int) -> ModuleType:
    sys.argv = ["main.py"]
    # This replaces the guest's code, whose names the bot may use for its own files.
    sys.path[:1] = [os.getcwd(), *([os.path.abspath(PACKAGES)] if os.path.isdir(PACKAGES) else [])]
    for name in [name for name in sys.modules if name.partition(".")[0] in ("arena", "objectives")]:
        del sys.modules[name]
    random.seed(seed)
    bot = import_module("main")
    if "numpy" in sys.modules:
        sys.modules["numpy"].random.seed(seed % 2**32)
    return bot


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


def main(memory_bytes: int) -> None:
    supervisor.prepare_to_fork()
    BotGuest(memory_bytes).serve()
