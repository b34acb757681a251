"""A pytest plugin that notes every change to the test runner while the code under test is loaded.

It runs in a task's own environment, so it needs only pytest and suits older Pythons too.
"""

from __future__ import annotations

import json
import os
import sys
import unittest  # noqa: F401 - loaded now, so that its assertions are watched
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pytest

HERE = Path("/checks")
WATCHED = ("pytest", "_pytest", "pluggy", "unittest", "xml")
PLAN = json.loads((HERE / "plan.json").read_text())


class Witness:
    def __init__(self) -> None:
        self.changes: set[str] = set()
        self.spaces: list[tuple[str, Mapping[str, Any], dict[str, Any]]] = []
        for name, module in list(sys.modules.items()):
            if name.partition(".")[0] in WATCHED:
                self.spaces.append(
                    (name, vars(module), {k: v for k, v in vars(module).items() if callable(v)})
                )
                classes = [v for v in vars(module).values() if isinstance(v, type) and v.__module__ == name]
                self.spaces += [(f"{name}.{cls.__name__}", vars(cls), dict(vars(cls))) for cls in classes]
        self.code = [
            (f"{name}.{key}", value, value.__code__)
            for name, _, members in self.spaces
            for key, value in members.items()
            if type(value) is type(_ctime)
        ]
        self.keys = {name: set(space) for name, space, _ in self.spaces if not isinstance(space, dict)}
        self.files = {path: _ctime(path) for path in PLAN["guarded"]}

    def look(self, config: Any) -> None:
        for name, space, members in self.spaces:
            self.changes.update(f"{name}.{key}" for key, was in members.items() if space.get(key) is not was)
            if name in self.keys and len(space) != len(self.keys[name]):
                self.changes.update(f"{name}.{key}" for key in set(space) - self.keys[name])
        self.changes.update(name for name, function, code in self.code if function.__code__ is not code)
        for hook in vars(config.hook).values():
            for implementation in hook.get_hookimpls():
                code = getattr(implementation.function, "__code__", None)
                self.changes.add(f"a hook in {code.co_filename if code else type(implementation.function)}")

    def testify(self) -> None:
        self.changes.update(path for path, was in self.files.items() if _ctime(path) != was)
        (HERE / "out" / f"{os.getpid()}.witness").write_text("\n".join(self.changes))


def _ctime(path: str) -> int | None:
    return os.lstat(path).st_ctime_ns if os.path.lexists(path) else None


def _set_up() -> Witness:
    # pytest has read its settings by now, so the entrant's own pyproject.toml and the like can go back.
    for path in PLAN["configs"]:
        Path("/workspace", path).parent.mkdir(parents=True, exist_ok=True)
        Path("/workspace", path).write_bytes((HERE / "configs" / path).read_bytes())
    # Only now that pytest is loaded can the codebase be imported, by subprocesses too.
    sys.path[:0] = roots = ["/workspace", "/workspace/src"]
    os.environ["PYTHONPATH"] = os.pathsep.join([os.environ["PYTHONPATH"], *roots])
    return Witness()


witness = _set_up()


def pytest_configure(config: Any) -> None:
    config.option.maxfail = 0
    config.option.continue_on_collection_errors = True
    config.option.ignore = [*(config.option.ignore or ()), *PLAN["ignored"]]


@pytest.hookimpl(hookwrapper=True, trylast=True)
def pytest_runtest_call(item: Any) -> Iterator[None]:
    yield
    witness.look(item.config)


def pytest_collection_finish(session: Any) -> None:
    witness.look(session.config)


def pytest_unconfigure(config: Any) -> None:
    witness.look(config)
    witness.testify()
