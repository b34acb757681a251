"""The guest program that holds a judge.py, away from the host and from every entrant."""

import math
import os
import random
import sys
import traceback
from importlib import import_module
from typing import Any

from arena.guest import supervisor
from arena.guest.channel import Channel, decode, encode
from arena.guest.trees import unpack, write_tree

FOLDER = "/workspace"


def number(score: Any) -> float | None:
    """None unless it is finite."""
    return float(score) if hasattr(score, "__float__") and math.isfinite(score) else None


class JudgeProgram:
    def load(self, payload: bytes, index: Any) -> tuple[None, bytes]:
        write_tree(FOLDER, unpack(index, payload))
        sys.path[0] = FOLDER
        self.module = import_module("judge")
        for name in ("case", "score"):
            if not callable(getattr(self.module, name, None)):
                raise AttributeError(f"judge.py defines no function {name}")
        return None, b""

    def case(self, _: bytes, seed: int) -> tuple[None, bytes]:
        random.seed(seed)
        self.text = self.module.case(seed)
        if not isinstance(self.text, str):
            raise TypeError(f"case returned {type(self.text).__name__}, not str")
        self.dice = random.getstate()
        return None, self.text.encode(errors="surrogateescape")

    def score(self, output: bytes, cpu_seconds: float) -> tuple[float | None, bytes]:
        random.setstate(self.dice)  # every answer meets the same luck
        return number(self.module.score(self.text, output.decode(errors="surrogateescape"), cpu_seconds)), b""


def _describe(error: BaseException) -> dict[str, Any]:
    report = traceback.TracebackException.from_exception(error)
    own = bool(report.stack) and report.stack[-1].filename.startswith(FOLDER)  # and not an answer's, in eval
    report.stack[:] = [frame for frame in report.stack if frame.filename.startswith(FOLDER)]
    places = [f" at {f.filename.removeprefix(FOLDER + '/')}:{f.lineno}" for f in report.stack]
    return {
        "summary": type(error).__name__ + "".join(places[-1:]),
        "traceback": "".join(report.format())[-1500:].replace(FOLDER + "/", "").strip(),
        "rejection": isinstance(error, ValueError | AssertionError),
        "bug": own and type(error) in (NameError, ModuleNotFoundError),
    }


def main(memory_bytes: int, processes: int) -> None:
    supervisor.apply_limits(memory_bytes, processes)
    host, judge = Channel(os.dup(0), os.dup(1)), JudgeProgram()
    for file in (0, 1, 2):
        os.dup2(os.open(os.devnull, os.O_RDWR), file)
    actions = {b"p": judge.load, b"c": judge.case, b"s": judge.score}
    host.send(b"+")
    while message := host.receive():
        argument, payload = decode(message[1])
        try:
            answer = b"+", encode(*actions[message[0]](payload, argument))
        except BaseException as error:
            answer = b"!", encode(_describe(error))
        host.send(*answer)
