"""A tree maps paths to files. This module reads, hashes and combines trees."""

import hashlib
import io
import tarfile
from pathlib import Path, PurePosixPath

from arena.errors import UserError
from arena.guest.trees import EXECUTABLE, LINK, PLAIN, File, Skip, Tree, Unsaveable, read_tree
from arena.ids import identify

__all__ = ["EXECUTABLE", "LINK", "PLAIN", "File", "Tree", "content_id", "read_folder", "text_file", "tree_id"]

MAX_FOLDER_BYTES = 256 * 2**20


def text_file(text: str) -> File:
    return File(text.encode(errors="replace"))


def content_id(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def tree_id(tree: Tree) -> str:
    return identify({path: (file.mode, content_id(file.data)) for path, file in tree.items()})


def read_folder(folder: Path, skip: Skip | None = None) -> Tree:
    """Reads all the files below a folder. Links are kept as links, and are never followed."""
    if not folder.is_dir():
        raise UserError(f"{folder}: no such folder.")
    try:
        return read_tree(str(folder), MAX_FOLDER_BYTES, skip=skip)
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
    return [str(parent) for parent in PurePosixPath(path).parents[:-1]]


def overlay(tree: Tree, top: Tree) -> Tree:
    """Lays `top` over `tree`. Where one has a file and the other has a folder, `top` wins."""
    folders = {parent for path in top for parent in parents(path)}
    kept = {p: file for p, file in tree.items() if p not in folders and top.keys().isdisjoint(parents(p))}
    return {**kept, **top}
