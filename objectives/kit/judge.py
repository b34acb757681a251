"""The guest program that runs a judge.py, apart from the host and from every entrant."""

import math
import os
import random
import sys
import traceback
from importlib import import_module
from typing import Any

from arena.guest.channel import ERROR, Channel, Message, encode
from arena.guest.program import Guest, reply
from arena.guest.trees import WORKSPACE, unpack, write_tree


class JudgeGuest(Guest):
    def handle(self, tag: bytes, body: bytes) -> Message:
        try:
            return super().handle(tag, body)
        except BaseException as error:
            return ERROR, encode(_describe(error))

    def load(self, files: bytes) -> Message:
        write_tree(WORKSPACE, unpack(files))
        sys.path[0] = WORKSPACE
        self.module = import_module("judge")
        for name in ("case", "score"):
            if not callable(getattr(self.module, name, None)):
                raise AttributeError(f"judge.py defines no function {name}")
        return reply()

    def case(self, _: bytes, seed: int) -> Message:
        random.seed(seed)
        self.text = self.module.case(seed)
        if not isinstance(self.text, str):
            raise TypeError(f"case returned {type(self.text).__name__}, not str")
        self.random_state = random.getstate()
        return reply(None, self.text.encode(errors="surrogateescape"))

    def score(self, output: bytes, cpu_seconds: float) -> Message:
        random.setstate(self.random_state)  # every answer is scored with the same random numbers
        score = self.module.score(self.text, output.decode(errors="surrogateescape"), cpu_seconds)
        return reply(float(score) if hasattr(score, "__float__") and math.isfinite(score) else None)


def _describe(error: BaseException) -> dict[str, Any]:
    report = traceback.TracebackException.from_exception(error)
    own = bool(report.stack) and report.stack[-1].filename.startswith(WORKSPACE)  # not in eval'd text
    report.stack[:] = [frame for frame in report.stack if frame.filename.startswith(WORKSPACE)]
    places = [f" at {f.filename.removeprefix(WORKSPACE + '/')}:{f.lineno}" for f in report.stack]
    return {
        "summary": type(error).__name__ + "".join(places[-1:]),
        "traceback": "".join(report.format())[-1500:].replace(WORKSPACE + "/", "").strip(),
        "rejection": isinstance(error, ValueError | AssertionError),
        "bug": own and type(error) in (NameError, ModuleNotFoundError),
    }


def main(memory_bytes: int) -> None:
    guest = JudgeGuest(memory_bytes)
    guest.host = Channel(os.dup(0), os.dup(1))  # what the judge prints must not reach the host
    for file in (0, 1, 2):
        os.dup2(os.open(os.devnull, os.O_RDWR), file)
    guest.serve()
