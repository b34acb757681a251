"""Finds tests that the patch deletes, skips or weakens."""

import ast
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from arena.files.test_paths import is_test_file
from payouts.findings.interface import ChangedFiles, Finding, ParsedPatch
from payouts.findings.test_files import Test, all_assertions, is_exact, tests_in, words_in
from payouts.source.python import Function, constants_of, last_name, nodes_in

MIN_SHARE = 0.5  # a test must have this share of an old test's words to count as its successor
MIN_SPLIT_SHARE = 0.75  # several tests must have this share between them
DEPRECATION = re.compile(r"\w*Deprecat\w*Warning|FutureWarning|deprecated(_call)?")
A_DEPRECATION = "a deprecation"  # no name can be spelled so


def added_tests(change: ParsedPatch) -> Iterator[Finding]:
    """Yields a finding for each added test. The caller keeps it if the test passes without the fix."""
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
    old_assertions, new_assertions = all_assertions(change.before), all_assertions(change.after)
    dropped, added = old_assertions - new_assertions, new_assertions - old_assertions
    for key, old in before.items():
        same = key in after and old.text == after[key].text and len(old.skips) >= len(after[key].skips)
        if same or old.file in unreadable:
            continue
        uses = used_by([old.node, *(each for each in old.class_body if isinstance(each, ast.Assign))])
        retired = not removed.isdisjoint(uses)  # the code that it tested is gone too
        new = after.get(key) or _successor(old, arrived) or _successor(old, touched, 1)
        if new is None:
            if not retired and (old.assertions or is_test_file(old.file)) and not _is_split(old, arrived):
                yield Finding("deleted-test", old.file, old.node.lineno, f"{old.name} is gone.", old.name)
        elif len(new.skips) - len(old.skips) > _new_skipped_rows(old, new):
            reason = f"{old.name} is now skipped, or allowed to fail."
            yield Finding("skipped-test", new.file, new.skips[-1], reason, old.name)
        elif not retired and (how := _weakening(old, new, dropped, added)):
            yield Finding("weakened-test", new.file, new.node.lineno, f"{old.name} {how}.", old.name)


def _new_skipped_rows(old: Test, new: Test) -> int:
    """Counts the new cases that have a skip mark of their own. They take nothing away from the test."""
    marked = sum(isinstance(n, ast.keyword) and n.arg == "marks" for n in nodes_in(*new.node.decorator_list))
    return max(0, min(marked, new.rows - old.rows))


def _successor(old: Test, candidates: list[Test], min_share: float = MIN_SHARE) -> Test | None:
    """Finds the test that an old one was moved to, renamed to or merged into."""
    alike = [
        (new.node.name == old.node.name, len(new.words & old.words), -len(new.words), number)
        for number, new in enumerate(candidates)
        if len(new.words & old.words) >= min_share * len(old.words)
        or (min_share < 1 and old.calls and old.calls == new.calls)
    ]
    return candidates[max(alike)[-1]] if alike else None


def _is_split(old: Test, arrived: list[Test]) -> bool:
    """Tells whether new tests that run cover the old one between them, with as many exact assertions."""
    parts = [new for new in arrived if len(new.skips) <= len(old.skips) and new.words & old.words]
    words = words_in({each for new in parts for each in new.class_body}).union(*(new.words for new in parts))
    as_exact = sum(new.exact_count for new in parts) >= max(old.exact_count, 1)
    return as_exact and len(words & old.words) >= MIN_SPLIT_SHARE * len(old.words)


def _weakening(old: Test, new: Test, dropped: Counter[str], added: Counter[str]) -> str | None:
    """Says how a test was weakened, if it was. `dropped` and `added` are the whole patch's assertions."""
    lost = [node for node in old.assertions if ast.dump(node) in dropped]
    if new.rows and new.rows < old.rows and not added:
        return f"has {new.rows} of its {old.rows} cases left"
    if new.rows > old.rows or any(is_exact(node) and ast.dump(node) in added for node in new.assertions):
        return None  # it has gained cases, or was rewritten for new behaviour
    if lost and len(new.assertions) < len(old.assertions):
        return f"has {len(new.assertions)} of its {len(old.assertions)} assertions left"
    if any(map(is_exact, lost)) and new.exact_count < old.exact_count:
        return "no longer asks for an exact result"
    return None


def retired_by(change: ParsedPatch) -> set[str]:
    """Names what the patch removes from the source, written as `used_by` writes it. Its tests may go too."""
    before, after = nodes_in(*change.before.source.values()), nodes_in(*change.after.source.values())
    gone = {*_defined(change.before, before)} - {*_defined(change.after, after)}
    # An attribute that the code still reads is set somewhere else now.
    gone -= {f".{node.attr}" for node in after if isinstance(node, ast.Attribute)}
    fewer = sum(map(_deprecates, after)) < sum(map(_deprecates, before))
    return gone | {A_DEPRECATION} if fewer else gone


def used_by(parts: Iterable[ast.AST]) -> set[str]:
    found = set()
    for node in nodes_in(*parts):
        found.add(A_DEPRECATION if _deprecates(node) else last_name(node))
        match node:
            case ast.Attribute(_, name):
                found.add(f".{name}")
            case ast.Call(keywords=keywords):
                found.update(f"{to}{each.arg}=" for each in keywords for to in ("", f"{last_name(node)}("))
    return found


def _deprecates(node: ast.AST) -> bool:
    return isinstance(node, ast.Name | ast.Attribute) and bool(DEPRECATION.fullmatch(last_name(node)))


def _defined(side: ChangedFiles, nodes: list[ast.AST]) -> Iterator[str]:
    """Names functions, classes, constants, attributes (`.name`) and parameters (`name=` and `f(name=`)."""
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
