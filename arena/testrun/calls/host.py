"""Running checks in one sandbox against a function in another. The host only carries their messages.

Starting a sandbox costs many times what a check does, so sandboxes are used again, each time by a new
process: only for the same author's code, and only if the last process left no trace.
"""

import atexit
import threading
from collections import defaultdict
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from arena.errors import SandboxError
from arena.files.tree import Tree
from arena.guest.channel import decode, encode
from arena.guest.connection import GuestConnection, GuestLost
from arena.guest.trees import pack
from arena.processes import available_cores
from arena.sandbox.interface import Sandbox, Spec, share_code
from arena.testrun.calls.guest import END, START
from arena.testrun.calls.roles import CALL, FAILED, PASSED, RAISED, RETURNED

GUEST = "arena.testrun.calls.guest"
WALL_SECONDS_PER_CPU_SECOND = 30  # seconds on the clock for each of CPU, after which the machine is at fault
CHECKS_SECONDS = 60  # of CPU, besides the candidate's

_idle = defaultdict[Hashable, list[GuestConnection]](list)
_cores = threading.Semaphore(available_cores())  # more at once would only need more sandboxes


@dataclass(frozen=True)
class CheckResult:
    failure: str | None
    seconds: float  # of the candidate's CPU


@dataclass
class End:
    link: GuestConnection
    limit: int
    used: float = 0.0

    def ask(self, tag: bytes, body: bytes = b"") -> tuple[bytes, bytes]:
        try:
            return self.link.ask(tag, body, self.limit * WALL_SECONDS_PER_CPU_SECOND)
        except GuestLost as error:
            raise SandboxError(f"The sandbox was lost: {error}") from None

    def start(self, role: str, files: Tree, name: str) -> tuple[bytes, bytes]:
        index, payload = pack(files)
        return self.ask(
            START, encode({"role": role, "index": index, "name": name, "seconds": self.limit}, payload)
        )


@dataclass(frozen=True)
class FunctionChecks:
    sandbox: Sandbox
    spec: Spec
    checks: Tree
    name: str  # of the function

    def run(self, files: Tree, seconds: int, author: Hashable = None) -> CheckResult:
        """With no author, the files get a sandbox that is never used for anything else."""
        with _cores, self._end("candidate", author, seconds) as candidate:
            tag, body = candidate.start("candidate", files, self.name)
            failure = self._converse(candidate) if tag == RETURNED else _complaint(tag, body)
        return CheckResult(failure, candidate.used)

    def rehearse(self) -> CheckResult:
        """The checks on the task's own reference."""
        with _cores, self._end("checks", "task", CHECKS_SECONDS) as checks:
            tag, body = checks.start("rehearsal", self.checks, self.name)
        return CheckResult(None if tag == PASSED else _complaint(tag, body), checks.used)

    def _converse(self, candidate: End) -> str | None:
        with self._end("checks", "task", CHECKS_SECONDS) as checks:
            tag, body = checks.start("checks", self.checks, self.name)
            while tag == CALL:
                tag, body = candidate.ask(tag, body)
                if tag not in (RETURNED, RAISED):
                    return _complaint(tag, body)
                tag, body = checks.ask(tag, body)
            return None if tag == PASSED else _complaint(tag, body)

    @contextmanager
    def _end(self, role: str, author: Hashable, seconds: int) -> Iterator[End]:
        idle = _idle[self.sandbox, repr(self.spec), role, author]
        try:
            link = idle.pop()
        except IndexError:
            shared = {**self.spec.shared, **share_code("arena/testrun/calls")}
            link = self.sandbox.start(GUEST, replace(self.spec, shared=shared))
        end, keep = End(link, seconds), False
        try:
            yield end
            report, _ = decode(end.ask(END)[1])
            end.used, keep = report["seconds"], report["clean"] and author is not None
        finally:
            if keep:
                idle.append(link)
            else:
                link.close()


def _complaint(tag: bytes, body: bytes) -> str:
    return body[:1000].decode(errors="replace") if tag == FAILED else "it sent something that is no answer"


@atexit.register
def close_idle() -> None:
    for links in list(_idle.values()):
        while links:
            links.pop().close()
