"""The interface that every sandbox back end implements."""

from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from arena.errors import SandboxError
from arena.files.tree import HashedTree
from arena.guest.connection import GuestConnection, GuestLost

ROOT = Path(__file__).parents[2]
WORKSPACE = "/workspace"
GUEST_PATH = "/opt/prizefight"  # where guest programs are imported from


@dataclass(frozen=True)
class Spec:
    """Describes one sandbox. It starts with empty writable folders, and sees only installed programs."""

    memory_mb: int = 2048  # for all its processes together
    disk_mb: int = 1024  # for each writable folder
    processes: int = 256  # threads count as processes
    folders: tuple[str, ...] = ()  # writable folders besides /workspace, /tmp and /dev/shm
    shared: Mapping[str, Path] = field(default_factory=dict)  # host paths to show read-only, by inner path
    links: Mapping[str, str] = field(default_factory=dict)  # links among those paths; containers have none
    # If a folder is to hold much the same as one of these trees, only what differs may have to be copied.
    layers: Mapping[str, HashedTree] = field(default_factory=dict, repr=False)
    git_index: bool = False  # whether the workspace may start with a .git that holds its layer's files
    unpacked: Mapping[str, list[Path]] = field(default_factory=dict)  # the layers, once a shell has opened
    environment: Mapping[str, str] = field(default_factory=dict)
    network: bool = False
    sandbox: "Sandbox | None" = None  # a back end to use in place of the one that the run uses
    left_out: tuple[str, ...] = ()  # names of files and folders that are never read back from it


@dataclass(frozen=True)
class Installation:
    """The programs that a back end's sandboxes have."""

    path: str  # their PATH
    release: str  # the version of Python, such as 3.11
    packages: tuple[str, ...]  # the folders of Python's packages
    image: str | None = None  # the id of the image that they come from, or None if they are the host's


class Sandbox(Hashable, Protocol):
    """A back end. It is pickled to reach worker processes."""

    @property
    def name(self) -> str: ...

    @property
    def installation(self) -> Installation: ...

    def start(self, program: str, spec: Spec) -> GuestConnection:
        """Starts a guest program, named by its module, in a new sandbox. Raises SandboxError."""


@contextmanager
def as_sandbox_error(summary: str = "The sandbox was lost") -> Iterator[None]:
    try:
        yield
    except (GuestLost, OSError) as error:
        raise SandboxError(f"{summary}: {error}") from None


def share_code(*paths: str) -> dict[str, Path]:
    """Returns `Spec.shared` entries that make parts of Prizefight importable by guest programs."""
    return {f"{GUEST_PATH}/{path}": ROOT / path for path in paths}
