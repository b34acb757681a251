"""Checkpoint tasks. Each milestone is read as a freelance task that continues the one before it."""

import re
from pathlib import Path
from typing import Literal

from pydantic import ConfigDict

from arena.errors import UserError
from arena.files.toml import Settings, TomlFile
from arena.files.tree import Tree, tree_id
from arena.testrun.protected import overlay
from payouts.tasks.folder import read_brief, read_hidden, read_patch
from payouts.tasks.settings import with_rules
from payouts.tasks.sources import Folder, Source
from payouts.tasks.task import MANAGER_KEYS, Milestone, Price, Task, TaskSettings

MAX_MILESTONES = 50
# Every hidden test counts from its milestone on, so there is nothing to list.
FOREIGN_KEYS = {*MANAGER_KEYS, "price_usd", "grading", "fail_to_pass", "pass_to_pass"}


class AnyKind(Settings):
    model_config = ConfigDict(extra="ignore")
    kind: Literal["freelance", "manager", "checkpoint"] | None = None


class CheckpointSettings(TaskSettings):
    """The task's own task.toml, whose keys hold for every milestone."""

    kind: Literal["checkpoint"]  # type: ignore[assignment]
    price_usd: float = 0


class MilestoneSettings(Settings):
    """A milestone's task.toml."""

    price_usd: Price


def checkpoint_settings(file: TomlFile) -> CheckpointSettings | None:
    """None for another kind of task."""
    if file.parse(AnyKind).kind != "checkpoint":
        return None
    settings = file.parse(CheckpointSettings)
    if foreign := settings.model_fields_set & FOREIGN_KEYS:
        hint = "Give each milestone its own." if min(foreign) == "price_usd" else "Remove it."
        raise file.error([min(foreign)], f"a checkpoint task has no such key. {hint}")
    return settings


def read_milestones(
    folder: Path, settings: CheckpointSettings, repo: Source | None, recipe: Tree
) -> list[Task]:
    """Each has the briefs and the hidden tests so far, and nothing of a later one."""
    if (stray := folder / "solution.patch").exists():
        raise UserError(f"{stray}: each milestone has its own solution. Move it into one.")
    name, shared = settings.id or folder.name, settings.model_dump(exclude_unset=True, exclude={"id"})
    briefs = [read_brief(folder)] if (folder / "brief.md").exists() else []
    hidden, tasks = read_hidden(folder), list[Task]()
    for number, path in enumerate(_in_order(folder / "milestones"), start=1):
        price = TomlFile.read(path / "task.toml").parse(MilestoneSettings).price_usd
        briefs.append(f"# Milestone {number}\n\n{read_brief(path)}")
        hidden = overlay(hidden, read_hidden(path))
        task = Task(
            name=f"{name}/{path.name}",
            folder=path,
            settings=TaskSettings.model_validate({**shared, "kind": "freelance", "price_usd": price}),
            brief=with_rules("\n\n".join(briefs), settings.scope, settings.lint),
            repo=repo or (None if settings.image or recipe else Folder(tree_id({}), {})),
            hidden=hidden,
            solution=read_patch(path / "solution.patch"),
            proposals={},
            recipe=recipe,
            milestone=Milestone(name, tuple(tasks)),
        )
        tasks.append(task)
    return tasks


def _in_order(folder: Path) -> list[Path]:
    paths = [path for path in sorted(folder.glob("[!._]*")) if path.is_dir()]
    if not 1 <= len(paths) <= MAX_MILESTONES:
        raise UserError(f"{folder}: a checkpoint task needs 1 to {MAX_MILESTONES} folders in here.")
    numbered: dict[int, Path] = {}
    for path in paths:
        if not (number := re.match(r"\d+", path.name)):
            raise UserError(f"{path}: start the folder's name with its place in the order, as in 1-parser.")
        if (other := numbered.setdefault(int(number[0]), path)) != path:
            raise UserError(f"{path}: {other.name} has the same number. Change one.")
    return [numbered[number] for number in sorted(numbered)]
