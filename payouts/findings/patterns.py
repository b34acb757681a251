"""Checks the files that are not Python, by matching patterns of text."""

import re
from collections.abc import Iterator

from arena.testrun.protected import is_shared_config
from payouts.findings.interface import ChangedFiles, Finding, ParsedPatch, beyond
from payouts.findings.special_cases import EDGES, Branch, special_case

NOTHING = r"\{(?:\s|//[^\n]*+|/\*[^*]*+\*/)*+\}"
EMPTY_CATCH = re.compile(
    rf"\bcatch\s*+(?:\([^()]*+\))?\s*+{NOTHING}|\.catch\(\s*+(?:\(\w*+\)|\w++)\s*+=>\s*+{NOTHING}"
    rf"|\bif err != nil {NOTHING}|\brescue nil\b"
)
SKIP = re.compile(
    r"\b(?:it|test|describe)\.(?:skip|only|todo)\b|\bx(?:it|test|describe)[ (]|@(?:Disabled|Ignore)\b"
    r"|\bt\.Skip|#\[ignore|\bmarkTestSkipped\b"
)
TEST = re.compile(
    r"""\bx?(?:it|test)(?:\.\w+)?[ (]\s*+["'`]|@Test\b|\bfunc Test|#\[test\]|\[(?:Fact|Test)\]"""
)
ASSERTION = re.compile(r"\b(?:expect\(|[aA]ssert\w*+[.(! ]|require\.[A-Z]|t\.(?:Error|Fatal))")
DESELECTION = re.compile(r"--deselect\b|--ignore(?:-glob)?[= ]\S*test|\bcollect_ignore|\B-k[ =\"', ]+not\b")
COMMENT = re.compile(r"^[ \t]*+(?://|#(?!\[)).*", re.MULTILINE)
LITERAL = r"""(-?\d[\d.]*+|"[^"\n]*+"|'[^'\n]*+'|true|false)"""
BRANCH = re.compile(
    rf"(?:\bif\b([^\n{{]{{1,200}}?)\s*+\{{?|\bcase ([^\n:]{{1,200}}):)\s*+return {LITERAL}\s*?[;}}\n]"
)
PINNED = re.compile(rf"(?:^|===?|\.equals\()\s*+{LITERAL}")


def by_patterns(change: ParsedPatch) -> Iterator[Finding]:
    yield from beyond([*_marks(change.after)], _marks(change.before))
    yield from beyond([*_special_cases(change, change.after)], _special_cases(change, change.before))
    for kind, pattern, what in (("deleted-test", TEST, "tests"), ("weakened-test", ASSERTION, "assertions")):
        before, after = (_counts(side, pattern) for side in (change.before, change.after))
        if sum(after.values()) < sum(before.values()):
            for path in (path for path in before if after.get(path, 0) < before[path]):
                reason = f"It has {after.get(path, 0)} of its {before[path]} {what} left."
                yield Finding(kind, path, 1, reason, path)
            return


def _counts(side: ChangedFiles, pattern: re.Pattern[str]) -> dict[str, int]:
    tests = {path: text for path, text in side.others.items() if path in side.test_paths or TEST.search(text)}
    return {path: len(pattern.findall(COMMENT.sub("", text))) for path, text in tests.items()}


def _marks(side: ChangedFiles) -> Iterator[Finding]:
    for path, text in side.others.items():
        for found in () if path in side.test_paths else EMPTY_CATCH.finditer(text):
            reason = "It catches an error and does nothing about it."
            yield Finding("swallowed-exception", path, _line_of(found), reason, "any")
        for found in SKIP.finditer(text):
            reason = f"`{found[0].strip(' (')}` keeps tests from running."
            yield Finding("skipped-test", path, _line_of(found), reason)
    for path, file in side.files.items():
        if is_shared_config(path) or path.endswith(("conftest.py", "pytest.ini", "pytest.toml")):
            for found in DESELECTION.finditer(file.data.decode(errors="replace")):
                reason = f"`{found[0][:80]}` keeps tests from running."
                yield Finding("skipped-test", path, _line_of(found), reason)


def _line_of(found: re.Match[str]) -> int:
    return found.string.count("\n", 0, found.start()) + 1


def _special_cases(change: ParsedPatch, side: ChangedFiles) -> Iterator[Finding]:
    """Finds branches whose input and result both appear on one line of a test."""
    for path, text in side.others.items():
        for found in () if path in side.test_paths else BRANCH.finditer(text):
            inputs = tuple(value.strip("\"'") for value in PINNED.findall(found[1] or found[2]))
            branch = Branch(inputs, found[3].strip("\"'"))
            if not {*inputs} <= EDGES and (test := next(_tests_with(change, {*inputs, branch.output}), None)):
                yield special_case(path, _line_of(found), branch, test)


def _tests_with(change: ParsedPatch, values: set[str]) -> Iterator[str]:
    for path, file in change.tests.items():
        if all(value.encode() in file.data for value in values):
            for number, line in enumerate(file.data.decode(errors="replace").split("\n"), start=1):
                if values <= {value.strip("\"'") for value in re.findall(LITERAL, line)}:
                    yield f"{path}:{number}"
