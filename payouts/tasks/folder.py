"""Reads the files of a task's folder."""

import re
from pathlib import Path

from arena.errors import UserError, file_errors
from arena.files.toml import read_text
from arena.files.tree import Tree, read_folder

MAX_TEXT_BYTES, MAX_PATCH_BYTES = 2**20, 16 * 2**20


def read_brief(folder: Path) -> str:
    if not (brief := read_text(folder / "brief.md", MAX_TEXT_BYTES).strip()):
        raise UserError(f"{folder / 'brief.md'}: the file is empty.")
    return brief


def read_hidden(folder: Path) -> Tree:
    return read_folder(folder / "hidden") if (folder / "hidden").exists() else {}


def read_patch(path: Path) -> bytes:
    with file_errors(path):
        if path.stat().st_size > MAX_PATCH_BYTES:
            raise UserError(f"{path}: the file is larger than the limit of {MAX_PATCH_BYTES // 2**20} MiB.")
        return path.read_bytes()


def numbered_folders(folder: Path, limit: int) -> list[Path]:
    """Lists a checkpoint task's milestones, in the order of the numbers that start their names."""
    paths = [path for path in sorted(folder.glob("[!._]*")) if path.is_dir()]
    if not 1 <= len(paths) <= limit:
        raise UserError(f"{folder}: a checkpoint task needs 1 to {limit} folders in here.")
    numbered: dict[int, Path] = {}
    for path in paths:
        if not (number := re.match(r"\d+", path.name)):
            raise UserError(f"{path}: start the folder's name with its place in the order, as in 1-parser.")
        if (other := numbered.setdefault(int(number[0]), path)) != path:
            raise UserError(f"{path}: {other.name} has the same number. Change one.")
    return [numbered[number] for number in sorted(numbered)]
