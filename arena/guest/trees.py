"""Reads, writes and packs trees of files."""

import json
import os
from collections.abc import Callable, Container, Iterator, Mapping
from typing import NamedTuple

WORKSPACE = "/workspace"
PLAIN, EXECUTABLE, LINK = 0o100644, 0o100755, 0o120000  # git's modes
IGNORED = frozenset(
    {".git", ".prizefight", ".venv", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"}
)
MAX_FILES, MAX_PATH_BYTES = 100_000, 1000  # a tree within these limits can be written anywhere


class File(NamedTuple):
    data: bytes  # a link's data is its target
    mode: int = PLAIN


Tree = Mapping[str, File]
Skip = Callable[[os.DirEntry[str]], bool]  # says whether to leave a file or a folder out


class Unsaveable(Exception):
    """A folder is too large or can't be read."""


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


def read_tree(
    folder: str,
    max_bytes: int,
    ignored: Container[str] = IGNORED,
    mounts: bool = True,
    skip: Skip | None = None,
) -> Tree:
    tree, size = {}, 0
    try:
        for entry in walk(folder, ignored, mounts, skip):
            path = entry.path[len(os.path.join(folder, "")) :]
            if len(os.fsencode(path)) > MAX_PATH_BYTES:
                raise Unsaveable(f"it holds a path of more than {MAX_PATH_BYTES:,} bytes")
            status = entry.stat(follow_symlinks=False)
            if entry.is_symlink():
                tree[path] = File(os.fsencode(os.readlink(entry)), LINK)
            elif entry.is_file():
                size += status.st_size
                if size > max_bytes:
                    raise Unsaveable(f"it holds more than {max_bytes / 2**20:.0f} MiB")
                with open(entry, "rb") as file:
                    tree[path] = File(file.read(), EXECUTABLE if status.st_mode & 0o100 else PLAIN)
            if len(tree) > MAX_FILES:
                raise Unsaveable(f"it holds more than {MAX_FILES:,} files")
    except OSError as error:
        raise Unsaveable(f"{error.filename!r:.200} can't be read: {error.strerror}") from None
    return tree


def write_tree(folder: str, tree: Tree) -> None:
    for path, (data, mode) in tree.items():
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
