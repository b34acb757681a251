"""Reads, writes and packs trees of files."""

import json
import os
from collections import Counter
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from typing import NamedTuple

WORKSPACE = "/workspace"
PLAIN, EXECUTABLE, LINK = 0o100644, 0o100755, 0o120000  # git's modes
IGNORED = frozenset(
    {".git", ".prizefight", ".venv", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"}
)
MAX_FILES, MAX_PATH_BYTES = 100_000, 1000  # a tree within these limits can be written anywhere
MAX_NAMED = 5  # how many paths a message names


class File(NamedTuple):
    data: bytes  # a link's data is its target
    mode: int = PLAIN


Tree = Mapping[str, File]
DELETED = File(b"", 0)  # in a tree of changes, this stands for a file that is gone
KEPT = File(b"", 1)  # in a tree that leaves a sandbox, this stands for a file that is as in its layer
Skip = Callable[[os.DirEntry[str]], bool]  # says whether to leave a file or a folder out


class Unsaveable(Exception):
    """A folder is too large or can't be read."""


class Vanished(Unsaveable):
    """A file was removed while its folder was being read."""


def walk(
    folder: str, ignored: Container[str] = (), mounts: bool = True, skip: Skip | None = None
) -> Iterator[os.DirEntry[str]]:
    """Yields every entry below a folder, at any depth, without following links."""
    pending, device = [folder], os.stat(folder).st_dev
    while pending:
        for entry in list(os.scandir(pending.pop())):
            if entry.name in ignored or (skip and skip(entry)):
                continue
            if mounts or entry.stat(follow_symlinks=False).st_dev == device:
                yield entry
                if entry.is_dir(follow_symlinks=False):
                    pending.append(entry.path)


def list_files(
    folder: str,
    max_bytes: int,
    ignored: Container[str] = IGNORED,
    mounts: bool = True,
    skip: Skip | None = None,
    old_sizes: Mapping[str, int] = {},
    kept: Sequence[str] = (),
) -> dict[str, os.DirEntry[str]]:
    """Lists the files and links that a tree would hold. Raises Unsaveable, which names the paths to blame.

    `old_sizes` gives the files that were there at the start, so that only what has grown is blamed. Those of
    them that `skip` adds to `kept` are not listed, but count towards the limits.
    """
    entries, sizes = {}, {}
    try:
        for entry in walk(folder, ignored, mounts, skip):
            path = entry.path[len(os.path.join(folder, "")) :]
            if len(os.fsencode(path)) > MAX_PATH_BYTES:
                raise Unsaveable(f"the path {path!r:.200} is longer than {MAX_PATH_BYTES:,} bytes")
            if entry.is_symlink() or entry.is_file():
                entries[path], sizes[path] = (
                    entry,
                    0 if entry.is_symlink() else entry.stat(follow_symlinks=False).st_size,
                )
            if len(entries) + len(kept) > MAX_FILES:
                most = _largest(dict.fromkeys(entries, 1), dict.fromkeys(old_sizes, 1))
                raise Unsaveable(f"it holds more than {MAX_FILES:,} files, mostly in {most}")
    except OSError as error:
        raise _unreadable(error) from None
    if sum(sizes.values()) + sum(map(old_sizes.__getitem__, kept)) > max_bytes:
        most = _largest(sizes, old_sizes)
        raise Unsaveable(f"it holds more than {max_bytes / 2**20:.0f} MiB, mostly in {most}")
    files = (path for path, entry in entries.items() if not entry.is_symlink())
    if locked := [path for path in files if not os.access(entries[path], os.R_OK)]:
        raise Unsaveable(f"{_named(locked)} can't be read")
    return entries


def _largest(sizes: Mapping[str, int], old_sizes: Mapping[str, int]) -> str:
    """Names the files and the new folders that have grown most."""
    old_folders = {path.rsplit("/", up)[0] for path in old_sizes for up in range(1, path.count("/") + 1)}
    growth: Counter[str] = Counter()
    for path, size in sizes.items():
        folders = (path.rsplit("/", up)[0] for up in range(path.count("/"), 0, -1))
        place = next((f"{folder}/" for folder in folders if folder not in old_folders), path)
        growth[place] += size - old_sizes.get(path, 0)
    most = max(growth.values())
    return _named([place for place, size in growth.most_common() if size >= min(most, most / 10)])


def _named(paths: list[str]) -> str:
    more = f" and {len(paths) - MAX_NAMED:,} more" if len(paths) > MAX_NAMED else ""
    return ", ".join(f"{path!r:.200}" for path in paths[:MAX_NAMED]) + more


def _unreadable(error: OSError) -> Unsaveable:
    kind = Vanished if isinstance(error, FileNotFoundError | NotADirectoryError) else Unsaveable
    return kind(f"{os.fspath(error.filename or '')!r:.200} can't be read: {error.strerror}")


def read_files(entries: Mapping[str, os.DirEntry[str]]) -> Tree:
    tree = {}
    try:
        for path, entry in entries.items():
            if entry.is_symlink():
                tree[path] = File(os.fsencode(os.readlink(entry)), LINK)
            else:
                with open(entry, "rb") as file:
                    tree[path] = File(
                        file.read(),
                        EXECUTABLE if entry.stat(follow_symlinks=False).st_mode & 0o100 else PLAIN,
                    )
    except OSError as error:
        raise _unreadable(error) from None
    return tree


def write_tree(folder: str, tree: Tree) -> None:
    """Writes the files. A DELETED one is removed, with the folders that this leaves empty."""
    for path in (path for path, file in tree.items() if file == DELETED):
        os.unlink(os.path.join(folder, path))
        while (path := os.path.dirname(path)) and not os.listdir(os.path.join(folder, path)):
            os.rmdir(os.path.join(folder, path))
    for path, (data, mode) in (item for item in tree.items() if item[1] != DELETED):
        target = os.path.join(folder, path)
        os.makedirs(os.path.dirname(target), exist_ok=True)
        if os.path.lexists(target):
            (os.rmdir if os.path.isdir(target) and not os.path.islink(target) else os.unlink)(target)
        if mode == LINK:
            os.symlink(data, os.fsencode(target))
        else:
            with open(os.open(target, os.O_WRONLY | os.O_CREAT, mode & 0o777), "wb") as file:
                file.write(data)


def pack(tree: Tree) -> bytes:
    """Returns a line of JSON that lists the files, followed by their contents."""
    index = [(path, file.mode, len(file.data)) for path, file in tree.items()]
    return b"".join([json.dumps(index).encode(), b"\n", *(file.data for file in tree.values())])


def unpack(packed: bytes) -> Tree:
    tree, start = {}, packed.index(b"\n") + 1
    for path, mode, size in json.loads(packed[:start]):
        tree[path] = File(packed[start : start + size], mode)
        start += size
    return tree
