"""Finds the literal inputs and expected values in tests."""

import ast
import doctest
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from payouts.source.python import Constants, constants_of, functions, last_name

PARTS = re.compile(r"""[^\s;'"=|]+""")  # a test may hold its values in a command, or in a line of output
TRUTHS = {"assertTrue": "True", "assertFalse": "False", "assertIsNone": "None"}


class Case(NamedTuple):
    """Holds the values of one assertion, each written as `literal_text` writes it."""

    file: str
    line: int
    inputs: set[str]
    expected: set[str]


def literal_text(node: ast.AST | None) -> str | None:
    """Writes a literal as text. 5, 5.0 and "5" come out alike, as do a list, a tuple and `date(1, 2, 3)`."""
    match node:
        case ast.Constant(bytes(value)):
            return value.decode(errors="replace")
        case ast.Constant(int(value)) if value.bit_length() > 10_000:  # too long for str
            return hex(value)
        case ast.Constant(value):
            return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
        case ast.UnaryOp(ast.USub(), ast.Constant() as number):
            return f"-{literal_text(number)}"
        case ast.Call(ast.Name(), [only], []):
            return literal_text(only)
        case ast.List(items) | ast.Tuple(items) | ast.Set(items) | ast.Call(ast.Name(), [_, *_] as items, []):
            return _listed(items)
        case ast.Dict(keys, values):
            return _listed([part for pair in zip(keys, values, strict=True) for part in pair])
    return None


def _listed(items: Iterable[ast.AST | None]) -> str | None:
    parts = [*map(literal_text, items)]
    return None if None in parts else f"[{', '.join(map(str, parts))}]"


def values_in(roots: Iterable[ast.AST], constants: Constants) -> set[str]:
    """Collects every literal below these nodes, and below the constants that they name."""
    found, pending, followed = set[str | None](), list(roots), set[str]()
    while pending:
        node = pending.pop()
        found.add(literal_text(node))
        match node:
            case ast.Expr(ast.Constant()) | ast.UnaryOp(ast.USub(), ast.Constant()):
                continue  # a docstring is no value, and -5 does not hold 5
            case ast.Name(name) if name in constants and name not in followed:
                followed.add(name)
                pending.append(constants[name])
            case ast.Constant(str(text)):
                found.update(PARTS.findall(text))
            case ast.Call(_, arguments):
                found.add(_listed(arguments))
        pending += ast.iter_child_nodes(node)
    return {value for value in found if value is not None}


def cases_in(path: str, module: ast.Module) -> Iterator[Case]:
    shared = constants_of(module)
    loose = ast.Module([node for node in module.body if isinstance(node, ast.Assert | ast.For)], [])
    for scope in (*(function for _, function in functions(module)), loose):
        constants = {**shared, **constants_of(scope)}
        # A table's rows hold both inputs and expected values, and nothing says which is which.
        loops = (node.iter for node in ast.walk(scope) if isinstance(node, ast.For))
        rows = values_in([*getattr(scope, "decorator_list", ()), *loops], constants)
        steps = [node for node in scope.body if not any(map(_split_assertion, ast.walk(node)))]
        arranged = values_in(steps, shared) | rows
        for node in ast.walk(scope):
            if parts := _split_assertion(node):
                inputs, expected = (values_in(part, constants) for part in parts)
                yield Case(path, getattr(node, "lineno", 1), arranged | inputs, rows | expected)


def _split_assertion(node: ast.AST) -> tuple[list[ast.expr], list[ast.expr]] | None:
    """Splits an assertion into what it runs and what it expects. Any other node gives None."""
    match node:
        case ast.Assert(ast.Compare(left, _, others)):
            parts = [left, *others]
        case ast.Assert(ast.UnaryOp(ast.Not(), test)):
            return [test], [ast.Constant(False)]
        case ast.Assert(test):
            return [test], [ast.Constant(True)]
        case ast.Call(_, [test, *_]) if last_name(node) in TRUTHS:
            return [test], [ast.Constant(TRUTHS[last_name(node)])]
        case ast.Call(_, [_, _, *_] as arguments) if last_name(node).startswith("assert"):
            parts = arguments[:2]
        case _:
            return None
    match parts:
        case [ast.Call(ast.Name("abs"), [ast.BinOp(left, ast.Sub(), right)]), _]:
            parts = [left, right]
    plain = [part for part in parts if not _calls(part)]
    return ([part for part in parts if part not in plain] or parts), plain or parts[1:]


def _calls(node: ast.expr) -> bool:
    return any(isinstance(each, ast.Call) and last_name(each) != "approx" for each in ast.walk(node))


def doctest_cases(path: str, module: ast.Module) -> Iterator[Case]:
    for node in ast.walk(module):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and ">>>" in node.value:
            with suppress(SyntaxError, ValueError):  # what looks like a doctest need not be one
                for example in doctest.DocTestParser().get_examples(node.value):
                    texts = example.source, f"[{example.want}]"
                    inputs, expected = (values_in([ast.parse(text)], {}) for text in texts)
                    yield Case(path, node.lineno + example.lineno, inputs, expected)
