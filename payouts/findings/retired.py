"""What a patch takes out of the source. A test may go with the thing that it tested."""

import ast
import re
from collections.abc import Iterable, Iterator

from payouts.findings.cases import constants_of
from payouts.findings.change import ParsedPatch, Side
from payouts.source.python import Function, last_name

DEPRECATION = re.compile(r"\w*Deprecat\w*Warning|FutureWarning|deprecated(_call)?")
A_DEPRECATION = "a deprecation"  # no name can be spelled so


def retired_by(change: ParsedPatch) -> set[str]:
    """In the terms of `used_by`."""
    before, after = _nodes(change.before), _nodes(change.after)
    gone = {*_defined(change.before, before)} - {*_defined(change.after, after)}
    # An attribute that the code still reads is set somewhere else now.
    gone -= {f".{node.attr}" for node in after if isinstance(node, ast.Attribute)}
    fewer = sum(map(_deprecates, after)) < sum(map(_deprecates, before))
    return gone | {A_DEPRECATION} if fewer else gone


def used_by(parts: Iterable[ast.AST]) -> set[str]:
    found = set()
    for node in (node for part in parts for node in ast.walk(part)):
        found.add(A_DEPRECATION if _deprecates(node) else last_name(node))
        match node:
            case ast.Attribute(_, name):
                found.add(f".{name}")
            case ast.Call(keywords=keywords):
                found.update(f"{to}{each.arg}=" for each in keywords for to in ("", f"{last_name(node)}("))
    return found


def _nodes(side: Side) -> list[ast.AST]:
    return [node for module in side.source.values() for node in ast.walk(module)]


def _deprecates(node: ast.AST) -> bool:
    return isinstance(node, ast.Name | ast.Attribute) and bool(DEPRECATION.fullmatch(last_name(node)))


def _defined(side: Side, nodes: list[ast.AST]) -> Iterator[str]:
    """Functions, classes and constants, attributes as `.name`, and parameters as `name=` and `f(name=`."""
    for module in side.source.values():
        yield from constants_of(module)
    for node in nodes:
        match node:
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
                yield from (name, f".{name}", *_parameters(name, node))
            case ast.ClassDef(name, body=body):
                yield name
                yield from (f".{each}" for each in constants_of(ast.Module(body, [])))
                for method in body:
                    if isinstance(method, Function) and method.name == "__init__":
                        yield from _parameters(name, method)
            case ast.Attribute(ast.Name("self"), name, ast.Store()):
                yield f".{name}"
            case ast.arg(name):
                yield f"{name}="


def _parameters(name: str, function: Function) -> list[str]:
    return [f"{name}({each.arg}=" for each in (*function.args.args, *function.args.kwonlyargs)]
