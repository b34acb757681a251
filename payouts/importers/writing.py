"""Writes a suite, either completely or not at all."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, TypeVar

import tomlkit
from tomlkit.items import Array

from arena.errors import UserError, file_errors, list_some
from arena.files.tree import File, escaping_path, text_file
from arena.guest.trees import write_tree
from payouts.tasks.suite import Suite, find_suite

T = TypeVar("T")
Value = str | float | bool | date | list[str]


class Draft(NamedTuple):
    id: str
    settings: Mapping[str, Value]  # for task.toml
    files: Mapping[str, str | File]  # a File has bytes and a mode, and may be a link


class Unsupported(Exception):
    """A task can't be imported. The message says what it has or lacks."""


def write_suite(folder: Path, drafts: Iterable[Draft], note: str) -> Suite:
    """Builds the suite in a temporary folder, reads it back as a check, and only then moves it into place."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder}: it exists already, and was left as it is. Name a new folder.")
    with file_errors(folder):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder.parent, prefix=".importing-") as scratch:
            staged = Path(scratch, "suite")
            staged.mkdir()
            write_tree(str(staged), {"suite.toml": text_file(toml({"note": note}))})
            for draft in drafts:
                write_task(staged, draft)
            try:
                suite = find_suite(str(staged))
            except UserError as error:
                problem = str(error).replace(f"{staged}/", "")
                raise UserError(f"Nothing was imported, as a task would be invalid: {problem}") from None
            staged.rename(folder)
    return suite


def draft_each(
    sources: Iterable[T], name: Callable[[T], str], draft: Callable[[T], Draft]
) -> tuple[list[Draft], list[str]]:
    """Returns the drafts, and a remark for each reason with which `draft` raised Unsupported."""
    drafts, skipped = [], defaultdict[str, list[str]](list)
    for source in sources:
        try:
            drafts.append(draft(source))
        except Unsupported as error:
            skipped[str(error)].append(name(source))
    return drafts, [f"Skipped {len(ids)} ({why}): {list_some(ids, 50)}." for why, ids in skipped.items()]


def write_task(suite: Path, draft: Draft) -> Path:
    """Makes a new folder in the suite, named after the id, and writes nothing outside it."""
    task = suite / (re.sub(r"[^\w-]+", "-", draft.id).strip("_-") or "task")
    while task.exists():
        task = task.with_name(f"{task.name}+")
    files = {**draft.files, "task.toml": toml({"id": draft.id, **draft.settings})}
    tree = {path: text_file(file) if isinstance(file, str) else file for path, file in files.items()}
    if outside := escaping_path(tree):
        raise UserError(f"{draft.id}: the path {outside!r:.200} does not stay inside its folder.")
    # The deepest go first, so that none is written through a link, even where a file system ignores case.
    for path in sorted(tree, key=lambda path: -path.count("/")):
        write_tree(str(task), {path: tree[path]})
    return task


def toml(settings: Mapping[str, Value]) -> str:
    document = tomlkit.document()
    for key, value in settings.items():
        is_script = (
            isinstance(value, str)
            and "\n" in value
            and not re.search("'''|[\\x00-\\x09\\x0b-\\x1f\\x7f]|\\A\\n|'\\Z", value)
        )
        item = tomlkit.string(str(value), literal=True, multiline=True) if is_script else tomlkit.item(value)
        if isinstance(item, Array):
            item.multiline(len(item) > 1)
        document.add(tomlkit.key(key.split(".")), item)
    return document.as_string()


def flat_price_note(usd: float) -> str:
    return f"The source has no prices, so each task is priced at ${usd:,.2f}."
