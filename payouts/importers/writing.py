"""Writing a suite whole or not at all."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

import tomlkit
from tomlkit.items import Array

from arena.errors import UserError
from arena.files.tree import File, Tree, parents, text_file
from arena.guest.trees import write_tree
from payouts.tasks.suite import Suite, find_suite

Value = str | float | bool | date | list[str]


@dataclass(frozen=True)
class Draft:
    id: str
    settings: Mapping[str, Value]  # for task.toml
    files: Mapping[str, str | File]  # a File has bytes and a mode, and may be a link


def write_suite(folder: Path, drafts: Iterable[Draft], note: str) -> Suite:
    """It is built beside its place, read back as a suite, and only then moved there."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder}: it exists already, and was left as it is. Name a new folder.")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder.parent, prefix=".importing-") as scratch:
            (staged := Path(scratch, "suite")).mkdir()
            write_tree(str(staged), {"suite.toml": text_file(toml({"note": note}))})
            for draft in drafts:
                write_task(staged, draft)
            try:
                suite = find_suite(str(staged))
            except UserError as error:
                problem = str(error).replace(f"{staged}/", "")
                raise UserError(f"Nothing was imported, as a task would be invalid: {problem}") from None
            staged.rename(folder)
    except OSError as error:
        raise UserError(f"{folder}: {error.strerror}.") from None
    return suite


def write_task(suite: Path, draft: Draft) -> Path:
    """Makes a new folder in the suite, named after the id, and writes nothing outside it."""
    task = suite / (re.sub(r"[^\w-]+", "-", draft.id).strip("_-") or "task")
    while task.exists():
        task = task.with_name(f"{task.name}+")
    files = {**draft.files, "task.toml": toml({"id": draft.id, **draft.settings})}
    tree = {path: text_file(file) if isinstance(file, str) else file for path, file in files.items()}
    if path := _stray(tree):
        raise UserError(f"{draft.id}: the path {path!r:.200} does not stay inside the task's folder.")
    # The deepest first, so that none is written through a link, even where a file system ignores case.
    for path in sorted(tree, key=lambda path: -path.count("/")):
        write_tree(str(task), {path: tree[path]})
    return task


def _stray(tree: Tree) -> str | None:
    for path in tree:
        if "\0" in path or {"", ".", ".."} & {*path.split("/")} or not tree.keys().isdisjoint(parents(path)):
            return path or "/"
    return None


def toml(settings: Mapping[str, Value]) -> str:
    document = tomlkit.document()
    for key, value in settings.items():
        item = tomlkit.item(value)
        document.add(
            tomlkit.key(key.split(".")), item.multiline(len(item) > 1) if isinstance(item, Array) else item
        )
    return document.as_string()
