"""A ladder's fixed opponents."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from arena.errors import UserError
from arena.files.tree import Tree, read_folder, tree_id
from arena.ids import check_name, identify, natural


@dataclass(frozen=True)
class Opponent:
    """A codebase that nobody edits. It is known by its content alone."""

    name: str
    files: Tree = field(repr=False)

    @cached_property
    def definition(self) -> dict[str, str]:
        return {"codebase": tree_id(self.files)}

    @property
    def id(self) -> str:
        return identify(self.definition)


def read_opponents(folder: Path) -> list[Opponent]:
    """The folders inside, by name, with 2 before 10."""
    try:
        rungs = [path for path in folder.iterdir() if path.is_dir() and not path.name.startswith((".", "__"))]
        names = sorted((check_name(rung.name) for rung in rungs), key=natural)
    except OSError as error:
        raise UserError(f"{folder}: {error.strerror}.") from None
    except ValueError as error:
        raise UserError(f"{folder}: rename a folder in it, as {error}") from None
    if not names:
        raise UserError(f"{folder} holds no folder. Put one in it for each opponent: 1-weak/, 2-strong/.")
    opponents: dict[str, Opponent] = {}
    for opponent in (Opponent(name, read_folder(folder / name)) for name in names):
        if (first := opponents.setdefault(opponent.id, opponent)) is not opponent:
            raise UserError(f"{first.name} and {opponent.name} hold the same files. Remove one.")
    return list(opponents.values())
