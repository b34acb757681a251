"""Objectives that are folders. A folder holds a repository, and a judge.py or an outside referee."""

from pathlib import Path

from arena.errors import UserError, file_errors
from arena.files.tree import read_folder
from arena.guest.trees import write_tree
from objectives.folder.base import TEMPLATES
from objectives.folder.contents import read_contents
from objectives.folder.judged import JudgedObjective
from objectives.folder.refereed import RefereedObjective


def load(path: str | Path) -> JudgedObjective | RefereedObjective:
    contents = read_contents(Path(path))
    return RefereedObjective(contents) if contents.settings.referee else JudgedObjective(contents)


def scaffold(folder: Path) -> None:
    with file_errors(folder):
        if folder.exists() and any(folder.iterdir()):
            raise UserError(f"{folder}: it is not empty, and was left as it is. Name a new folder.")
        write_tree(str(folder), read_folder(TEMPLATES / "scaffold"))
