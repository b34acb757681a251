"""Lists the new signatures and documentation of what a change's tests use. It never shows a body."""

import ast
import copy
import re
from collections.abc import Iterator
from textwrap import dedent
from typing import NamedTuple

from arena.files.tree import text_of
from payouts.mining.history import ChangeTrees
from payouts.mining.message import new_lines
from payouts.source.python import Definition, definitions, nodes_in, parse_python
from payouts.source.syntax import Declaration, declarations, identifiers, parse
from payouts.source.text import bare

STRING = re.compile(r"\"[^\"\n]*\"|'[^'\n]*'")


class InterfaceItem(NamedTuple):
    path: str
    name: str  # for a member, it starts with the type
    signature: str  # it is empty unless it is new and the tests need it
    documentation: str  # the lines that its documentation gains
    exported_by: list[str]


def interface(sides: ChangeTrees) -> list[InterfaceItem]:
    tests = {path: new for path, (_, new) in sides.versions("test").items()}
    used = {word for text in tests.values() for word in re.findall(r"\w+", STRING.sub("", text))}
    python = (path for path in sides.changed("source") if path.endswith(".py"))
    return [*(item for path in python for item in _in_python(path, sides, used)), *_in_other(sides, tests)]


def _in_python(path: str, sides: ChangeTrees, used: set[str]) -> Iterator[InterfaceItem]:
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
            yield InterfaceItem(path, name, _signature(node) if needed else "", documentation, exporters)


def _is_own(method: str, sides: ChangeTrees) -> bool:
    """Tells whether a method overrides nothing. An override is a way to do the work, and not interface."""
    name = method.rpartition(".")[2]
    declares_it = (f"def {name}(".encode() in file.data for file in sides.before.values())
    return name == "__init__" or not (name.startswith("__") or any(declares_it))


def _exporters(name: str, home: str, sides: ChangeTrees) -> list[str]:
    packages = (path for path in sides.changed("source") if path.endswith("/__init__.py") and path != home)
    return [path for path in packages if re.search(rf"\b{name}\b", text_of(sides.after, path))]


def _parameters(definition: Definition) -> set[str]:
    return {node.arg for node in nodes_in(getattr(definition, "args", None)) if isinstance(node, ast.arg)}


def _signature(node: Definition) -> str:
    head = copy.copy(node)
    head.body = [ast.Expr(ast.Constant(...))]
    kinds = ("property", "classmethod", "staticmethod")
    head.decorator_list = [each for each in node.decorator_list if ast.unparse(each) in kinds]
    return ast.unparse(head).replace(":\n    ...", ": ...")


def _in_other(sides: ChangeTrees, tests: dict[str, str]) -> Iterator[InterfaceItem]:
    """Finds the new and the changed declarations that the tests use, and the new types that those name."""
    code = "\n".join(STRING.sub("", text) for text in tests.values())
    used = {name for path, text in tests.items() for name in identifiers(parse(text, path))}
    changed: list[tuple[str, Declaration, Declaration | None, bool]] = []
    for path, texts in sides.versions("source").items():
        old, new = ([*declarations(parse(text, path))] for text in texts)
        for each in new:
            namesakes = [was for was in old if was[:2] == each[:2]]
            was = next((was for was in namesakes if bare(was.signature) == bare(each.signature)), None)
            has_old_owner = any(each.owner in (was.name, was.owner) for was in old)
            if each != was and _is_reachable(each, path, texts[1]):
                changed.append((path, each, was, has_old_owner))

    def is_used(each: Declaration, has_old_owner: bool) -> bool:
        if not each.owner or each.name[0].isupper():
            return each.name in used and (not each.owner or has_old_owner or each.owner in used)
        name = "new" if each.name == "constructor" else re.escape(each.name)
        is_member = re.search(
            rf"(\.|::)\s*{name}\b|\b{name}\s*:[^=:]|\b{name} {each.owner}\b|import static.*\*", code
        )
        return (
            bool(is_member) and each.name in {*used, "constructor"} and (has_old_owner or each.owner in used)
        )

    for _ in range(2):  # a signature may name a type whose own signature names another
        named = " ".join(
            each.signature for _, each, was, has in changed if was is None and is_used(each, has)
        )
        used |= {*re.findall(r"\b[A-Z]\w*", named)}
    for path, each, was, has_old_owner in changed:
        gained = "\n".join(new_lines(was.documentation if was else "", each.documentation)).strip()
        if is_used(each, has_old_owner) and (was is None or gained):
            name = f"{each.owner}.{each.name}".lstrip(".")
            yield InterfaceItem(path, name, "" if was else each.signature, gained, [])


def _is_reachable(declaration: Declaration, path: str, text: str) -> bool:
    """A test can't use what is private in Java, or what a module of JavaScript does not export."""
    if re.match(r"(@\w+\s+)*private\b", declaration.signature):
        return False
    if path.endswith((".go", ".java", ".rs")) or declaration.owner or "export" in declaration.signature:
        return True
    return bool(re.search(rf"\bexports?\b[^;(]*\b{re.escape(declaration.name)}\b", text))
