"""Engineering objectives, each a folder just like one of your own."""

from pathlib import Path

from objectives.folder import load
from objectives.folder.base import FolderObjective
from objectives.folder.contents import MANIFEST


def __getattr__(name: str) -> FolderObjective:
    """Reads only the objective that is asked for."""
    if not (Path(__file__).with_name(name) / MANIFEST).is_file():
        raise AttributeError(name)
    return load(Path(__file__).with_name(name))
