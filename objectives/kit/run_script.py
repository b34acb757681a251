"""Runs a bot that is a program of its own, and offers the functions that a main.py would have."""

import json
import os
import re
import socket
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any

from arena.guest import supervisor
from objectives.kit.faults import LOAD_SECONDS, PACKAGES, FatalFault, Fault

POLL_SECONDS = 0.01  # the time between checks of a program that is starting
RUN_SH, STARTS = "run.sh", ("Procfile", "main.py", "server.py")
LISTENING = "0A"  # the state of such a socket in /proc/net/tcp
MAX_BYTES = 2**15
ROUTES = {"info": "/", "start": "/start", "move": "/move", "end": "/end"}


def server_command() -> str:
    """Finds how a bot that serves the HTTP API is started."""
    texts = {name: Path(name).read_text("utf-8-sig", "replace") for name in STARTS if os.path.isfile(name)}
    if web := re.search(r"(?m)^web *:(.*\S)", texts.pop("Procfile", "")):
        return web[1].strip()
    if not texts:
        raise FatalFault("there is no main.py, server.py, Procfile or run.sh")
    return f"python {max(texts, key=lambda name: '__main__' in texts[name])}"


def _start_of_script() -> list[str]:
    with open(RUN_SH, "rb") as file:
        first_line = file.readline()
    if first_line.endswith(b"\r\n"):
        raise FatalFault("a shell can't run Windows line endings. Save it with LF")
    return (
        [f"./{RUN_SH}"] if first_line.startswith(b"#!") and os.access(RUN_SH, os.X_OK) else ["bash", RUN_SH]
    )


def _open_ports() -> set[int]:
    rows = (
        line.split() for table in Path("/proc/net").glob("tcp*") for line in table.read_text().splitlines()
    )
    return {int(row[1].rpartition(":")[2], 16) for row in rows if row[3] == LISTENING}


class RunScript:
    def __init__(self, command: str, seed: int, stdout: int | None, **environment: str) -> None:
        self.name, packages = command if command == RUN_SH else f"`{command}`", os.path.abspath(PACKAGES)
        if os.path.isdir(packages):
            environment |= {"PYTHONPATH": packages, "PATH": f"{packages}/bin:{os.environ['PATH']}"}
        self.process = subprocess.Popen(
            _start_of_script() if command == RUN_SH else ["bash", "-c", command],
            stdin=subprocess.PIPE,
            stdout=stdout,
            stderr=subprocess.PIPE,
            env={**os.environ, "PRIZEFIGHT_SEED": str(seed % 2**31), **environment},
        )
        self._errors = b""
        self._listener = threading.Thread(target=self._keep_errors, daemon=True)
        self._listener.start()

    def _keep_errors(self) -> None:
        assert self.process.stderr
        while chunk := os.read(self.process.stderr.fileno(), 65536):
            os.write(2, chunk)
            self._errors = (self._errors + chunk)[-1500:]

    def _stderr_tail(self) -> str:
        self._listener.join(POLL_SECONDS if self.process.poll() is None else 0.5)
        return self._errors.decode(errors="replace").strip()

    def wait_until(self, ready: Callable[[int], bool], must_keep_running: bool) -> None:
        """`ready` gets the number of checks in a row that have found the program idle."""
        idle = 0
        while not ready(idle):
            if (code := self.process.poll()) or (code == 0 and must_keep_running):
                raise self.exit_fault()
            if idle * POLL_SECONDS > LOAD_SECONDS:
                cause = f"{self.name} did not listen on $PORT within {LOAD_SECONDS} s"
                raise FatalFault(f"{cause}\n{self._stderr_tail()}")
            time.sleep(POLL_SECONDS)
            idle = 0 if supervisor.any_working(supervisor.descendants()) else idle + 1

    def exit_fault(self) -> FatalFault:
        return FatalFault(
            f"{self.name} exited with code {self.process.wait()}\n{self._stderr_tail()}".strip()
        )


class LineScript(RunScript):
    """Sends a line of JSON, and reads a line of JSON back."""

    def __init__(self, seed: int) -> None:
        super().__init__(RUN_SH, seed, subprocess.PIPE)
        # Wait until it is idle, so that its start-up is not charged to its first move.
        self.wait_until(lambda idle: idle >= 3, must_keep_running=True)

    def call(self, name: str, arguments: list[Any]) -> Any:
        assert self.process.stdin and self.process.stdout
        with suppress(BrokenPipeError):
            request = json.dumps(arguments if arguments[1:] else arguments[0])
            self.process.stdin.write(request.encode() + b"\n")
            self.process.stdin.flush()
            while line := self.process.stdout.readline(MAX_BYTES):
                try:
                    return json.loads(line)
                except ValueError:
                    os.write(1, line)  # a stray print
        raise self.exit_fault()


class HttpScript(RunScript):
    """Uses Battlesnake's HTTP API, on the loopback of the bot's own sandbox."""

    def __init__(self, command: str, function: str, seed: int) -> None:
        with socket.create_server(("127.0.0.1", 0)) as spare:  # sparring bots share a network
            self._port = spare.getsockname()[1]
        self._function, self._taken = function, None if command == RUN_SH else _open_ports()
        super().__init__(command, seed, None, PORT=str(self._port))
        self.wait_until(self._listening, must_keep_running=command != RUN_SH)

    def _listening(self, idle: int) -> bool:
        """Many public servers ignore $PORT. If one has gone idle with another port open, that one is used."""
        with suppress(OSError), socket.create_connection(("localhost", self._port)):
            return True
        if self._taken is not None and idle >= 5:
            self._port = min(_open_ports() - self._taken, default=self._port)
        return False

    def call(self, name: str, arguments: list[Any]) -> Any:
        body = json.dumps(arguments[0]).encode() if arguments else None
        method, route = "POST" if body else "GET", ROUTES[name]
        try:
            with closing(HTTPConnection("localhost", self._port)) as server:
                server.request(method, route, body, {"Content-Type": "application/json"})
                response = server.getresponse()
                if response.status != 200:
                    raise Fault(f"{route} answered HTTP {response.status}\n{self._stderr_tail()}".strip())
                reply = response.read(MAX_BYTES)
            return json.loads(reply) if name == self._function else None
        except (OSError, HTTPException, ValueError) as error:
            raise self.exit_fault() if self.process.poll() else Fault(f"{route} failed: {error}") from None
