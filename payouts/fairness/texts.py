"""A task's files as text."""

import ast
import re
import warnings

from arena.checks.restore import is_test_file
from arena.files import LINK, Tree

PROSE = (".md", ".rst", ".txt")
MAX_BYTES = 2**20


def is_test(path: str) -> bool:
    *folders, name = path.split("/")
    in_tests = not {"tests", "__tests__"}.isdisjoint(folders) or folders[:1] in (["test"], ["spec"])
    return in_tests or is_test_file(path) or name == "conftest.py"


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


def parsed(path: str, text: str) -> ast.Module | None:
    """None unless it is Python that this Python can read."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text) if path.endswith(".py") else None
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def squeezed(text: str) -> str:
    return re.sub(r"\s+", " ", text).strip()
