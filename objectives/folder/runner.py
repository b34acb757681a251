"""Runs timed commands on a codebase, in a sandbox that is used for nothing else."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from arena.files.tree import Tree
from arena.guest.connection import GuestLost
from arena.sandbox.backends.task_image import in_image
from arena.sandbox.interface import Sandbox, Spec, share_code
from arena.sandbox.pool import SandboxPool, start_guest
from objectives.folder.contents import Manifest

GUEST = "objectives.kit.runner"
OVERLOAD = 50  # on a busy machine, a run may take this many times longer than its CPU limit


@dataclass(frozen=True)
class RunOutput:
    output: bytes = b""
    cpu_seconds: float = 0
    fault: str | None = None
    errors: str = ""  # the end of standard error


class CommandRunner:
    """Every run finds the files as they were given. A run that changes one is followed by a new sandbox."""

    def __init__(self, sandbox: Sandbox, files: Tree, settings: Manifest) -> None:
        sandbox = in_image(settings.image) if settings.image else sandbox
        spec = Spec(memory_mb=settings.memory_mb, shared=share_code("objectives/kit"))
        self._start = partial(start_guest, sandbox, GUEST, spec, files)
        self._seconds, self._pool = settings.seconds, SandboxPool(max_idle=1)

    def run(self, command: str, stdin: bytes = b"") -> RunOutput:
        timeout = self._seconds * OVERLOAD
        for _ in range(2):  # one lost sandbox may not be the code's fault
            with suppress(GuestLost), self._pool.acquire(GUEST, self._start) as guest:
                fields, output = guest.call("run", stdin, timeout, command=command, seconds=self._seconds)
                return RunOutput(output, **fields)
        return RunOutput(fault="brought its sandbox down")

    def close(self) -> None:
        self._pool.close()
