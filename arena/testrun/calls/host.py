"""Runs checks in one sandbox against a function in another. The host only carries their messages.

A sandbox is reused, with a new process, only for the same author's code and only if nothing in it changed.
"""

import atexit
import threading
from collections.abc import Hashable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace

from arena.guest.channel import Message, method_call
from arena.guest.connection import GuestConnection
from arena.guest.trees import Tree, pack
from arena.processes import available_cores
from arena.sandbox.interface import Sandbox, Spec, as_sandbox_error, share_code
from arena.sandbox.pool import SandboxPool, start_guest
from arena.testrun.calls.roles import CALL, FAILED, PASSED, RAISED, RETURNED

GUEST, GUEST_CODE = "arena.testrun.calls.guest", share_code("arena/testrun/calls")
WALL_SECONDS_PER_CPU_SECOND = 30  # if a check takes longer than this, the machine is at fault
CHECKS_SECONDS = 60  # the CPU time that the checks may use, apart from the candidate's

_cores = threading.Semaphore(available_cores())  # more checks at once would only need more sandboxes
_pool = SandboxPool(max_idle=8 * available_cores())
atexit.register(_pool.close)


@dataclass(frozen=True)
class CheckResult:
    failure: str | None
    seconds: float  # the candidate's CPU time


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
            tag, body = self._start(checks, "reference", self.checks, CHECKS_SECONDS)
            return CheckResult(None if tag == PASSED else _failure(tag, body), checks.call("cpu_seconds")[0])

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


def _failure(tag: bytes, body: bytes) -> str:
    return body[:1000].decode(errors="replace") if tag == FAILED else "it sent something that is no answer"
