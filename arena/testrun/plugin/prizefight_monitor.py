"""Notes which tests run, and every change to their runner while they do.

This folder's code runs in a task's own environment, so it suits Python 3.6 and imports nothing of ours.
"""

import json
import os
import sys
import unittest.mock  # noqa: F401 - loaded now, so that its assertions are watched
from contextlib import suppress
from operator import is_
from pathlib import Path
from types import FunctionType
from typing import Any

HERE, WORKSPACE = Path("/checks"), Path("/workspace").resolve()  # in an image, it is a link
MONITORED = ("pytest", "_pytest", "pluggy", "unittest", "doctest", "xml")
CACHES = {"__slotnames__", "__annotations__", "__annotations_cache__"}  # Python adds these to classes itself
PLAN = json.loads((HERE / "plan.json").read_text())


class RunnerMonitor:
    def __init__(self) -> None:
        self.changes: set[str] = set()
        self.test_files: set[str] = set()
        self.doctests: dict[str, str] = {}
        self.titles: dict[str, str] = {}
        self.spaces: list[tuple[str, Any, dict[str, Any]]] = []
        self.code: list[tuple[str, FunctionType, object]] = []
        self.files = {path: _ctime(path) for path in PLAN["guarded"]}
        for name, module in list(sys.modules.items()):
            if name.partition(".")[0] in MONITORED:
                self.watch(name, module)

    def watch(self, name: str, module: object) -> None:
        callables = {key: value for key, value in vars(module).items() if callable(value)}
        classes = [c for c in callables.values() if isinstance(c, type) and c.__module__ == name]
        spaces: list[tuple[str, Any, dict[str, Any]]] = [(name, vars(module), callables)]
        spaces += [(f"{name}.{cls.__name__}", vars(cls), dict(vars(cls))) for cls in classes]
        self.spaces += spaces
        self.code += [
            (f"{owner}.{key}", value, value.__code__)
            for owner, _, members in spaces
            for key, value in members.items()
            if type(value) is FunctionType
        ]

    def look(self) -> None:
        for name, space, members in self.spaces:
            if not all(map(is_, map(space.get, members), members.values())):  # it runs after every test
                self.changes.update(f"{name}.{k}" for k, was in members.items() if space.get(k) is not was)
            if not isinstance(space, dict) and len(space) != len(members):  # a class has gained a member
                self.changes.update(f"{name}.{key}" for key in space.keys() - members.keys() - CACHES)
        self.changes.update(name for name, function, code in self.code if function.__code__ is not code)

    def write_report(self) -> None:
        self.changes.update(path for path, was in self.files.items() if _ctime(path) != was)
        seen = {"changes": [*self.changes], "test_files": [*self.test_files]}
        runner_report = json.dumps({**seen, "doctests": self.doctests, "titles": self.titles})
        (HERE / "out" / f"{os.getpid()}.monitor").write_text(runner_report)


def origin(function: object) -> object:
    code = getattr(function, "__code__", None)
    return code.co_filename if code else type(function)


def _ctime(path: str) -> "int | None":
    return (WORKSPACE / path).lstat().st_ctime_ns if os.path.lexists(WORKSPACE / path) else None


def lay_configs(whose: str) -> None:
    for path in PLAN["configs"]:
        (WORKSPACE / path).parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileNotFoundError):
            (WORKSPACE / path).unlink()
        if (HERE / whose / path).is_file():
            (WORKSPACE / path).write_bytes((HERE / whose / path).read_bytes())


def admit_codebase() -> None:
    """Once the runner is loaded and has read its settings, the entrant's code and settings may be seen."""
    lay_configs("submitted")
    sys.path[:0] = roots = [str(WORKSPACE), str(WORKSPACE / "src")]
    os.environ["PYTHONPATH"] = os.pathsep.join([os.environ["PYTHONPATH"], *roots])
    os.environ.pop("PYTEST_ADDOPTS", None)  # a pytest that a test starts is not this run
