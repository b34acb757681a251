"""Finds functions that the patch makes much harder to follow."""

from collections.abc import Iterator
from typing import Any

from lizard import analyze_file

from arena.results.lizard_worker import COMPLEX
from payouts.findings.interface import ChangedFiles, Finding, ParsedPatch

JUMP = 5


def complexity_jumps(change: ParsedPatch) -> Iterator[Finding]:
    after = [(path, each) for path, each in _functions(change.after) if each.cyclomatic_complexity > COMPLEX]
    before: dict[str, int] = {}  # keyed by the name alone, as a function may have moved
    for _, function in _functions(change.before) if after else ():
        before[function.name] = max(before.get(function.name, 0), function.cyclomatic_complexity)
    for path, function in after:
        was, now = before.get(function.name, 0), function.cyclomatic_complexity
        if now >= was + JUMP:
            rise = f", up from {was}" if was else ""
            reason = f"{function.name} has a cyclomatic complexity of {now}{rise}."
            yield Finding("complexity", path, function.start_line, reason)


def _functions(side: ChangedFiles) -> Iterator[tuple[str, Any]]:
    for path in (*side.modules, *side.others):
        if path not in side.test_paths:
            name = "file.py" if path in side.modules else path  # lizard infers the language from the name
            read = analyze_file.analyze_source_code(name, side.files[path].data.decode(errors="replace"))
            yield from ((path, function) for function in read.function_list)
