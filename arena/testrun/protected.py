"""Restores what an entrant may not change: the tests, and whatever controls the test runner."""

import re
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache, partial
from typing import Self

from arena.files.test_paths import TestPaths, is_test_file
from arena.files.tree import LINK, File, Tree, changed_files, changed_paths, overlay, text_of
from arena.guest.trees import MAX_FILES
from arena.testrun.command import TestCommand
from arena.testrun.runners import javascript
from arena.testrun.runners.interface import Original
from arena.testrun.scripts import MAKEFILES

RUNNER_FILE = re.compile(
    r"conftest\.py|\.?pytest\.(ini|toml)|.*\.pth|(site|user)customize.*|.*\.(dist|egg)-info"
)
RUNNER_MODULES = {*sys.stdlib_module_names, "pytest", "_pytest", "py", "pluggy", "iniconfig", "pygments"}
RUNNER_MODULES |= {f"prizefight_{name}" for name in ("run", "monitor", "plugin", "gaming", "script", "plan")}
HELPER = re.compile(
    r"(?i)(?!(.*/)?src/main/)(.*/)?_*test(s|ing)?[._-]?(util|helper|support|lib|common|setup|assert)\w*[./]"
)
SHARED_CONFIGS = {"pyproject.toml", "setup.cfg", "tox.ini"}  # these mix pytest's settings with other settings


def is_shared_config(path: str) -> bool:
    return path.rpartition("/")[2] in SHARED_CONFIGS


@dataclass(frozen=True)
class ProtectedFiles:
    """Knows what is restored before a test run. `path in protected` is true for files restored whole."""

    reference: Tree  # the tree whose tests and runner settings count
    patterns: tuple[str, ...] = ()  # more files to protect
    editable: tuple[str, ...] = ()  # patterns of files that are source, though they look like tests
    collected: frozenset[str] | None = None  # the files whose tests a Python runner runs, once that is known
    command: TestCommand = field(default_factory=TestCommand.launched)
    base: Tree | None = None  # what the entrant was given, if that is not the reference

    @classmethod
    def none(cls, files: Tree, command: TestCommand, base: Tree) -> Self:
        """Protects nothing, for a run of the tests just as they are."""
        return cls(files, editable=("*",), command=command, base=base)

    @property
    def given(self) -> Tree:
        return self.reference if self.base is None else self.base

    @cached_property
    def test_files(self) -> set[str]:
        """Returns the files that hold tests. In Rust, they may hold source too."""
        reference, runners = self.reference, self.command.runners
        found = {path for runner in runners for path in reference if runner.holds_tests(path, reference)}
        found = {path for path in found if path in self.given or self._is_named_as_test(path)}
        found.update(filter(is_test_file, reference))
        if self.collected is not None:
            found = {path for path in found if not path.endswith(".py")} | (reference.keys() & self.collected)
        return {path for path in found if not matches(path, self.editable) and "node_modules/" not in path}

    def restore(self, submission: Tree) -> Tree:
        restored = restore(submission, self.reference, self.__contains__)
        paths = {*changed_paths(self.reference, restored), *changed_paths(self.given, restored)}
        # No entrant need have a folder that the solution adds.
        paths = {path for path in paths if path in restored or path in self.given or "/" not in path}
        parts = {path: file for path in paths if (file := self._restore_part(path, restored.get(path)))}
        added = {path for path, file in parts.items() if not file.data and path not in self.reference}
        return (
            {path: file for path, file in overlay(restored, parts).items() if path not in added}
            if parts
            else restored
        )

    def set_aside(self, submission: Tree) -> list[str]:
        """Lists the files in which the entrant's own changes are undone."""
        edited, as_given = changed_files(self.given, submission), replace(self, reference=self.given)

        def is_undone(path: str) -> bool:
            if path in self:
                return edited[path] != self.reference.get(path) and not is_shared_config(path)
            return all(each._restore_part(path, edited[path]) for each in (self, as_given))

        return [*filter(is_undone, edited)]

    def __contains__(self, path: str) -> bool:
        return not matches(path, self.editable) and (
            matches(path, self.patterns)
            or path in self._scripts
            or self._is_test(path)
            or self._is_helper(path)
            or self._test_paths.in_folder(path)
            or bool(self._settings.fullmatch(path))
            or _controls_runner(path)
            or (_module(path) in RUNNER_MODULES and _module(path) not in self._modules)
        )

    def _is_test(self, path: str) -> bool:
        """Tells whether a whole file is a test. An added one counts too, as it could break the others."""
        if path.endswith(".py"):  # an added one may be a module of the fix, so the hooks only skip it
            return path in self.test_files
        return self._is_named_as_test(path) or (path in self.test_files and is_test_file(path))

    def _is_helper(self, path: str) -> bool:
        """Tells whether a file outside the tests helps the tests. If the solution edits it, it is work."""
        return (
            bool(HELPER.match(path)) and path in self.given and self.given[path] == self.reference.get(path)
        )

    def _is_named_as_test(self, path: str) -> bool:
        return any(re.fullmatch(runner.test_file, path) for runner in self.command.runners)

    def _restore_part(self, path: str, file: File | None) -> File | None:
        """Returns a file with the runner's part of it restored, or None if that changes nothing."""
        if path in self or matches(path, self.editable):
            return None
        original = Original(self.reference, self.given)
        old = text = text_of({path: file}, path) if file and file.mode != LINK else ""
        text = self.command.calls.restore(path, text, text_of(self.reference, path))
        for runner in self.command.runners:
            text = runner.restore(path, text, original)
        return None if text == old else File(text.encode())

    @cached_property
    def _scripts(self) -> set[str]:
        """Returns the files that the command or its runners run, besides the tests."""
        setups = (path for runner in self.command.runners for path in runner.setup_files(self.reference))
        # A program that the solution changes is the code under test, even if a script about tests calls it.
        work = {path for path in changed_paths(self.given, self.reference) if not path.endswith(".sh")}
        return {*(self.command.calls.files - work), *setups}

    @cached_property
    def _settings(self) -> re.Pattern[str]:
        calls, names = self.command.calls, [runner.settings for runner in self.command.runners]
        if javascript.SETTINGS not in names and (calls.scripts or re.search(r"\bnpx\b", calls.text)):
            names += [javascript.SETTINGS, javascript.CONFIG.pattern]  # npm starts a runner that is not known
        names += [name for name in MAKEFILES[:-1] if calls.targets and name not in self.reference]
        return re.compile(f"(.*/)?({'|'.join(names)})")

    @cached_property
    def _test_paths(self) -> TestPaths:
        return TestPaths.of(self.reference)

    @cached_property
    def _modules(self) -> set[str | None]:
        return set(map(_module, self.reference))


def restore(submission: Tree, reference: Tree, is_protected: Callable[[str], bool]) -> Tree:
    """Returns the submission with the reference's version of every protected file."""
    undone = {*filter(is_protected, changed_paths(reference, submission))}
    own = {path: file for path, file in submission.items() if path not in undone}
    return overlay(own, {path: reference[path] for path in sorted(undone) if path in reference})


def matches(path: str, patterns: Iterable[str]) -> bool:
    return any(map(partial(fnmatchcase, path), patterns))


@lru_cache(MAX_FILES)
def _controls_runner(path: str) -> bool:
    return is_shared_config(path) or any(map(RUNNER_FILE.fullmatch, path.split("/")))


@lru_cache(MAX_FILES)
def _module(path: str) -> str | None:
    """Returns the top-level name under which Python would import a file."""
    return re.split(r"[./]", path.removeprefix("src/"))[0] if path.endswith((".py", ".pyc", ".so")) else None
