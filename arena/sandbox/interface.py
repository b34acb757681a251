"""What a sandbox back end is asked for, and what it must provide."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from arena.sandbox.guest.link import Link

ROOT = Path(__file__).parents[2]
WORKSPACE = "/workspace"
GUEST_PATH = "/opt/prizefight"  # where guest programs are imported from


@dataclass(frozen=True)
class Spec:
    """One sandbox. It starts with empty writable folders, and sees the host's programs and nothing else."""

    memory_mb: int = 2048  # for all its processes together
    disk_mb: int = 1024  # for each writable folder
    processes: int = 256  # threads count
    folders: tuple[str, ...] = ()  # writable, besides /workspace, /tmp and /dev/shm
    shared: Mapping[str, Path] = field(default_factory=dict)  # host paths to show read-only, by inner path
    environment: Mapping[str, str] = field(default_factory=dict)
    network: bool = False


class Sandbox(Protocol):
    """A back end. It is pickled to reach worker processes."""

    @property
    def name(self) -> str: ...

    def start(self, program: str, spec: Spec) -> Link:
        """Starts a guest program, named by its module, in a new sandbox. Raises SandboxError."""


def share_code(*paths: str) -> dict[str, Path]:
    """`Spec.shared` entries that make parts of Prizefight importable by guest programs."""
    return {f"{GUEST_PATH}/{path}": ROOT / path for path in paths}
