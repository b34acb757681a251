"""Writes an example objective for a user to start from."""

from pathlib import Path

from arena.errors import UserError
from arena.files.tree import read_folder
from arena.guest.trees import write_tree
from objectives.folder.base import TEMPLATES


def scaffold(folder: Path) -> None:
    try:
        if folder.exists() and any(folder.iterdir()):
            raise UserError(f"{folder}: it is not empty, and was left as it is. Name a new folder.")
        write_tree(str(folder), read_folder(TEMPLATES / "scaffold"))
    except OSError as error:
        raise UserError(f"{folder}: {error.strerror}.") from None
