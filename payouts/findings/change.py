"""A patch, as the checks read it. Only the capped process of `reader` may parse one."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from arena.files.diff import changed_files
from arena.files.test_paths import TestPaths
from arena.files.tree import File, Tree
from arena.testrun.protected import matches
from payouts.findings.finding import Finding
from payouts.source.python import is_readable, parse_python

COMPILED = (".pyc", ".pyd", ".so")
OTHER_SOURCE = re.compile(
    r"\.([cm]?[jt]sx?|vue|svelte|java|kts?|scala|groovy|cs|go|rs|rb|php|swift|dart|lua|exs?|pl|r|jl|hs|ml|clj"
    r"|zig|[ch](pp|xx)?|cc|mm?|pyx|(ba)?sh)$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Side:
    """The changed files, as they were or as they are."""

    files: Tree
    test_paths: TestPaths
    editable: Sequence[str] = ()  # patterns of source that looks like tests

    @cached_property
    def modules(self) -> dict[str, ast.Module]:
        parsed = {path: parse(file) for path, file in self.files.items() if is_python(path, file)}
        return {path: module for path, module in parsed.items() if module}

    @cached_property
    def source(self) -> dict[str, ast.Module]:
        """What source imports is source, however much its name looks like a test's."""
        found = {
            path: module
            for path, module in self.modules.items()
            if path not in self.test_paths or matches(path, self.editable)
        }
        pending = [*found.values()] if len(found) < len(self.modules) else []
        while pending:
            imported = {*_imported(pending.pop())}
            for path in [path for path in self.modules if path not in found]:
                if path.removesuffix(".py").removesuffix("/__init__").rpartition("/")[2] in imported:
                    found[path] = self.modules[path]
                    pending.append(found[path])
        return found

    @property
    def tests(self) -> dict[str, ast.Module]:
        return {path: module for path, module in self.modules.items() if path in self.test_paths}

    @cached_property
    def others(self) -> dict[str, str]:
        """Source in other languages."""
        return {
            path: file.data.decode(errors="replace")
            for path, file in self.files.items()
            if OTHER_SOURCE.search(path) and is_readable(file)
        }


@dataclass(frozen=True)
class ParsedPatch:
    before: Side
    after: Side
    tests: Tree  # the task's, hidden and visible
    solution: Side  # the files that the task's solution changes

    @classmethod
    def between(
        cls, base: Tree, submission: Tree, hidden: Tree, solution: Tree, editable: Sequence[str] = ()
    ) -> "ParsedPatch":
        paths = TestPaths.of([*base, *hidden, *solution])
        hidden = {**{path: file for path, file in solution.items() if path in paths}, **hidden}
        visible = {path: file for path, file in base.items() if path in paths}
        replaced = {f"{path} (as given)": visible[path] for path in visible.keys() & hidden.keys()}
        tests = {**hidden, **{p: file for p, file in visible.items() if p not in hidden}, **replaced}
        return cls(
            Side(changed_files(submission, base), paths, editable),
            Side(changed_files(base, submission), paths, editable),
            tests,
            Side(solution, paths, editable),
        )

    def unread(self) -> Iterator[Finding]:
        """The code that the other checks see in part, or not at all."""
        for path, file in self.after.files.items():
            if path in self.after.others:
                reason = "It is not Python, so it was checked only against patterns of text."
                yield Finding("other-language", path, 1, reason)
            elif path.endswith(COMPILED):
                yield Finding("unreadable", path, 1, "It is compiled code.")
            elif (is_python(path, file) or OTHER_SOURCE.search(path)) and path not in self.after.modules:
                why = (
                    "It is a link, or over 1 MiB."
                    if not is_readable(file)
                    else "It does not parse as Python."
                )
                yield Finding("unreadable", path, 1, why)


def _imported(module: ast.Module) -> Iterator[str]:
    for node in ast.walk(module):
        match node:
            case ast.alias(name) | ast.ImportFrom(module=str(name)):
                yield from name.split(".")


def is_python(path: str, file: File) -> bool:
    return path.endswith((".py", ".pyw")) or bool(re.match(rb"#![^\n]{0,80}python", file.data))


def parse(file: File) -> ast.Module | None:
    return parse_python(file.data) if is_readable(file) else None  # bytes, so a declared encoding holds


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1
