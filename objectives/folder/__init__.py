"""Objectives that are folders: a repository, and a judge.py or an outside referee."""

from pathlib import Path

from objectives.folder.contents import read_contents
from objectives.folder.judged import Judged
from objectives.folder.refereed import Refereed


def load(path: str | Path) -> Judged | Refereed:
    contents = read_contents(Path(path))
    return Refereed(contents) if contents.settings.referee else Judged(contents)
