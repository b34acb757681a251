"""A codebase in a sandbox of its own, as the side that asks it questions sees it."""

from dataclasses import dataclass

from arena.errors import SandboxError
from arena.files.tree import Tree
from arena.guest.channel import decode, encode
from arena.guest.connection import GuestConnection, GuestLost
from arena.guest.trees import pack
from arena.sandbox.backends.task_image import in_image
from arena.sandbox.interface import Sandbox, Spec, share_code
from objectives.folder.contents import Manifest
from objectives.kit import runner as guest

OVERLOAD = 50  # how many times longer than its CPU time a run may take, on a crowded machine


@dataclass(frozen=True)
class RunOutput:
    output: bytes = b""
    cpu_seconds: float = 0
    fault: str | None = None
    errors: str = ""  # the end of standard error

    @property
    def explained(self) -> str:
        return f"{self.fault}\n{self.errors}".strip()


class Runner:
    """Every run finds the files as they were given. The sandbox is kept for as long as none is changed."""

    def __init__(self, sandbox: Sandbox, files: Tree, settings: Manifest) -> None:
        self._sandbox = in_image(settings.image) if settings.image else sandbox
        self._files, self._settings = files, settings
        self._link: GuestConnection | None = None

    def run(self, command: str, stdin: bytes = b"") -> RunOutput:
        request = encode({"command": command, "seconds": self._settings.seconds}, stdin)
        for _ in range(2):  # one lost sandbox need not be the code's doing
            self._link = self._link or self._start()
            try:
                tag, body = self._link.ask(b"r", request, self._settings.seconds * OVERLOAD)
            except GuestLost:
                self._link = None
                continue
            if tag != b"+":
                self.close()
            fields, output = decode(body)
            return RunOutput(output, **fields)
        return RunOutput(fault="brought its sandbox down")

    def _start(self) -> GuestConnection:
        spec = Spec(memory_mb=self._settings.memory_mb, shared=share_code("objectives/kit"))
        link = self._sandbox.start(guest.__name__, spec)
        try:
            link.ask(b"p", encode(*pack(self._files)))
        except GuestLost as error:
            raise SandboxError(f"A sandbox was lost while it took its files: {error}") from None
        return link

    def close(self) -> None:
        if self._link:
            self._link.close()
            self._link = None
