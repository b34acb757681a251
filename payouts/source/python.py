"""Parses Python, and finds things in its syntax trees."""

import ast
import warnings
from collections.abc import Iterator, Mapping

Function = ast.FunctionDef | ast.AsyncFunctionDef
Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
Constants = Mapping[str, ast.expr]


def parse_python(source: str | bytes, path: str = ".py") -> ast.Module | None:
    """Returns None unless the file is Python that this version of Python can read."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source) if path.endswith(".py") else None
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def nodes_in(*roots: ast.AST | None) -> list[ast.AST]:
    """Lists these nodes and all the nodes below them."""
    return [node for root in roots if root for node in ast.walk(root)]


def strings_in(*roots: ast.AST | None) -> list[str]:
    """Lists the string literals below these nodes, without the docstrings."""
    nodes = nodes_in(*roots)
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    values = (node.value for node in nodes if isinstance(node, ast.Constant) and node not in docstrings)
    return [value for value in values if isinstance(value, str)]


def imported_names(module: ast.Module) -> Iterator[str]:
    """Yields every part of every dotted name that the module imports."""
    for node in ast.walk(module):
        match node:
            case ast.alias(name) | ast.ImportFrom(module=str(name)):
                yield from name.split(".")


def last_name(node: ast.AST | None) -> str:
    """Returns the last part of a dotted name or a call, such as `skip` for `pytest.mark.skip(...)`."""
    node = node.func if isinstance(node, ast.Call) else node
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def functions(scope: ast.AST, prefix: str = "") -> Iterator[tuple[str, Function]]:
    """Yields each function that is not inside another function, with a name such as `Class::method`."""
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


def constants_of(scope: ast.AST) -> Constants:
    """Returns the value that a module or a function assigns to each name."""
    found = {}
    for node in scope.body if isinstance(scope, ast.Module) else ast.walk(scope):
        match node:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                found[name] = value
    return found
