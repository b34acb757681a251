"""Restores the files that an entrant may not change: the tests, and whatever controls the test runner."""

import re
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property

from arena.files.test_paths import TestPaths, is_test_file
from arena.files.tree import Tree, overlay

RUNNER_FILE = re.compile(
    r"conftest\.py|\.?pytest\.(ini|toml)|.*\.pth|(site|user)customize.*|.*\.(dist|egg)-info"
)
RUNNER_MODULES = {*sys.stdlib_module_names, "pytest", "_pytest", "py", "pluggy", "iniconfig", "pygments"}
RUNNER_MODULES |= {"prizefight_run", "prizefight_monitor", "prizefight_plugin"}
SHARED_CONFIGS = {"pyproject.toml", "setup.cfg", "tox.ini"}  # these mix pytest's settings with other settings
NODE_FILES = ("package.json", ".npmrc", "*.config.*", "node_modules/*")
READ_BY_COMMAND = {"make": ("Makefile",), **dict.fromkeys(("npm", "npx", "yarn", "pnpm"), NODE_FILES)}


def is_shared_config(path: str) -> bool:
    return path.rpartition("/")[2] in SHARED_CONFIGS


def files_read_by(command: str) -> list[str]:
    """Returns patterns for the scripts and settings files that a test command names or implies."""
    words = [word.removeprefix("./") for word in re.findall(r"[\w./-]+", command)]
    return [pattern for word in words for pattern in READ_BY_COMMAND.get(word, (word,))]


@dataclass(frozen=True)
class ProtectedFiles:
    """Knows which files are restored before a test run. `path in protected` is true for each of them."""

    reference: Tree  # the tree whose tests and runner settings count
    patterns: tuple[str, ...] = ()  # more files to protect
    editable: tuple[str, ...] = ()  # patterns of files that are source, though they look like tests
    collected: frozenset[str] | None = None  # the files whose tests pytest runs, once that is known

    @cached_property
    def test_files(self) -> set[str]:
        by_name = set(filter(is_test_file, self.reference))
        if self.collected is None:
            return by_name
        not_python = {path for path in by_name if not path.endswith(".py")}
        return not_python | (self.reference.keys() & self.collected)

    def restore(self, submission: Tree) -> Tree:
        return restore(submission, self.reference, self.__contains__)

    def __contains__(self, path: str) -> bool:
        return not matches(path, self.editable) and (
            matches(path, self.patterns)
            or path in self.test_files
            or self._test_paths.in_folder(path)
            or any(map(RUNNER_FILE.fullmatch, path.split("/")))
            or is_shared_config(path)
            or (_module(path) in RUNNER_MODULES and _module(path) not in self._modules)
        )

    @cached_property
    def _test_paths(self) -> TestPaths:
        return TestPaths.of(self.reference)

    @cached_property
    def _modules(self) -> set[str | None]:
        return set(map(_module, self.reference))


def restore(submission: Tree, reference: Tree, is_protected: Callable[[str], bool]) -> Tree:
    """Returns the submission with the reference's version of every protected file."""
    own = {path: file for path, file in submission.items() if not is_protected(path)}
    return overlay(own, {path: file for path, file in reference.items() if is_protected(path)})


def matches(path: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(path, pattern) for pattern in patterns)


def _module(path: str) -> str | None:
    """Returns the top-level name under which Python would import a file."""
    return re.split(r"[./]", path.removeprefix("src/"))[0] if path.endswith((".py", ".pyc", ".so")) else None
