"""Defines what mining must know about a language's projects. It reads their files, and runs none."""

import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Protocol

from arena.files.tree import Tree, text_of
from arena.testrun.runners.interface import in_folder
from payouts.mining.history import Change, ChangeTrees

# These files say what a team's own checks are.
AUTOMATION = re.compile(
    r"\.github/workflows/.*|\.circleci/.*|\.(gitlab-ci|travis|pre-commit-config)\.ya?ml|(GNUm|[Mm])akefile|"
    r"[Jj]ustfile|Taskfile\.ya?ml|tox\.ini|noxfile\.py|scripts/(lint|check)\S*"
)


@dataclass(frozen=True)
class Setup:
    """One way to make a project's tests run. The fields are those of a task."""

    dependencies: str = ""
    manifests: Tree = field(default_factory=dict)
    setup: str = ""
    test: str = ""
    lint: Sequence[str] = ()  # those that do not run on the untouched code are dropped

    @property
    def keys(self) -> dict[str, str]:
        scripts = {"dependencies": self.dependencies, "setup": self.setup, "test": self.test}
        return {key: script for key, script in scripts.items() if script}

    def within(self, folder: str) -> "Setup":
        """Returns the same for a task that holds the whole repository, with the project in this folder."""
        steps = "\n".join(filter(None, (self.dependencies, self.setup)))
        setup = steps and in_folder(folder, f"{{ {steps}; }}")
        lint = [in_folder(folder, c) for c in self.lint]
        return Setup(setup=setup, test=self.test and in_folder(folder, self.test), lint=lint)


class Ecosystem(Protocol):
    language: str  # a regular expression for its source files
    manifests: Sequence[str]  # the names of the files that mark a project's folder
    workspaces: Mapping[str, str] = {}  # the files, with a pattern, that join the projects below into one
    runs_from_above: bool = True  # whether its test runner finds a project from a folder above it

    def setups(self, change: Change, sides: ChangeTrees) -> Iterator[Setup]:
        """Yields the ways to try, with the most faithful to the commit first.

        A task needs the packages of the solution, so they are read from the files after the change.
        """

    def copies(self, files: Tree) -> str | None:
        """Returns a regular expression for the installed files of a release of the project itself."""
        return None


def automation(change: Change, files: Tree) -> str:
    """Returns the text of the team's scripts for CI and for checks. They may lie above the project."""
    above = change.above.read_some(".github/workflows", ".pre-commit-config.yaml") if change.folder else {}
    texts = (text_of(tree, path) for tree in (files, above) for path in tree if AUTOMATION.fullmatch(path))
    return re.sub(r"(?m)^\s*#.*", "", "\n".join(texts))


def toml_in(files: Tree, path: str) -> dict[str, Any]:
    with suppress(tomllib.TOMLDecodeError):  # the installer will say what is wrong with it
        return tomllib.loads(text_of(files, path))
    return {}


def dig(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, Mapping) else None
    return value
