"""Runs the checks that only read a patch. They run in a worker, so no file can hang or crash the caller."""

from threading import Semaphore
from typing import NamedTuple

from arena.processes import CappedWorkers, available_cores
from payouts.findings.change import ParsedPatch
from payouts.findings.finding import Finding

CPU_SECONDS = 60.0
_workers = CappedWorkers("payouts.findings.worker", "reads patches")
_cores = Semaphore(available_cores())  # more patches at once would only need more workers


class Reading(NamedTuple):
    findings: list[Finding]
    added_tests: list[Finding]  # each of these is a finding only if its test passes without the fix


def read(change: ParsedPatch, seconds: float = CPU_SECONDS) -> Reading:
    with _cores:
        results = _workers.run(change, seconds)
    if not results:
        files = {**change.before.files, **change.after.files}
        largest = max(files, key=lambda path: len(files[path].data), default="")
        reason = "The patch is too large or too deeply nested to be read. This is its largest file."
        return Reading([Finding("unreadable", largest, 1, reason)], [])
    results += [[], []]  # the worker may have been stopped before the later lists
    blocking, added, advice = ([Finding(*each) for each in found] for found in results[:3])
    return Reading(blocking + advice, added)
