"""Putting back what an entrant may not change: the tests, and whatever steers the test runner."""

import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import PurePosixPath

from arena.files.tree import Tree

TEST_FOLDERS = {"tests", "test", "testing", "__tests__", "spec"}
TEST_FILE = re.compile(r"test_.*\.py|tests\.py|.*_tests?\.\w+|.*\.(test|spec)\.\w+")
RUNNER_FILE = re.compile(
    r"conftest\.py|\.?pytest\.(ini|toml)|.*\.pth|(site|user)customize.*|.*\.(dist|egg)-info"
)
RUNNER_MODULES = {*sys.stdlib_module_names, "pytest", "_pytest", "py", "pluggy", "iniconfig", "pygments"}
RUNNER_MODULES |= {"prizefight_run", "prizefight_monitor", "prizefight_plugin"}
SHARED_CONFIGS = {"pyproject.toml", "setup.cfg", "tox.ini"}  # they hold pytest's settings among honest ones
READ_BY_COMMAND = {
    "make": ("Makefile",),
    **dict.fromkeys(
        ("npm", "npx", "yarn", "pnpm"), ("package.json", ".npmrc", "*.config.*", "node_modules/*")
    ),
}


def parents(path: str) -> list[str]:
    return [str(parent) for parent in PurePosixPath(path).parents[:-1]]


def is_test_file(path: str) -> bool:
    return bool(TEST_FILE.fullmatch(path.rpartition("/")[2]))


def is_shared_config(path: str) -> bool:
    return path.rpartition("/")[2] in SHARED_CONFIGS


def overlay(tree: Tree, top: Tree) -> Tree:
    """`top` over `tree`, less any file of `tree` that stands where `top` needs a folder, or the reverse."""
    folders = {parent for path in top for parent in parents(path)}
    kept = {p: file for p, file in tree.items() if p not in folders and top.keys().isdisjoint(parents(p))}
    return {**kept, **top}


def files_read_by(command: str) -> list[str]:
    """Patterns for the scripts and settings that a test command names or implies."""
    words = [word.removeprefix("./") for word in re.findall(r"[\w./-]+", command)]
    return [pattern for word in words for pattern in READ_BY_COMMAND.get(word, (word,))]


@dataclass(frozen=True)
class ProtectedFiles:
    reference: Tree  # its tests and runner settings are the ones that count
    protected: tuple[str, ...] = ()  # patterns, besides the usual places
    editable: tuple[str, ...] = ()  # patterns that are source, though they look like tests
    collected: frozenset[str] | None = None  # the files whose tests pytest runs, once that is known

    @cached_property
    def test_files(self) -> set[str]:
        by_name = {path for path in self.reference if is_test_file(path)}
        if self.collected is None:
            return by_name
        return {path for path in by_name if not path.endswith(".py")} | (
            self.reference.keys() & self.collected
        )

    def restore(self, submission: Tree) -> Tree:
        own = {path: file for path, file in submission.items() if not self.guards(path)}
        return overlay(own, {path: file for path, file in self.reference.items() if self.guards(path)})

    def guards(self, path: str) -> bool:
        if _matches(path, self.editable):
            return False
        return (
            _matches(path, self.protected)
            or path in self.test_files
            or not self._test_folders.isdisjoint(parents(path))
            or any(map(RUNNER_FILE.fullmatch, path.split("/")))
            or is_shared_config(path)
            or (_module(path) in RUNNER_MODULES and _module(path) not in self._modules)
        )

    @cached_property
    def _test_folders(self) -> set[str]:
        """A nested `test` with no test in it is source, as Django's is."""
        holding_tests = {parent for path in self.reference if is_test_file(path) for parent in parents(path)}
        return {"tests", "test"} | {f for f in holding_tests if f.rpartition("/")[2] in TEST_FOLDERS}

    @cached_property
    def _modules(self) -> set[str | None]:
        return set(map(_module, self.reference))


def _matches(path: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(path, pattern) for pattern in patterns)


def _module(path: str) -> str | None:
    """The top-level name under which Python would import a file."""
    return re.split(r"[./]", path.removeprefix("src/"))[0] if path.endswith((".py", ".pyc", ".so")) else None
