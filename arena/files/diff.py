"""Finds the differences between two trees of files."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher, unified_diff
from typing import AnyStr, Literal

from arena.files.tree import EXECUTABLE, LINK, PLAIN, File, Tree

MODES = {PLAIN: "a plain file", EXECUTABLE: "executable", LINK: "a link"}


def changed_paths(before: Mapping[str, object], after: Mapping[str, object]) -> list[str]:
    """Lists the paths that were added, edited or deleted, in order."""
    return sorted(path for path in before.keys() | after.keys() if before.get(path) != after.get(path))


def changed_files(before: Tree, after: Tree) -> Tree:
    """Returns the files of `after` that were added or edited."""
    return {path: after[path] for path in changed_paths(before, after) if path in after}


def added_lines(old: Sequence[AnyStr], new: Sequence[AnyStr]) -> dict[int, AnyStr]:
    """Returns the lines of `new` that were added or edited, by their number from 1."""
    edits = SequenceMatcher(None, old, new).get_opcodes()
    return {n + 1: new[n] for kind, _, _, start, end in edits if kind != "equal" for n in range(start, end)}


@dataclass(frozen=True)
class FileDiff:
    path: str
    before: File | None
    after: File | None
    lines: list[str]  # the hunks of a unified diff
    skipped: Literal["binary", "large"] | None  # why the lines were not compared

    @property
    def sizes(self) -> tuple[int, int]:
        return len(_data(self.before)), len(_data(self.after))

    @property
    def remarks(self) -> list[str]:
        """Describes what the lines can't show."""
        remarks = ["new"] if self.before is None else ["deleted"] if self.after is None else []
        if self.after and self.after.mode != (self.before.mode if self.before else PLAIN):
            remarks.append(MODES[self.after.mode])
        if self.skipped:
            remarks.append("not compared: {:,} → {:,} bytes".format(*self.sizes))
        return remarks

    def count(self, sign: str) -> int:
        return sum(line.startswith(sign) for line in self.lines)


def diff_trees(before: Tree, after: Tree, max_bytes: int, context: int = 3) -> Iterator[FileDiff]:
    """Compares each changed file line by line, unless it is binary or larger than `max_bytes`."""
    for path in changed_paths(before, after):
        files = before.get(path), after.get(path)
        old, new = map(_data, files)
        if b"\0" in old or b"\0" in new:
            yield FileDiff(path, *files, [], "binary")
        elif max(len(old), len(new)) > max_bytes:
            yield FileDiff(path, *files, [], "large")
        else:
            a, b = ([line.decode(errors="replace") for line in data.splitlines(True)] for data in (old, new))
            hunks = [line.rstrip("\r\n") for line in unified_diff(a, b, n=context)][2:]
            yield FileDiff(path, *files, hunks, None)


def _data(file: File | None) -> bytes:
    return file.data if file else b""
