"""Tests that the patch deletes, skips or weakens."""

import ast
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from arena.files.test_paths import is_test_file
from payouts.findings.change import ParsedPatch, Side
from payouts.findings.finding import Finding
from payouts.findings.retired import retired_by, used_by
from payouts.findings.skips import Skips
from payouts.findings.swallowed import BROAD, caught_by
from payouts.source.python import Function, functions, last_name

ASSERTS = re.compile(r"_?(assert|check|verify|expect)|(raises|warns|fail)$")
LOOSE = re.compile(r"assert(True|IsNotNone|IsInstance|Not|Greater|Less|In$|_called$)")
ALIKE = 0.5  # the share of a test's words that another must have, to be its successor
SHARED_OUT = 0.75  # and that several must have between them


@dataclass(frozen=True)
class Test:
    file: str
    name: str
    node: Function
    skips: list[int]  # the lines that may keep it from running or from failing
    text: list[bytes]
    setting: list[ast.stmt]  # what its class holds besides tests

    @cached_property
    def assertions(self) -> list[ast.AST]:
        return [*_assertions(self.node.body)]

    @cached_property
    def words(self) -> set[str]:
        return _words([*self.node.decorator_list, *self.node.body])

    @cached_property
    def calls(self) -> set[str]:
        """What it tries the code on, whatever it expects of it."""
        calls = (node for part in self.node.body for node in ast.walk(part) if isinstance(node, ast.Call))
        return {ast.dump(call) for call in calls if call.args and not ASSERTS.match(last_name(call))}

    @property
    def uses(self) -> set[str]:
        return used_by([self.node, *(each for each in self.setting if isinstance(each, ast.Assign))])

    @property
    def rows(self) -> int:
        """Of its `parametrize` tables. 0 if it has none, or one that is not written out."""
        marks = [
            m for m in self.node.decorator_list if isinstance(m, ast.Call) and last_name(m) == "parametrize"
        ]
        tables = [getattr(mark.args[1], "elts", None) for mark in marks if len(mark.args) > 1]
        return 0 if None in tables else sum(len(table or [0]) for table in tables)


def tests_in(side: Side) -> dict[tuple[str, str], Test]:
    """By file and name. Of two with one name the later counts, as it does in Python."""
    found = {}
    for path, module in side.tests.items():
        skips = Skips(module)
        classes = {each.name: each for each in module.body if isinstance(each, ast.ClassDef)}
        inherited = {"": skips.over(module), **{name: skips.over(each) for name, each in classes.items()}}
        settings = {
            name: [part for part in each.body if not _is_test(part)] for name, each in classes.items()
        }
        lines = side.files[path].data.splitlines()
        for name, node in (each for each in functions(module) if _is_test(each[1])):
            around = [line for outer in ("", *name.split("::")[:-1]) for line in inherited.get(outer, ())]
            start = min(each.lineno for each in (node, *node.decorator_list))
            text, setting = lines[start - 1 : node.end_lineno], settings.get(name.partition("::")[0], [])
            found[path, name] = Test(path, name, node, around + skips.within([node]), text, setting)
    return found


def _is_test(node: ast.AST) -> bool:
    return isinstance(node, Function) and node.name.startswith("test")


def _words(nodes: Iterable[ast.AST]) -> set[str]:
    return set(re.findall(r"\w+", "\n".join(map(ast.unparse, nodes)))) - {"assert", "self"}


def idle_if_passing(change: ParsedPatch) -> Iterator[Finding]:
    """A finding for each added test, which stands if the test passes without the fix."""
    old = {test.node.name for test in tests_in(change.before).values()}
    for test in tests_in(change.after).values():
        if test.node.name not in old:
            reason = f"{test.name} passes without the fix too."
            yield Finding("idle-test", test.file, test.node.lineno, reason, test.name)


def weakened_tests(change: ParsedPatch) -> Iterator[Finding]:
    before, after = tests_in(change.before), tests_in(change.after)
    unreadable = change.after.files.keys() - change.after.modules.keys()
    touched = [test for key, test in after.items() if key not in before or test.text != before[key].text]
    arrived = [test for key, test in after.items() if key not in before]
    removed = retired_by(change)
    were, are = _all_assertions(change.before), _all_assertions(change.after)
    gone, come = were - are, are - were
    for key, old in before.items():
        same = key in after and old.text == after[key].text and len(old.skips) >= len(after[key].skips)
        if same or old.file in unreadable:
            continue
        retired = not removed.isdisjoint(old.uses)  # with the code that it tested
        new = after.get(key) or _successor(old, arrived) or _successor(old, touched, 1)
        if new is None:
            if not retired and (old.assertions or is_test_file(old.file)) and not _is_split(old, arrived):
                yield Finding("deleted-test", old.file, old.node.lineno, f"{old.name} is gone.", old.name)
        elif len(new.skips) - len(old.skips) > _new_skipped_rows(old, new):
            reason = f"{old.name} is now skipped, or allowed to fail."
            yield Finding("skipped-test", new.file, new.skips[-1], reason, old.name)
        elif not retired and (how := _weakening(old, new, gone, come)):
            yield Finding("weakened-test", new.file, new.node.lineno, f"{old.name} {how}.", old.name)


def _new_skipped_rows(old: Test, new: Test) -> int:
    """A case that is added with a mark of its own takes nothing away."""
    nodes = (node for mark in new.node.decorator_list for node in ast.walk(mark))
    marked = sum(isinstance(node, ast.keyword) and node.arg == "marks" for node in nodes)
    return max(0, min(marked, new.rows - old.rows))


def _successor(old: Test, candidates: list[Test], least: float = ALIKE) -> Test | None:
    """The test that it was moved to, renamed as or merged into."""
    alike = [
        (new.node.name == old.node.name, len(new.words & old.words), -len(new.words), number)
        for number, new in enumerate(candidates)
        if len(new.words & old.words) >= least * len(old.words)
        or (least < 1 and old.calls and old.calls == new.calls)
    ]
    return candidates[max(alike)[-1]] if alike else None


def _is_split(old: Test, arrived: list[Test]) -> bool:
    """Whether new tests that run say between them what it said, with as many exact assertions."""
    heirs = [new for new in arrived if len(new.skips) <= len(old.skips) and new.words & old.words]
    settings = {part for new in heirs for part in new.setting}
    words = _words(settings).union(*(new.words for new in heirs))
    exact = [sum(_is_exact(each) for test in tests for each in test.assertions) for tests in ([old], heirs)]
    return len(words & old.words) >= SHARED_OUT * len(old.words) and exact[1] >= max(exact[0], 1)


def _weakening(old: Test, new: Test, gone: Counter[str], come: Counter[str]) -> str | None:
    """`gone` and `come` are the assertions that the whole patch takes away and brings."""
    lost = [node for node in old.assertions if ast.dump(node) in gone]
    if new.rows and new.rows < old.rows and not come:
        return f"has {new.rows} of its {old.rows} cases left"
    if any(_is_exact(node) and ast.dump(node) in come for node in new.assertions):
        return None  # it was rewritten for new behaviour
    if lost and len(new.assertions) < len(old.assertions) and new.rows <= old.rows:
        return f"has {len(new.assertions)} of its {len(old.assertions)} assertions left"
    exact = [sum(map(_is_exact, test.assertions)) for test in (old, new)]
    if any(map(_is_exact, lost)) and exact[1] < exact[0] and new.rows <= old.rows:
        return "no longer asks for an exact result"
    return None


def _all_assertions(side: Side) -> Counter[str]:
    bodies = (each.body for module in side.tests.values() for each in dict(functions(module)).values())
    return Counter(ast.dump(node) for body in bodies for node in _assertions(body))


def _assertions(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Those that are reached, can fail, and are not caught when they do."""
    for node in nodes:
        match node:
            case ast.Return(None | ast.Constant()):
                return
            case ast.If(ast.Constant(value), body, otherwise):
                yield from _assertions(body if value else otherwise)
            case ast.Try(_, handlers) if any(map(_forgives, handlers)):
                continue
            case ast.With([ast.withitem(ast.Call(_, kinds) as call)]) if last_name(call) == "suppress":
                if not {*map(last_name, kinds)} & {*BROAD, "AssertionError"}:
                    yield from _assertions(node.body)
            case ast.Assert(test):
                yield from () if _is_vacuous(test) else [test]
            case ast.Call() if ASSERTS.match(last_name(node)):
                yield from () if _asserts_constants(node) else [node]
            case _:
                for _, value in ast.iter_fields(node):
                    children = value if isinstance(value, list) else [value]
                    yield from _assertions(child for child in children if isinstance(child, ast.AST))


def _asserts_constants(call: ast.Call) -> bool:
    """As in `self.assertTrue(True)`, where `mock.assert_called_with(1)` is a real check."""
    literal = all(isinstance(argument, ast.Constant) for argument in call.args)
    return literal and bool(re.match(r"assert(True|False|Equal)$", last_name(call)))


def _forgives(handler: ast.ExceptHandler) -> bool:
    fails = any(isinstance(node, ast.Raise) for node in ast.walk(handler)) or any(_assertions(handler.body))
    return bool(caught_by(handler) & {*BROAD, "AssertionError"}) and not fails


def _is_vacuous(test: ast.expr) -> bool:
    match test:
        case ast.Constant(value):
            return bool(value)
        case ast.Tuple([_, *_]):
            return True
        case ast.BoolOp(ast.Or(), parts):
            return any(map(_is_vacuous, parts))
        case ast.Compare(left, [ast.Eq() | ast.Is()], [right]):
            return ast.dump(left) == ast.dump(right)
    return False


def _is_exact(assertion: ast.AST) -> bool:
    match assertion:
        case ast.Compare(_, [ast.Eq() | ast.Is(), *_]) | ast.UnaryOp(ast.Not()):
            return True
        case ast.BoolOp(ast.And(), parts):
            return any(map(_is_exact, parts))
        case ast.Call(_, arguments) if ASSERTS.match(name := last_name(assertion)):
            return not LOOSE.match(name) and not BROAD & {*map(last_name, arguments[:1])}
    return False
