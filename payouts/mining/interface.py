"""What the tests need to find: new names and their signatures, never their bodies."""

import ast
import copy
import re
from collections.abc import Iterator
from dataclasses import dataclass
from textwrap import dedent

from payouts.mining.history import Sides
from payouts.mining.message import new_lines
from payouts.source.python import Definition, definitions, parse_python, text_of

STRING = re.compile(r"\"[^\"\n]*\"|'[^'\n]*'")
DECLARATION = re.compile(
    r"^(?:(?:export|default|pub|async) )*(?:(?:function|fn|func) (\w+)|const (\w+) = (?:async )?)\([^()]*\)",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Entry:
    path: str
    name: str  # with its class
    signature: str  # if the tests need it, and it is new
    documentation: str  # what its docstring gains
    exported_by: list[str]


def interface(sides: Sides) -> list[Entry]:
    """What is new in the definitions that the changed tests name."""
    tests = sides.changed("test")
    used = {word for path in tests for word in re.findall(r"\w+", STRING.sub("", text_of(tests, path)))}
    read = {True: _python, False: _other}
    return [
        entry for path in sides.changed("source") for entry in read[path.endswith(".py")](path, sides, used)
    ]


def _python(path: str, sides: Sides, used: set[str]) -> Iterator[Entry]:
    old, new = (dict(definitions(parse_python(text, path))) for text in sides.texts(path))
    for name, node in new.items():
        was, called = old.get(name), name.removesuffix(".__init__").rpartition(".")[2]
        if called not in used or name.partition(".")[0] not in used:
            continue
        needed = was is None or bool((_parameters(node) - _parameters(was)) & used)
        needed &= was is not None or "." not in name or _is_own(name, sides)
        gained = new_lines((ast.get_docstring(was) or "") if was else "", ast.get_docstring(node) or "")
        documentation = dedent("\n".join(gained)).strip() if not called.startswith("_") else ""
        if needed or documentation:
            exporters = [] if was or "." in name else _exporters(name, path, sides)
            yield Entry(path, name, _signature(node) if needed else "", documentation, exporters)


def _is_own(method: str, sides: Sides) -> bool:
    """A new override of an inherited method is a way to do the work, and no part of the interface."""
    name = method.rpartition(".")[2]
    if name == "__init__":
        return True
    declared = f"def {name}(".encode()
    return not name.startswith("__") and not any(declared in file.data for file in sides.before.values())


def _exporters(name: str, home: str, sides: Sides) -> list[str]:
    packages = (path for path in sides.changed("source") if path.endswith("/__init__.py") and path != home)
    return [path for path in packages if re.search(rf"\b{name}\b", text_of(sides.after, path))]


def _parameters(node: Definition) -> set[str]:
    return (
        set()
        if isinstance(node, ast.ClassDef)
        else {a.arg for a in ast.walk(node.args) if isinstance(a, ast.arg)}
    )


def _signature(node: Definition) -> str:
    head = copy.copy(node)
    head.body = [ast.Expr(ast.Constant(...))]
    kinds = ("property", "classmethod", "staticmethod")
    head.decorator_list = [each for each in node.decorator_list if ast.unparse(each) in kinds]
    return ast.unparse(head).replace(":\n    ...", ": ...")


def _other(path: str, sides: Sides, used: set[str]) -> Iterator[Entry]:
    """In other languages, a declaration as far as the end of its parameters."""
    old, new = sides.texts(path)
    for found in DECLARATION.finditer(new):
        if (name := found[1] or found[2]) in used and found[0] not in old:
            yield Entry(path, name, found[0], "", [])
