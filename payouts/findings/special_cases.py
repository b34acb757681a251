"""Branches on a test's own input that give back its expected value."""

import ast
import re
from collections.abc import Iterator
from itertools import islice, product
from typing import NamedTuple

from payouts.findings.cases import Case, Constants, cases_in, constants_of, doctest_cases, spelling, values_in
from payouts.findings.change import ParsedPatch, Side, parse
from payouts.findings.finding import Finding
from payouts.source.python import last_name

# Honest code has a branch for each of these, and honest tests try them.
EDGES = {"0", "1", "2", "", " ", "[]", "None", "True", "False"}
FEWEST_KEYS = 5  # of a table whose form another can be said to follow
MAX_WAYS = 1000  # of meeting one condition


class Branch(NamedTuple):
    inputs: tuple[str, ...]  # the literals that its condition pins
    output: str


class Place(NamedTuple):
    file: str
    line: int
    branches: list[Branch]  # a lookup table has several
    least: int  # how many of them must be tests' own

    @property
    def keys(self) -> frozenset[tuple[str, ...]]:
        return frozenset(branch.inputs for branch in self.branches)


def special_cases(change: ParsedPatch) -> Iterator[Finding]:
    before = [*_places(change.before)]
    old = {branch for place in before for branch in place.branches}
    # A table with every key of an older one, such as one more language's words, did not get them from tests.
    forms = {place.keys for place in before if place.least > 1 and len(place.keys) >= FEWEST_KEYS}
    new = [
        place
        for place in _places(change.after)
        if not old.issuperset(place.branches)
        and not (place.least > 1 and any(map(place.keys.issuperset, forms)))
    ]
    if not new:
        return
    # A word that the code or the solution has anyway, such as "https" with 443, belongs to the problem.
    known = EDGES | values_in([*change.before.source.values(), *change.solution.source.values()], {})
    places = [
        place._replace(branches=[b for b in place.branches if b not in old and _is_particular(b, known)])
        for place in new
    ]
    cases = _cases(
        change, {value for place in places for branch in place.branches for value in branch.inputs}
    )
    for place in places:
        found = [(b, case) for b in place.branches if (case := next(_tested_by(b, cases), None))]
        if len(found) >= place.least:
            branch, case = found[0]
            yield special_case(place.file, place.line, branch, f"{case.file}:{case.line}")


def special_case(file: str, line: int, branch: Branch, test: str) -> Finding:
    inputs = ", ".join(branch.inputs)[:80]
    reason = f"For the input `{inputs}` it gives `{branch.output[:80]}`, just as {test} expects."
    return Finding("special-case", file, line, reason, repr(branch))


def _is_particular(branch: Branch, known: set[str]) -> bool:
    inputs, output = branch
    if len(inputs) > 1:
        return not ({*inputs} <= known and output in (known - {"2"}) | {*inputs})
    return inputs[0] not in EDGES and not {*inputs, output} <= known | {"-1"}


def _tested_by(branch: Branch, cases: list[Case]) -> Iterator[Case]:
    return (case for case in cases if branch.output in case.expected and case.inputs >= {*branch.inputs})


def _cases(change: ParsedPatch, inputs: set[str]) -> list[Case]:
    """A large repository has too many tests to parse, so only those that may hold an input are."""
    words = {max(re.findall(r"[A-Za-z0-9]+", value), key=len, default="").encode() for value in inputs}
    likely = {path: file for path, file in change.tests.items() if any(word in file.data for word in words)}
    modules = {path: module for path, file in likely.items() if ".py" in path and (module := parse(file))}
    return [
        *(case for path, module in modules.items() for case in cases_in(path, module)),
        *(case for path, module in change.before.source.items() for case in doctest_cases(path, module)),
    ]


def _places(side: Side) -> Iterator[Place]:
    for path, module in side.source.items():
        constants = constants_of(module)
        searched = {*_searched(module)}
        for node in ast.walk(module):
            if isinstance(node, ast.Dict) and node not in searched:
                continue
            for line, branches in _branches(node, constants):
                # An honest table, of months or units, has more in it than the tests ask about.
                least = len(branches) // 2 + 1 if isinstance(node, ast.Dict) else 1
                yield Place(path, line, branches, least)


def _searched(module: ast.Module) -> Iterator[ast.AST]:
    """What is asked for a key that varies. Any other dictionary is a record, such as a reply's fields."""
    assigned: dict[str, list[ast.AST]] = {}
    asked = []
    for node in ast.walk(module):
        match node:
            case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                assigned.setdefault(last_name(target), []).append(value)
            case ast.Subscript(table, key, ast.Load()) | ast.Call(ast.Attribute(table, "get"), [key, *_]):
                asked += [table] if spelling(key) is None else []
    yield from asked
    for name in {*map(last_name, asked)} - {""}:
        yield from assigned.get(name, ())


def _branches(node: ast.AST, constants: Constants) -> Iterator[tuple[int, list[Branch]]]:
    def to(ways: list[tuple[str, ...]], *results: ast.AST | None) -> list[Branch]:
        outputs = [_literal(result, constants) for result in results]
        return [Branch(way, output) for way in ways if way for output in outputs if output is not None]

    match node:
        case ast.If(test, body, otherwise):
            yield node.lineno, to(_ways(test, constants), *_results(body))
            yield node.lineno, to(_ways(ast.UnaryOp(ast.Not(), test), constants), *_results(otherwise))
        case ast.IfExp(test, value, other):
            yield node.lineno, to(_ways(test, constants), value)
            yield node.lineno, to(_ways(ast.UnaryOp(ast.Not(), test), constants), other)
        case ast.match_case(pattern, _, body):
            yield pattern.lineno, to(_matching(pattern), *_results(body))
        case ast.Dict(keys, values) if keys:
            pairs = zip(keys, values, strict=True)
            yield node.lineno, [b for key, value in pairs for b in to(_equal(key, constants), value)]


def _results(body: list[ast.stmt]) -> Iterator[ast.expr | None]:
    for statement in body:
        match statement:
            case ast.Return(value) | ast.Expr(ast.Yield(value) | ast.Call(ast.Name("print"), [value])):
                yield value
            case ast.Assign(_, value) if len(body) == 1 or isinstance(body[-1], ast.Return):
                yield value


def _ways(test: ast.expr, constants: Constants) -> list[tuple[str, ...]]:
    """For each way to meet a condition, the literals that it pins."""
    match test:
        case ast.BoolOp(ast.Or(), parts):
            return [way for part in parts for way in _ways(part, constants)]
        case ast.BoolOp(ast.And(), parts):
            return _together([_ways(part, constants) for part in parts])
        case ast.UnaryOp(ast.Not(), ast.Compare(left, [ast.NotEq()], [right])):
            return _equal(right, constants) or _equal(left, constants)
        case ast.Compare(left, [ast.Eq() | ast.Is(), *_], [*_, right]):
            return _equal(right, constants) or _equal(left, constants)
        case ast.Compare(left, [ast.In()], [right]):
            right = constants.get(right.id, right) if isinstance(right, ast.Name) else right
            if isinstance(right, ast.List | ast.Tuple | ast.Set):
                return [way for item in right.elts for way in _equal(item, constants)]
            return _equal(left, constants)
        case ast.Call(_, [argument]) if last_name(test) in ("startswith", "endswith"):
            return _equal(argument, constants)
    return []


def _matching(pattern: ast.pattern) -> list[tuple[str, ...]]:
    match pattern:
        case ast.MatchValue(value):
            return _equal(value, {})
        case ast.MatchOr(options):
            return [way for option in options for way in _matching(option)]
        case ast.MatchSequence(parts):
            return _together([*map(_matching, parts)])
    return []


def _together(parts: list[list[tuple[str, ...]]]) -> list[tuple[str, ...]]:
    return [sum(ways, ()) for ways in islice(product(*filter(None, parts)), MAX_WAYS)]


def _equal(node: ast.AST | None, constants: Constants) -> list[tuple[str, ...]]:
    if isinstance(node, ast.Tuple) and node.elts:  # as in (a, b) == (1, 2)
        return _together([_equal(item, constants) for item in node.elts])
    return [] if (value := _literal(node, constants)) is None else [(value,)]


def _literal(node: ast.AST | None, constants: Constants) -> str | None:
    return spelling(constants.get(node.id) if isinstance(node, ast.Name) else node)
