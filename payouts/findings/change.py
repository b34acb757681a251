"""A patch, as the checks read it. Only the capped process of `reader` may parse one."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property

from arena.files.tree import LINK, File, Tree
from payouts.findings.finding import Finding
from payouts.source.python import is_test

MAX_BYTES = 2**20
COMPILED = (".pyc", ".pyd", ".so")
OTHER_SOURCE = re.compile(
    r"\.([cm]?[jt]sx?|vue|svelte|java|kts?|scala|groovy|cs|go|rs|rb|php|swift|dart|lua|exs?|pl|r|jl|hs|ml|clj"
    r"|zig|[ch](pp|xx)?|cc|mm?|pyx|(ba)?sh)$",
    re.IGNORECASE,
)
Function = ast.FunctionDef | ast.AsyncFunctionDef


@dataclass(frozen=True)
class Side:
    """The changed files, as they were or as they are."""

    files: Tree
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
            if not is_test(path) or any(fnmatchcase(path, pattern) for pattern in self.editable)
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
        return {path: module for path, module in self.modules.items() if is_test(path)}

    @cached_property
    def others(self) -> dict[str, str]:
        """Source in other languages."""
        return {
            path: file.data.decode(errors="replace")
            for path, file in self.files.items()
            if OTHER_SOURCE.search(path) and _is_plain(file)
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
        visible = {path: file for path, file in base.items() if is_test(path)}
        replaced = {f"{path} (as given)": visible[path] for path in visible.keys() & hidden.keys()}
        tests = {**hidden, **{p: file for p, file in visible.items() if p not in hidden}, **replaced}
        return cls(
            Side(differing(base, submission), editable),
            Side(differing(submission, base), editable),
            tests,
            Side(solution, editable),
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
                    "It is a link, or over 1 MiB." if not _is_plain(file) else "It does not parse as Python."
                )
                yield Finding("unreadable", path, 1, why)


def _imported(module: ast.Module) -> Iterator[str]:
    for node in ast.walk(module):
        match node:
            case ast.alias(name) | ast.ImportFrom(module=str(name)):
                yield from name.split(".")


def differing(tree: Tree, other: Tree) -> Tree:
    return {path: tree[path] for path in sorted(tree) if tree[path] != other.get(path)}


def is_python(path: str, file: File) -> bool:
    return path.endswith((".py", ".pyw")) or bool(re.match(rb"#![^\n]{0,80}python", file.data))


def _is_plain(file: File) -> bool:
    return file.mode != LINK and len(file.data) <= MAX_BYTES


def parse(file: File) -> ast.Module | None:
    try:
        return ast.parse(file.data) if _is_plain(file) else None  # bytes, so that a declared encoding holds
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def last_name(node: ast.AST | None) -> str:
    """`skip` for `skip`, `pytest.mark.skip` and `pytest.mark.skip(...)`."""
    node = node.func if isinstance(node, ast.Call) else node
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def functions(scope: ast.AST, prefix: str = "") -> Iterator[tuple[str, Function]]:
    """Those that are not inside another, named as in `Class::method`."""
    for node in ast.iter_child_nodes(scope):
        if isinstance(node, Function):
            yield prefix + node.name, node
        elif isinstance(node, ast.stmt | ast.excepthandler):
            yield from functions(node, f"{prefix}{node.name}::" if isinstance(node, ast.ClassDef) else prefix)


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1
