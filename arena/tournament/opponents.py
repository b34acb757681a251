"""Reads a ladder's opponents from folders or from git branches, with their published ratings."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from arena.errors import UserError, errors_at
from arena.files.git import Blobs, git, read_commit
from arena.files.rows import read_number, read_rows
from arena.files.toml import MAX_BYTES, read_text
from arena.files.tree import HashedTree, Tree, read_folder
from arena.ids import check_name, natural_key
from arena.tournament.sides import Opponent

MAX_RUNGS = 1000


def read_opponents(folder: Path, ratings: dict[str, float] | None) -> list[Opponent]:
    """Returns the rated opponents, the weakest first. With no ratings, it takes each subfolder by name."""
    names = sorted(ratings, key=ratings.__getitem__) if ratings else _subfolders(folder)
    if len(names) > MAX_RUNGS:
        raise UserError(f"there are {len(names):,} opponents, and the limit is {MAX_RUNGS:,}.")
    opponents: dict[str, Opponent] = {}
    for name, files in zip(names, _codebases(folder, names), strict=True):
        opponent = Opponent(name, files, ratings[name] if ratings else None)
        if opponent.id in opponents:
            raise UserError(f"{opponents[opponent.id].name} and {name} hold the same files. Remove one.")
        opponents[opponent.id] = opponent
    return list(opponents.values())


def _subfolders(folder: Path) -> list[str]:
    try:
        rungs = [path for path in folder.iterdir() if path.is_dir() and not path.name.startswith((".", "__"))]
        names = sorted((check_name(rung.name) for rung in rungs), key=natural_key)
    except OSError as error:
        raise UserError(f"{folder}: {error.strerror}.") from None
    except ValueError as error:
        raise UserError(f"{folder}: rename a folder in it, as {error}") from None
    if not names:
        raise UserError(f"{folder} holds no folder. Put one in it for each opponent: 1-weak/, 2-strong/.")
    return names


def _codebases(folder: Path, names: Iterable[str]) -> Iterator[Tree]:
    """Branches have most of their files in common, so those are kept and hashed only once."""
    branches, known, previous = _branches(folder), Blobs(), None
    for name in names:
        if name in branches:
            yield (previous := HashedTree(read_commit(folder, branches[name], known=known), previous))
        elif (folder / name).is_dir():
            yield read_folder(folder / name)
        else:
            raise UserError(f"{folder} has no folder or branch {name!r}. Fetch it, or remove its rating.")


def _branches(folder: Path) -> dict[str, str]:
    """Returns the commit of each branch that is not also a folder. A local one comes before the origin's."""
    if not ((folder / ".git").exists() or (folder / "HEAD").is_file()):
        return {}
    found: dict[str, str] = {}
    for prefix in ("refs/remotes/origin/", "refs/heads/"):
        listed = git(folder, "for-each-ref", "--format=%(refname) %(objectname)", prefix)
        lines = listed.decode(errors="replace").splitlines()
        found |= dict(line.removeprefix(prefix).split(" ") for line in lines)
    return {name: commit for name, commit in found.items() if not (folder / name).is_dir()}


def read_ratings(path: Path) -> dict[str, float]:
    """Reads a CSV file with the columns `name` and `elo`, or one of CodeClash's YAML lists of rungs."""
    is_yaml, ratings = path.suffix.lower() in (".yaml", ".yml"), dict[str, float]()
    rows = _rungs(path) if is_yaml else ((f"{path}:{n}", *row) for n, row in read_rows(path, ["name", "elo"]))
    for place, name, elo in rows:
        with errors_at(place):
            name = check_name(name.strip())
        if ratings.setdefault(name, rating := read_number(place, elo)) != rating:
            raise UserError(f"{place}: {name} has two different ratings. Remove one.")
    if not ratings:
        raise UserError(f"{path}: there are no ratings in it.")
    return ratings


def _rungs(path: Path) -> list[tuple[str, str, str]]:
    import yaml

    try:
        rungs = enumerate(yaml.safe_load(read_text(path, MAX_BYTES)), start=1)
        return [(f"{path}: rung {n}", str(rung["branch_init"]), str(rung["elo"])) for n, rung in rungs]
    except (yaml.YAMLError, TypeError, KeyError, RecursionError):
        raise UserError(
            f"{path}: write a YAML list in which each rung has `branch_init` and `elo`."
        ) from None
