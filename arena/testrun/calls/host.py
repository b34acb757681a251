"""Runs checks in one sandbox against a function in another. The host only carries their messages.

A sandbox is reused, with a new process, only for the same author's code and only if nothing in it changed.
"""

import atexit
import json
import threading
from collections.abc import Hashable, Iterator
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field, replace

from arena.guest.channel import Message, method_call
from arena.guest.connection import GuestConnection
from arena.guest.trees import Tree, pack
from arena.processes import available_cores
from arena.sandbox.interface import Sandbox, Spec, as_sandbox_error, share_code
from arena.sandbox.pool import SandboxPool, start_guest
from arena.testrun.calls.cases import CASES, RUN, SEND
from arena.testrun.calls.roles import CALL, FAILED, PASSED, RAISED, RETURNED

GUEST, GUEST_CODE = "arena.testrun.calls.guest", share_code("arena/testrun/calls")
WALL_SECONDS_PER_CPU_SECOND = 30  # if a check takes longer than this, the machine is at fault
CHECKS_SECONDS = 60  # the CPU time that the checks may use, apart from the candidate's
# As in EvalPlus, a case may take this long or a multiple of the reference's time, and all cases a minute.
CASE_SECONDS, SLOWDOWN, ALL_CASES_SECONDS = 4, 4, 60
FIRST_BATCH, MAX_BATCH = 4, 128
Expected = list[tuple[str, float]]  # the hash of the reference's answer to each case, and its time

_cores = threading.Semaphore(available_cores())  # more checks at once would only need more sandboxes
_pool = SandboxPool(max_idle=8 * available_cores())
atexit.register(_pool.close)


@dataclass(frozen=True)
class CheckResult:
    failure: str | None
    seconds: float  # the candidate's CPU time
    expected: Expected = field(default_factory=list)


@dataclass(frozen=True)
class FunctionChecks:
    sandbox: Sandbox
    spec: Spec
    checks: Tree
    name: str  # the name of the function

    def run(self, files: Tree, seconds: int, author: Hashable = None) -> CheckResult:
        """If there is no author, the files get a sandbox that is never used for anything else."""
        with _cores, as_sandbox_error(), self._acquire("candidate", author) as candidate:
            tag, body = self._start(candidate, "candidate", files, seconds)
            failure = self._check(candidate, seconds) if tag == RETURNED else _failure(tag, body)
            return CheckResult(failure, candidate.call("cpu_seconds")[0])

    def rehearse(self) -> CheckResult:
        """Runs the checks on the task's own reference."""
        with _cores, as_sandbox_error(), self._acquire("checks", "task") as checks:
            role = "expected" if CASES in self.checks else "reference"
            tag, body = self._start(checks, role, self.checks, CHECKS_SECONDS)
            failure, expected = None if tag in (PASSED, RETURNED) else _failure(tag, body), []
            if role == "expected" and not failure and not (expected := json.loads(body)):
                failure = f"{CASES} is empty"
            return CheckResult(failure, checks.call("cpu_seconds")[0], expected)

    def compare(self, files: Tree, expected: Expected, author: Hashable = None) -> str | None:
        """Runs the function on each of the task's cases, and describes its first wrong answer."""
        seconds = max(ALL_CASES_SECONDS, round(SLOWDOWN * sum(time for _, time in expected)))
        cases = self.checks[CASES].data.splitlines()
        wait = seconds * WALL_SECONDS_PER_CPU_SECOND
        checks = None
        with (
            _cores,
            as_sandbox_error(),
            self._acquire("candidate", author) as candidate,
            ExitStack() as stack,
        ):
            tag, body = self._start(candidate, "answers", files, seconds)
            for batch in _batches(len(cases)):
                limits = json.dumps([max(CASE_SECONDS, SLOWDOWN * expected[n][1]) for n in batch]).encode()
                if tag == RETURNED:
                    tag, body = candidate.ask(RUN, b"\n".join([limits, *(cases[n] for n in batch)]), wait)
                if tag != RETURNED or len(hashes := body.split()) != len(batch):
                    return _failure(tag, body)
                for place in (
                    place for place, n in enumerate(batch) if hashes[place] != expected[n][0].encode()
                ):
                    if checks is None:
                        checks = stack.enter_context(self._acquire("checks", "task"))
                        own = {path: file for path, file in self.checks.items() if path != CASES}
                        self._start(checks, "comparison", own, CHECKS_SECONDS + seconds)
                    tag, body = candidate.ask(SEND, b"%d" % place, wait)
                    verdict = (
                        checks.ask(CALL, cases[batch[place]] + b"\n" + body, wait)
                        if tag == RETURNED
                        else None
                    )
                    if verdict is None or verdict[0] != PASSED:
                        return _failure(*(verdict or (tag, body)))
        return None

    def _check(self, candidate: GuestConnection, seconds: int) -> str | None:
        with self._acquire("checks", "task") as checks:
            tag, body = self._start(checks, "checks", self.checks, CHECKS_SECONDS)
            while tag == CALL:
                tag, body = candidate.ask(tag, body, seconds * WALL_SECONDS_PER_CPU_SECOND)
                if tag not in (RETURNED, RAISED):
                    return _failure(tag, body)
                tag, body = checks.ask(tag, body, CHECKS_SECONDS * WALL_SECONDS_PER_CPU_SECOND)
            return None if tag == PASSED else _failure(tag, body)

    def _acquire(self, side: str, author: Hashable) -> AbstractContextManager[GuestConnection]:
        key = None if author is None else (self.sandbox, repr(self.spec), side, author)
        spec = replace(self.spec, shared={**self.spec.shared, **GUEST_CODE})
        return _pool.acquire(key, lambda: start_guest(self.sandbox, GUEST, spec, {}))

    def _start(self, guest: GuestConnection, role: str, files: Tree, seconds: int) -> Message:
        request = method_call("start", pack(files), role=role, name=self.name, seconds=seconds)
        return guest.ask(*request, seconds * WALL_SECONDS_PER_CPU_SECOND)


def _batches(count: int) -> Iterator[range]:
    """Splits the cases. The first batches are small, as most wrong functions fail early."""
    start, size = 0, FIRST_BATCH
    while start < count:
        yield range(start, min(start + size, count))
        start, size = start + size, min(4 * size, MAX_BATCH)


def _failure(tag: bytes, body: bytes) -> str:
    return body[:1000].decode(errors="replace") if tag == FAILED else "it sent something that is no answer"
