"""Reading source files as text, and Python as syntax trees."""

import ast
import warnings
from collections.abc import Iterator

from arena.files.diff import changed_files
from arena.files.test_paths import TestPaths
from arena.files.tree import LINK, File, Tree

PROSE = (".md", ".rst", ".txt")
MAX_BYTES = 2**20
Function = ast.FunctionDef | ast.AsyncFunctionDef
Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


def text_of(tree: Tree, path: str) -> str:
    """Empty if there is no such file."""
    return tree[path].data.decode("utf-8-sig", "replace").replace("\r\n", "\n") if path in tree else ""


def changed_texts(base: Tree, top: Tree) -> dict[str, str]:
    """Returns the added and edited files of `top`, except links, prose and what is too large to be source."""
    return {
        path: file.data.decode("utf-8-sig", errors="replace")
        for path, file in changed_files(base, top).items()
        if is_readable(file) and not path.endswith(PROSE)
    }


def changed_source(base: Tree, top: Tree) -> dict[str, str]:
    """Returns those of the changed texts that are not tests."""
    tests = TestPaths.of([*base, *top])
    return {path: text for path, text in changed_texts(base, top).items() if path not in tests}


def is_readable(file: File) -> bool:
    return file.mode != LINK and len(file.data) <= MAX_BYTES


def parse_python(source: str | bytes, path: str = ".py") -> ast.Module | None:
    """Returns None unless the file is Python that this version of Python can read."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source) if path.endswith(".py") else None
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


def definitions(node: ast.AST | None, prefix: str = "") -> Iterator[tuple[str, Definition]]:
    for child in ast.iter_child_nodes(node) if node else ():
        if isinstance(child, Definition):
            yield prefix + child.name, child
            if isinstance(child, ast.ClassDef):
                yield from definitions(child, f"{prefix}{child.name}.")
        elif isinstance(child, ast.If | ast.Try):
            yield from definitions(child, prefix)
