"""Picks a few failing cases to show in the brief, as a bug report would. The rest stay hidden."""

import ast
import copy
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, zip_longest
from typing import NamedTuple

from arena.testrun.junit import function_of, is_in_file
from payouts.mining.history import ChangeTrees
from payouts.mining.validation import Proof
from payouts.source.python import Definition, definitions, last_name, nodes_in, parse_python, strings_in
from payouts.source.text import squeezed

MAX_EXAMPLES, MAX_LINES = 8, 30
MIN_FRAGMENT_LENGTH = 8
EXPECTING = ("raises", "warns", "assertRaises")


class Example(NamedTuple):
    name: str
    code: str
    today: list[str]  # how its cases fail


def examples(sides: ChangeTrees, proof: Proof) -> list[Example]:
    """Picks at most half of the cases that fail on their own, so that passing only these earns nothing."""
    tests: dict[str, Definition] = {}
    showable: dict[str, list[str]] = {}
    for name in (name for name in proof.cases if name in proof.failures):
        if (test := _definition(name, sides, proof)) and _code(test, [name], proof):
            tests[function_of(name)] = test
            showable.setdefault(function_of(name), []).append(name)
    in_turn = [name for name in chain(*zip_longest(*showable.values())) if name]
    firsts = {_error(proof.failures[name]): name for name in reversed(in_turn)}.values()
    in_turn.sort(key=lambda name: name not in firsts)  # a new kind of failure says the most
    failing = sum(map(bool, proof.failures.values()))
    shown, found = in_turn[: min(max(failing, len(in_turn)) // 2, MAX_EXAMPLES)], []
    for function, test in tests.items():
        if names := [name for name in shown if function_of(name) == function]:
            # Rows from stacked tables combine into more cases, and those have to stay hidden.
            names = names if _code(test, names, proof) else names[:1]
            errors = dict.fromkeys(_error(proof.failures[name]) for name in names)
            found.append(Example(test.name, _code(test, names, proof), [error for error in errors if error]))
    return found


def new_tests(sides: ChangeTrees, proof: Proof) -> list[Definition]:
    """Lists the tests that must turn green, and that the change has written or edited."""
    one_each = {function_of(name): name for name in proof.cases if name in proof.failures}.values()
    return [new for name in one_each for old, new in _versions(name, sides) if not _same(old, new)]


def _definition(name: str, sides: ChangeTrees, proof: Proof) -> Definition | None:
    """Finds a test's code, unless it is an old test that fails only on imports and so shows nothing."""
    useful = (new for old, new in _versions(name, sides) if proof.failures[name] or not _same(old, new))
    return next(useful, None)


def _versions(name: str, sides: ChangeTrees) -> Iterator[tuple[Definition | None, Definition]]:
    for path in (path for path in sides.changed("test") if path.endswith(".py") and is_in_file(name, path)):
        inner = function_of(name)[len(path) - len(".py") :].replace("::", ".").lstrip(".")
        old, new = (_index(text).get(inner) for text in sides.texts(path))
        if new:
            yield old, new


@lru_cache(maxsize=16)  # a file may have hundreds of failing cases
def _index(text: str) -> dict[str, Definition]:
    return dict(definitions(parse_python(text)))


def _same(old: Definition | None, new: Definition) -> bool:
    return old is not None and ast.dump(old) == ast.dump(new)


def _code(test: Definition, names: list[str], proof: Proof) -> str:
    """Writes the test with only these cases. It returns nothing if they are not literal, or it is long."""
    siblings = [case for case in proof.cases if function_of(case) == function_of(names[0])]
    test, places, cases, kept = copy.deepcopy(test), [*map(siblings.index, names)], len(siblings), 1
    for decorator in reversed(test.decorator_list):  # the one nearest the function varies the slowest
        match decorator:
            case ast.Call(ast.Attribute(attr="parametrize"), [_, ast.List(rows) | ast.Tuple(rows), *_]):
                if not rows or cases % len(rows) or any(isinstance(row, ast.Starred) for row in rows):
                    return ""
                cases //= len(rows)
                rows[:] = [rows[row] for row in sorted({place // cases for place in places})]
                places, kept = [place % cases for place in places], kept * len(rows)
                decorator.keywords = [each for each in decorator.keywords if each.arg != "ids"]
    code = ast.unparse(test)
    return code if cases == 1 and kept == len(names) and code.count("\n") < MAX_LINES else ""


def _error(failure: str) -> str:
    lines = re.findall(r"^E {3}(\S.*)", re.sub(r"#x1B\[[\d;]*m", "", failure), re.MULTILINE)
    return re.sub(r" at 0x[\da-f]+", "", lines[-1])[:200] if lines else ""


class Topic(NamedTuple):
    title: str
    summary: str
    expects: list[str]  # exceptions and warnings


def topic(test: Definition) -> Topic:
    calls = (node for node in ast.walk(test) if isinstance(node, ast.Call))
    raised = (ast.unparse(call.args[0]) for call in calls if call.args and last_name(call) in EXPECTING)
    summary = squeezed((ast.get_docstring(test) or "").partition("\n\n")[0])
    return Topic(test.name.removeprefix("test").replace("_", " ").strip(), summary, sorted({*raised}))


def asserted_texts(tests: list[Definition], sides: ChangeTrees) -> list[str]:
    """Lists the strings that tests assert, if the fix writes a part of them, as in an f-string."""
    written: set[str] = set()
    for path in sides.changed("source"):
        old, new = ({*strings_in(parse_python(text, path))} for text in sides.texts(path))
        written |= {text for text in new - old if len(text.strip()) >= MIN_FRAGMENT_LENGTH and " " in text}
    nodes = nodes_in(*tests)
    matched = (node for node in nodes if isinstance(node, ast.keyword) and node.arg == "match")
    asserted = {*strings_in(*matched, *(node for node in nodes if isinstance(node, ast.Assert)))}
    return sorted(squeezed(text) for text in asserted if any(part in text for part in written))


def is_old(text: str, sides: ChangeTrees) -> bool:
    """Tells whether the source already had this text, even as a string that is split over lines."""
    modules = (parse_python(sides.texts(path)[0], path) for path in sides.changed("source"))
    return any(text in squeezed(old) for old in strings_in(*modules))
