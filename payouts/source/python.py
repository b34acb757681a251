"""A task's files as text."""

import ast
import warnings
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import AnyStr

from arena.files.tree import LINK, Tree
from arena.testrun.protected import is_test_file

PROSE = (".md", ".rst", ".txt")
MAX_BYTES = 2**20


def is_test(path: str) -> bool:
    *folders, name = path.split("/")
    in_tests = not {"tests", "__tests__"}.isdisjoint(folders) or folders[:1] in (["test"], ["spec"])
    return in_tests or is_test_file(path) or name == "conftest.py"


def text_of(tree: Tree, path: str) -> str:
    """Empty if there is no such file."""
    return tree[path].data.decode("utf-8-sig", "replace").replace("\r\n", "\n") if path in tree else ""


def changed_texts(base: Tree, top: Tree) -> dict[str, str]:
    """The files of `top` that differ from `base`, less links, prose and what is too large to be source."""
    return {
        path: file.data.decode("utf-8-sig", errors="replace")
        for path, file in top.items()
        if file != base.get(path)
        and file.mode != LINK
        and len(file.data) <= MAX_BYTES
        and not path.endswith(PROSE)
    }


def added(old: Sequence[AnyStr], new: Sequence[AnyStr]) -> list[int]:
    """The places of the lines in `new` that were added or edited."""
    edits = SequenceMatcher(None, old, new).get_opcodes()
    return [place for kind, _, _, start, end in edits if kind != "equal" for place in range(start, end)]


def parsed(path: str, text: str) -> ast.Module | None:
    """None unless it is Python that this Python can read."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text) if path.endswith(".py") else None
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def strings_in(root: ast.AST | None) -> Iterator[str]:
    """Its string literals, less docstrings."""
    nodes = [*ast.walk(root)] if root else []
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    for node in nodes:
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in docstrings:
            yield node.value


def bare(text: str) -> str:
    """Without what differs between a quotation and the code."""
    return "".join(text.split()).replace("'", '"')


def squeezed(text: str) -> str:
    return " ".join(text.split())
