"""What an entrant is given to work on."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from arena.files.tree import Tree
from arena.sandbox.interface import WORKSPACE, Spec
from arena.transcript import Event

MAX_GROWTH_MB = 16  # how much larger than its base a snapshot may be


def max_snapshot_bytes(base: Tree) -> int:
    """Of a snapshot over this base."""
    return sum(len(file.data) for file in base.values()) + MAX_GROWTH_MB * 2**20


@dataclass(frozen=True)
class Script:
    """What a baseline does: one shell command, with its standard input."""

    command: str
    stdin: bytes = b""


@dataclass(frozen=True)
class Assignment:
    brief: str
    files: Tree  # laid out in /workspace
    base: Tree | None = None  # the snapshot is stored as changes over this; `files` by default
    extras: Mapping[str, Tree] = field(default_factory=dict)  # by folder; never part of the snapshot
    spec: Spec = field(default_factory=Spec)
    prepare: str | None = None  # a command of ours, run before the entrant starts
    scripts: Mapping[str, Script] = field(default_factory=dict)  # by baseline; one that is not here idles
    # Whether a workspace and its transcript hold anything to judge. By default, whether any file has changed.
    usable: Callable[[Tree, Sequence[Event]], bool] | None = None

    @property
    def stored_base(self) -> Tree:
        return self.files if self.base is None else self.base

    @property
    def trees(self) -> dict[str, Tree]:
        """Everything that goes into the sandbox, by folder."""
        return {WORKSPACE: self.files, **self.extras}
