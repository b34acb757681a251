"""A few of the failing cases, as a bug report would show them. The rest stay hidden."""

import ast
import copy
import re
from dataclasses import dataclass
from itertools import chain, zip_longest

from arena.checks.junit import function_of, is_in_file
from payouts.fairness.texts import parsed
from payouts.mining.history import Sides
from payouts.mining.interface import Definition, definitions
from payouts.mining.trial import Proof

MOST, MAX_LINES = 6, 30


@dataclass(frozen=True)
class Example:
    code: str
    today: list[str]  # how its cases fail


def examples(sides: Sides, proof: Proof) -> list[Example]:
    """At most half of the cases that fail on their own, so that answering just these earns nothing."""
    tests: dict[str, Definition] = {}
    showable: dict[str, list[str]] = {}
    for name in (name for name in proof.cases if name in proof.failures):
        if (test := _definition(name, sides, proof)) and _code(test, [name], proof):
            tests[function_of(name)] = test
            showable.setdefault(function_of(name), []).append(name)
    in_turn = [name for name in chain(*zip_longest(*showable.values())) if name]
    failing = sum(map(bool, proof.failures.values()))
    shown, found = in_turn[: min(max(failing, len(in_turn)) // 2, MOST)], []
    for function, test in tests.items():
        if names := [name for name in shown if function_of(name) == function]:
            # The rows of several cases may multiply into others, which have to stay hidden.
            names = names if _code(test, names, proof) else names[:1]
            errors = dict.fromkeys(_error(proof.failures[name]) for name in names)
            found.append(Example(_code(test, names, proof), [error for error in errors if error]))
    return found


def _definition(name: str, sides: Sides, proof: Proof) -> Definition | None:
    for path in (path for path in sides.changed("test") if path.endswith(".py") and is_in_file(name, path)):
        inner = function_of(name)[len(path) - len(".py") :].replace("::", ".").lstrip(".")
        old, new = (dict(definitions(parsed(path, text))).get(inner) for text in sides.texts(path))
        # An old test that only its file's imports hold back shows nothing of the job.
        if new and (proof.failures[name] or not old or ast.dump(old) != ast.dump(new)):
            return new
    return None


def _code(test: Definition, names: list[str], proof: Proof) -> str:
    """The test with just these cases, or nothing if they are not written out in it or it is long."""
    siblings = [case for case in proof.cases if function_of(case) == function_of(names[0])]
    test, places, cases, kept = copy.deepcopy(test), [*map(siblings.index, names)], len(siblings), 1
    for decorator in reversed(test.decorator_list):  # the nearest to the function varies the slowest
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
