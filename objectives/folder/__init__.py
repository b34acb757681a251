"""Objectives that are folders. A folder holds a repository, and a judge.py or an outside referee."""

from pathlib import Path

from objectives.folder.contents import read_contents
from objectives.folder.judged import JudgedObjective
from objectives.folder.refereed import RefereedObjective


def load(path: str | Path) -> JudgedObjective | RefereedObjective:
    contents = read_contents(Path(path))
    return RefereedObjective(contents) if contents.settings.referee else JudgedObjective(contents)
