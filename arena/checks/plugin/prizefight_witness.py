"""A pytest plugin that notes which tests run, and every change to the runner while they do.

It runs in a task's own environment, so it needs only pytest and suits older Pythons too.
"""

from __future__ import annotations

import doctest
import json
import os
import sys
import unittest.mock  # noqa: F401 - loaded now, so that its assertions are watched
from collections.abc import Iterator, Mapping
from operator import is_
from pathlib import Path
from types import FunctionType
from typing import Any

import pytest

HERE, WORKSPACE = Path("/checks"), Path("/workspace")
WATCHED = ("pytest", "_pytest", "pluggy", "unittest", "doctest", "xml")
CACHES = {"__slotnames__", "__annotations__", "__annotations_cache__"}  # Python adds these to classes itself
PLAN = json.loads((HERE / "plan.json").read_text())


class Witness:
    def __init__(self) -> None:
        self.changes: set[str] = set()
        self.test_files: set[str] = set()
        self.doctests: dict[str, str] = {}
        self.spaces: list[tuple[str, Mapping[str, Any], dict[str, Any]]] = []
        for name, module in list(sys.modules.items()):
            if name.partition(".")[0] in WATCHED:
                callables = {key: value for key, value in vars(module).items() if callable(value)}
                classes = [c for c in callables.values() if isinstance(c, type) and c.__module__ == name]
                self.spaces.append((name, vars(module), callables))
                self.spaces += [(f"{name}.{cls.__name__}", vars(cls), dict(vars(cls))) for cls in classes]
        self.code = [
            (f"{name}.{key}", value, value.__code__)
            for name, _, members in self.spaces
            for key, value in members.items()
            if type(value) is FunctionType
        ]
        self.files = {path: _ctime(path) for path in PLAN["guarded"]}

    def look(self, config: Any) -> None:
        for name, space, members in self.spaces:
            if not all(map(is_, map(space.get, members), members.values())):  # it runs after every test
                self.changes.update(f"{name}.{k}" for k, was in members.items() if space.get(k) is not was)
            if not isinstance(space, dict) and len(space) != len(members):  # a class has gained a member
                self.changes.update(f"{name}.{key}" for key in space.keys() - members.keys() - CACHES)
        self.changes.update(name for name, function, code in self.code if function.__code__ is not code)
        for hook in vars(config.hook).values():
            for implementation in hook.get_hookimpls():
                code = getattr(implementation.function, "__code__", None)
                self.changes.add(f"a hook in {code.co_filename if code else type(implementation.function)}")

    def testify(self) -> None:
        self.changes.update(path for path, was in self.files.items() if _ctime(path) != was)
        seen = {"changes": [*self.changes], "test_files": [*self.test_files], "doctests": self.doctests}
        (HERE / "out" / f"{os.getpid()}.witness").write_text(json.dumps(seen))


def _ctime(path: str) -> int | None:
    return (WORKSPACE / path).lstat().st_ctime_ns if os.path.lexists(WORKSPACE / path) else None


def _lay_configs(whose: str) -> None:
    for path in PLAN["configs"]:
        (WORKSPACE / path).parent.mkdir(parents=True, exist_ok=True)
        (WORKSPACE / path).unlink(missing_ok=True)
        if (HERE / whose / path).is_file():
            (WORKSPACE / path).write_bytes((HERE / whose / path).read_bytes())


# pytest has read its settings by now, so the tests can see the entrant's own pyproject.toml and the like.
_lay_configs("submitted")
# Only now that pytest is loaded can the codebase be imported, by subprocesses too.
sys.path[:0] = roots = [str(WORKSPACE), str(WORKSPACE / "src")]
os.environ["PYTHONPATH"] = os.pathsep.join([os.environ["PYTHONPATH"], *roots])
os.environ.pop("PYTEST_ADDOPTS", None)  # a pytest that a test starts is not this run
witness = Witness()


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: Any) -> None:
    config.option.maxfail = 0
    config.option.continue_on_collection_errors = True
    config.option.dist = "no"  # xdist's workers would be out of sight
    config.option.benchmark_disable = True  # pytest-benchmark then runs each once, as a plain test
    config.option.ignore = [*(config.option.ignore or ()), *(str(WORKSPACE / p) for p in PLAN["ignored"])]


def pytest_collection_finish(session: Any) -> None:
    witness.look(session.config)


@pytest.hookimpl(hookwrapper=True, trylast=True)
def pytest_runtest_call(item: Any) -> Iterator[None]:
    if hasattr(item, "dtest"):  # its examples lie in the source, where they can't be restored
        witness.doctests[item.nodeid] = item.dtest.docstring
        if item.nodeid in PLAN["doctests"]:
            item.dtest.examples = doctest.DocTestParser().get_examples(PLAN["doctests"][item.nodeid])
    elif item.name not in PLAN["canaries"]:
        witness.test_files.add(os.path.relpath(getattr(item, "path", None) or item.fspath, WORKSPACE))
    yield
    witness.look(item.config)


def pytest_sessionfinish(session: Any) -> None:
    session.exitstatus = 0  # or the planted failures would cut short `pytest unit && pytest e2e`


def pytest_unconfigure(config: Any) -> None:
    witness.look(config)
    witness.testify()
    _lay_configs("reference")  # for the command's next pytest
