"""A sandbox to run commands in. Files go in and out only as data, through a pipe."""

import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Literal, Self

from arena.errors import SandboxError
from arena.files.leftovers import leftovers_in, without_leftovers
from arena.files.tree import HashedTree, changed_paths
from arena.guest.changes import TICK_NANOSECONDS
from arena.guest.connection import MAX_SILENCE_SECONDS
from arena.guest.leftovers import Leftovers
from arena.guest.trees import DELETED, IGNORED, KEPT, File, Tree, Unsaveable, pack, unpack
from arena.processes import free_core
from arena.sandbox.interface import WORKSPACE, Sandbox, Spec, as_sandbox_error
from arena.sandbox.layers import unpacked

MAX_OUTPUT = 10_000
MAX_GROWTH_MB = 16  # how much larger than its base a snapshot may be
PATIENCE = 20  # on a busy machine, a command that decides a result may take this multiple of its time


@dataclass(frozen=True)
class Result:
    output: str  # standard output and error together, with the middle left out when it is too long
    exit_code: int
    killed_for: Literal["time", "memory"] | None = None
    seconds: float = 0
    cpu_seconds: float = 0


class Shell:
    program = "arena.guest.shell"

    def __init__(self, sandbox: Sandbox, spec: Spec | None = None) -> None:
        self._spec = spec = spec or Spec()
        self._given: Tree | None = None
        self._started = time.time_ns() - TICK_NANOSECONDS
        self._connection = (spec.sandbox or sandbox).start(self.program, spec)

    @classmethod
    @contextmanager
    def with_files(cls, sandbox: Sandbox, spec: Spec, trees: Mapping[str, Tree]) -> Iterator[Self]:
        """Opens a shell in which each tree lies in its own writable folder, such as /workspace."""
        folders = (*spec.folders, *(folder for folder in trees if folder != WORKSPACE))
        with ExitStack() as stack:
            layers, places = {f: tree for f, tree in spec.layers.items() if trees.get(f)}, {}
            with suppress(OSError):  # then the files are copied
                if layers and has_layers(spec.sandbox or sandbox):
                    places = {
                        folder: stack.enter_context(unpacked(tree, spec.git_index and folder == WORKSPACE))
                        for folder, tree in layers.items()
                    }
            stack.enter_context(shell := cls(sandbox, replace(spec, folders=folders, unpacked=places)))
            for folder, tree in trees.items():
                layer = layers[folder] if folder in places else {}
                shell.put(
                    {path: tree.get(path, DELETED) for path in changed_paths(layer, tree)} if layer else tree,
                    folder,
                )
            shell._given = trees.get(WORKSPACE)
            yield shell

    def put(self, tree: Tree, folder: str = WORKSPACE) -> None:
        error, _ = self._call("put", pack(tree), folder=folder)
        if error:
            raise SandboxError(f"The files did not fit in the sandbox: {error}")

    def get(self, max_bytes: int, folder: str = WORKSPACE, ignored: Iterable[str] = IGNORED) -> Tree:
        """Ends every process, then reads a folder. Raises Unsaveable."""
        return self._get(self._listing(folder, max_bytes, ignored, old_sizes={}, leftovers=None))

    def get_work(self, base: Tree, leftovers: Leftovers | None = None) -> Tree:
        """Reads the workspace, which may have grown a little beyond `base`. Raises Unsaveable."""
        made_by_setup = leftovers_in(base, leftovers) if leftovers else set()
        files = self._get(self._work_listing(base, leftovers, made_by_setup))
        return without_leftovers(files, base, leftovers) if leftovers and made_by_setup else files

    def watch_work(self, base: Tree, leftovers: Leftovers | None = None) -> None:
        """Starts to follow the files that `get_work` would read."""
        made_by_setup = leftovers_in(base, leftovers) if leftovers else set()
        self._call("watch", **self._work_listing(base, leftovers, made_by_setup))

    def changes(self) -> Tree | None:
        """Returns what may have changed since the last call, and ends no process. Raises Unsaveable.

        It returns None if background jobs kept it from reading the workspace.
        """
        error, files = self._call("changes")
        if error:
            raise Unsaveable(error)
        return unpack(files) if files else None

    def _work_listing(self, base: Tree, leftovers: Leftovers | None, unsaved: set[str]) -> dict[str, Any]:
        sizes = {path: len(file.data) for path, file in base.items() if path not in unsaved}
        max_bytes = sum(sizes.values()) + MAX_GROWTH_MB * 2**20
        rules = leftovers and (leftovers.rules, [*leftovers.tracked])
        return self._listing(
            WORKSPACE, max_bytes, IGNORED, old_sizes=sizes, leftovers=rules, is_given=base == self._given
        )

    def _listing(self, folder: str, max_bytes: int, ignored: Iterable[str], **more: object) -> dict[str, Any]:
        more |= {"layer_time": self._started if folder in self._spec.unpacked else 0}
        return {"folder": folder, "max_bytes": max_bytes, "ignored": [*ignored, *self._spec.left_out], **more}

    def _get(self, listing: Mapping[str, Any]) -> Tree:
        error, files = self._call("get", **listing)
        if error:
            raise Unsaveable(error)
        layer: Tree = self._spec.layers.get(listing["folder"]) or {}
        return {
            path: layer.get(path, File(b"")) if file == KEPT else file for path, file in unpack(files).items()
        }

    def run(self, command: str, seconds: float, stdin: bytes = b"", max_output: int = MAX_OUTPUT) -> Result:
        """Runs a bash command in the workspace. Exceeding a limit ends every process in the sandbox."""
        return self._run(command, seconds, stdin, max_output, patience=1)

    def run_fairly(
        self, command: str, seconds: float, max_output: int = MAX_OUTPUT, stdin: bytes = b""
    ) -> Result:
        """Runs a command that decides a result. A busy machine does not make it run out of time.

        It waits for a free core first, and the time that it then spends waiting for one does not count.
        """
        with free_core:
            return self._run(command, seconds, stdin, max_output, PATIENCE)

    def _run(self, command: str, seconds: float, stdin: bytes, max_bytes: int, patience: int) -> Result:
        fields = {"command": command, "seconds": seconds, "max_bytes": max_bytes, "patience": patience}
        answer, output = self._call("run", stdin, seconds * patience, **fields)
        return Result(output.decode(errors="replace"), **answer)

    def _call(
        self, method: str, payload: bytes = b"", timeout: float = 0, **fields: Any
    ) -> tuple[Any, bytes]:
        with as_sandbox_error():
            return self._connection.call(method, payload, timeout, **fields)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.close()


@cache
def has_layers(sandbox: Sandbox) -> bool:
    """Says whether the kernel lets this back end's sandboxes change a layer as if it were their own."""
    if sandbox.installation.image:
        return False
    layer = HashedTree({"a/b": File(b"layer"), "c": File(b"")})
    changes = "grep layer a/b && chmod +x a/b && rm -r a && mkdir a && ! test -e a/b && mv c a"
    with (
        suppress(SandboxError),
        unpacked(layer) as place,
        Shell(sandbox, Spec(unpacked={WORKSPACE: place})) as shell,
    ):
        return shell.run(changes, MAX_SILENCE_SECONDS).exit_code == 0
    return False


def probe(sandbox: Sandbox, command: str = "true") -> str:
    """Runs a command in a new sandbox, and returns its output. Raises SandboxError if either one fails."""
    with Shell(sandbox) as shell:
        result = shell.run(command, seconds=MAX_SILENCE_SECONDS)
    if result.exit_code:
        raise SandboxError(result.output.strip())
    return result.output


@dataclass(frozen=True)
class Request:
    path: str
    headers: Mapping[str, str]  # the names are in lower case
    abandoned: bool  # its sender has already disconnected
    body: bytes


@dataclass(frozen=True)
class Exit:
    code: int | None  # None if it was killed for using too much memory


@dataclass(frozen=True)
class Delivery:
    heard: bool  # whether the sender was still listening
    seconds: float  # since the request arrived


class RelayShell(Shell):
    """Runs one long job, and answers the HTTP requests that the job makes to a port inside the sandbox."""

    program = "arena.guest.relay"

    def address(self) -> str:
        """Returns the URL to which the job can send requests."""
        return f"http://127.0.0.1:{self._call('port')[0]}"

    def launch(self, command: str) -> None:
        self._call("launch", command=command, max_bytes=MAX_OUTPUT)

    def next_event(self, seconds: float) -> Request | Exit | None:
        """Waits for a request or for the job's exit. The same request is returned until it is answered."""
        fields, body = self._call("next_event", timeout=seconds, seconds=seconds)
        if "request" in fields:
            return Request(**fields["request"], body=body)
        return Exit(fields["exit_code"]) if fields else None

    def answer(self, status: int, content_type: str, body: bytes) -> Delivery:
        return Delivery(**self._call("answer", body, status=status, content_type=content_type)[0])

    def finish(self) -> str:
        """Ends every process, and returns what the job printed."""
        return self._call("finish")[1].decode(errors="replace")
