"""A tree maps paths to files. This module reads, hashes, combines and compares trees."""

import hashlib
import io
import tarfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher, unified_diff
from functools import cached_property
from pathlib import Path
from typing import AnyStr, Literal

from arena.errors import UserError
from arena.guest.trees import EXECUTABLE, LINK, PLAIN, File, Skip, Tree, Unsaveable, list_files, read_files
from arena.ids import identify

__all__ = ["EXECUTABLE", "LINK", "PLAIN", "File", "Tree", "content_id", "read_folder", "text_file", "tree_id"]

Manifest = dict[str, tuple[int, str]]  # each file's mode, and the hash of its content
MAX_FOLDER_BYTES = 256 * 2**20
FILE_BYTES = 4096  # a file costs about as much time and room as this many more bytes
MODES = {PLAIN: "a plain file", EXECUTABLE: "executable", LINK: "a link"}


def text_file(text: str) -> File:
    return File(text.encode(errors="replace"))


def content_id(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


class HashedTree(dict[str, File]):
    """A tree that never changes, and so remembers its hashes. It takes over those that its `base` knows."""

    def __init__(self, files: Tree, base: "HashedTree | None" = None) -> None:
        super().__init__(files)
        self.base = base

    @classmethod
    def of(cls, tree: Tree, base: "HashedTree | None" = None) -> "HashedTree":
        return tree if isinstance(tree, HashedTree) else cls(tree, base)

    @cached_property
    def manifest(self) -> Manifest:
        base: Tree = self.base or {}
        known = self.base.manifest if self.base else {}
        return {
            p: known[p] if file == base.get(p) else (file.mode, content_id(file.data))
            for p, file in self.items()
        }

    @cached_property
    def id(self) -> str:
        return identify(self.manifest)


def tree_id(tree: Tree) -> str:
    return HashedTree.of(tree).id


def tree_size(tree: Tree) -> int:
    """Estimates the bytes that the tree takes up, with an allowance for each file."""
    return sum(len(file.data) + FILE_BYTES for file in tree.values())


def read_folder(folder: Path, skip: Skip | None = None) -> Tree:
    """Reads all the files below a folder. Links are kept as links, and are never followed."""
    if not folder.is_dir():
        raise UserError(f"{folder}: no such folder.")
    try:
        return read_files(list_files(str(folder), MAX_FOLDER_BYTES, skip=skip))
    except Unsaveable as error:
        raise UserError(f"{folder}: {error}.") from None


def subtree(tree: Tree, folder: str) -> Tree:
    prefix = f"{folder}/"
    return {path.removeprefix(prefix): file for path, file in tree.items() if path.startswith(prefix)}


def to_tar(tree: Tree) -> bytes:
    """Packs a tree into a tar archive, without its links."""
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for path, file in tree.items():
            if file.mode != LINK:
                entry = tarfile.TarInfo(path)
                entry.size, entry.mode = len(file.data), file.mode & 0o777
                tar.addfile(entry, io.BytesIO(file.data))
    return archive.getvalue()


def parents(path: str) -> list[str]:
    """Lists the folders above a path, the nearest first."""
    return [path.rsplit("/", up)[0] for up in range(1, path.count("/") + 1)]


def escaping_path(tree: Tree) -> str | None:
    """Finds a path that would not stay inside the folder in which the tree is written."""
    for path in tree:
        if "\0" in path or {"", ".", ".."} & {*path.split("/")} or not tree.keys().isdisjoint(parents(path)):
            return path or "/"
    return None


def overlay(tree: Tree, top: Tree) -> Tree:
    """Lays `top` over `tree`. Where one has a file and the other has a folder, `top` wins."""
    if top.keys() <= tree.keys() or not tree:
        return {**tree, **top}
    folders = {parent for path in top for parent in parents(path)}
    own = {path.rpartition("/")[0] for path in tree}
    covered = {folder for folder in own if not top.keys().isdisjoint((folder, *parents(folder)))}
    kept = {p: file for p, file in tree.items() if p not in folders and p.rpartition("/")[0] not in covered}
    return {**kept, **top}


def changed_paths(before: Mapping[str, object], after: Mapping[str, object]) -> list[str]:
    """Lists the paths that were added, edited or deleted, in order."""
    return sorted([*(before.keys() - after.keys()), *(p for p, now in after.items() if before.get(p) != now)])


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


def text_of(tree: Tree, path: str) -> str:
    """Returns a file's text with Unix line endings, or an empty string if there is no such file."""
    return tree[path].data.decode("utf-8-sig", "replace").replace("\r\n", "\n") if path in tree else ""
