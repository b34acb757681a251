"""Defines the keys of each kind of task, and reads the task's files.

A key with a default is part of a task's id only if it is set to something else, so never change a default.
"""

import re
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Annotated, ClassVar, Literal

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, field_validator

from arena.errors import UserError, suggest
from arena.files.toml import Settings, TomlFile, read_text
from arena.files.tree import HashedTree, Tree, overlay, read_folder
from arena.ids import natural_key
from arena.sandbox.backends.images import check_image_name
from arena.templates import render
from payouts.tasks.folder import MAX_TEXT_BYTES, numbered_folders, read_brief, read_hidden, read_patch
from payouts.tasks.sources import Folder, Source
from payouts.tasks.task import PROMPTS, Milestone, PriceUsd, Task, TaskSettings

MAX_PROPOSALS, MAX_BUGS, MAX_MILESTONES = 26, 50, 50
IMAGE_MB = 4096  # the default caps on memory and disk in a task's image
IMAGE_KEYS = {"workdir", "env", "leave_out", "memory_mb", "disk_mb", "test_image", "artifacts"}
EMPTY = Folder(HashedTree({}))
ImageName = Annotated[str, AfterValidator(check_image_name)]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Texts = Annotated[list[Text], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)]


class ManagerSettings(TaskSettings):
    answer: str | int | None = None
    order: list[str] | None = None

    def read_tasks(self, file: TomlFile, repo: Source | None) -> list[Task]:
        [task] = super().read_tasks(file, repo)
        folder = task.folder / "proposals"
        paths = {path.stem: path for path in folder.glob("[!.]*.md")}
        if not 2 <= len(paths) <= MAX_PROPOSALS:
            raise UserError(f"{folder}: a manager task needs 2 to {MAX_PROPOSALS} proposals, as .md files.")
        order, answer = self.order or sorted(paths, key=natural_key), str(self.answer)
        if sorted(order) != sorted(paths):
            raise file.error(["order"], f"list each proposal once: {', '.join(sorted(paths))}.")
        if answer not in paths:
            problem = "this key is missing." if self.answer is None else f"there is no proposal {answer!r}."
            raise file.error(["answer"], f"{problem} Choose from: {', '.join(order)}.")
        proposals = {name: read_text(paths[name], MAX_TEXT_BYTES) for name in order}
        return [replace(task, proposals=proposals, answer=answer)]


class FreelanceSettings(TaskSettings):
    """Holds the keys of every task whose work is a change to a repository."""

    needs_patch: ClassVar[bool] = True  # whether the solution must be in solution.patch
    may_start_empty: ClassVar[bool] = False

    dependencies: str | None = None
    setup: str | None = None
    test: str | None = None
    test_minutes: float = Field(10.0, gt=0, le=1440)
    protected: list[str] = Field([])
    editable: list[str] = Field([])
    scope: Texts = Field([])
    lint: Texts = Field([])
    image: ImageName | None = None
    workdir: str | None = None
    env: dict[str, str] = Field({})
    leave_out: list[str] = Field(["node_modules"])
    memory_mb: int = Field(IMAGE_MB, ge=256, le=2**20)
    disk_mb: int = Field(IMAGE_MB, ge=16, le=2**20)

    @field_validator("workdir")
    @classmethod
    def _check_workdir(cls, text: str) -> str:
        path = PurePosixPath(text)
        if path.root != "/" or len(path.parts) < 2 or ".." in path.parts or "\0" in text:
            raise ValueError("write the full path of a folder in the image, such as /app.")
        return str(path)

    @field_validator("env")
    @classmethod
    def _check_variables(cls, variables: dict[str, str]) -> dict[str, str]:
        for name, value in variables.items():
            if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) or "\0" in value:
                raise ValueError(f"{name!r:.60} can't be a variable. Use letters, digits and _, and no NUL.")
        return variables

    @property
    def images(self) -> list[str]:
        return [self.image] if self.image else []

    def read_tasks(self, file: TomlFile, repo: Source | None) -> list[Task]:
        [task], recipe = super().read_tasks(file, repo), self._read_recipe(file)
        if repo is None and not (self.image or recipe or self.may_start_empty):
            raise file.error([], "there is no repo/ folder. Add one, or give `repo`, or `git` and `commit`.")
        if self.needs_patch and not (task.folder / "solution.patch").exists():
            raise file.error([], "there is no solution.patch. Add one: it shows which tests count.")
        task = replace(task, repo=repo or (None if self.image or recipe else EMPTY))
        task = replace(task, brief=self.with_rules(task.brief), manifests=self._read_manifests(file))
        return [replace(task, planted=self._read_planted(file), recipe=recipe)]

    def _read_manifests(self, file: TomlFile) -> Tree:
        folder = file.path.parent / "dependencies"
        return read_folder(folder) if self.dependencies and folder.exists() else {}

    def with_rules(self, brief: str) -> str:
        """Adds the scope and the linters to the brief, because an entrant must be told every rule."""
        if not (self.scope or self.lint):
            return brief
        return render(PROMPTS / "rules.md", brief=brief, scope=self.scope, lint=self.lint).strip()

    def _read_planted(self, file: TomlFile) -> dict[str, bytes]:
        if any(file.path.parent.glob("bugs/*.patch")):
            raise file.error([], 'there are patches in bugs/. Add grading = "bugs", or remove them.')
        return {}

    def _read_recipe(self, file: TomlFile) -> Tree:
        """Reads the folder image/, if there is one, and refuses keys that do not go together."""
        folder, given = file.path.parent / "image", self.model_fields_set
        recipe = read_folder(folder) if folder.exists() else {}
        if folder.exists() and "Dockerfile" not in recipe:
            raise file.error([], "image/ has no Dockerfile. Add one, or remove the folder.")
        if recipe and self.image:
            raise file.error(["image"], "there is an image/ folder too. Remove one.")
        if (recipe or self.image) and (keys := given & {"setup", "dependencies"}):
            raise file.error([min(keys)], "a task with an image has no setup. Put those steps in the image.")
        if not (recipe or self.image) and (keys := given & IMAGE_KEYS):
            raise file.error([min(keys)], "this key goes with an image. Add `image`, or remove it.")
        return recipe


class TestsSettings(FreelanceSettings):
    grading: str = "tests"
    fail_to_pass: list[str] | None = Field(None, min_length=1)
    pass_to_pass: list[str] | None = None
    must_fail: list[str] = Field([])
    flaky: list[str] = Field([])


class SweBenchSettings(TestsSettings):
    runner: Literal["pytest", "django", "sympy"] = "pytest"
    test_files: list[str] = Field([])


class FunctionSettings(FreelanceSettings):
    grading: str
    entry_point: str = Field(pattern=r"^\w+$")


class UnittestSettings(FunctionSettings):
    pass


class IoSettings(FreelanceSettings):
    needs_patch, may_start_empty = False, True
    grading: str
    build: str | None = None
    run: Text
    case_seconds: float = Field(10.0, gt=0, le=3600)
    compare: Literal["lines", "json"] = "lines"


class SweLancerSettings(FreelanceSettings):
    needs_patch = False
    grading: str


class HarborSettings(FreelanceSettings):
    needs_patch = False
    grading: str
    test_image: ImageName | None = None
    artifacts: list[str] | None = None  # if given, only these paths reach the tests

    @property
    def images(self) -> list[str]:
        return [*filter(None, (self.image, self.test_image))]


class BugsSettings(FreelanceSettings):
    grading: str

    def _read_planted(self, file: TomlFile) -> dict[str, bytes]:
        folder = file.path.parent
        if (folder / "hidden").exists():
            raise UserError(f"{folder}/hidden: the tests that count are the entrant's. Remove this folder.")
        bugs, rewrites = (sorted(folder.glob(f"{part}/[!._]*")) for part in ("bugs", "rewrites"))
        if not bugs or max(len(bugs), len(rewrites)) > MAX_BUGS:
            raise UserError(f"{folder}: it needs 1 to {MAX_BUGS} patches in bugs/, and no more in rewrites/.")
        if stray := [path for path in (*bugs, *rewrites) if path.suffix != ".patch"]:
            raise UserError(f"{stray[0]}: end its name with .patch, or start it with _ to skip it.")
        return {f"{path.parent.name}/{path.name}": read_patch(path) for path in (*bugs, *rewrites)}


class MilestoneSettings(TestsSettings):
    """Holds the keys of a checkpoint task, with the price of one of its milestones."""


class HarborMilestoneSettings(HarborSettings):
    pass


class MilestoneFile(Settings):
    price_usd: PriceUsd


class Checkpoints(FreelanceSettings):
    """A checkpoint task is read as one freelance task for each milestone. Its keys hold for all of them."""

    milestone_type: ClassVar[type[FreelanceSettings]]
    refused: ClassVar[set[str]] = {"price_usd"}
    keeps_hidden: ClassVar[bool] = True  # whether a milestone also has the earlier ones' hidden files
    price_usd: float = 0

    def read_tasks(self, file: TomlFile, repo: Source | None) -> list[Task]:
        """Reads the milestones. Each gets the briefs and hidden tests so far, and none of the later ones."""
        folder, recipe = file.path.parent, self._read_recipe(file)
        if keys := self.model_fields_set & self.refused:
            hint = "Give each milestone its own." if min(keys) == "price_usd" else "Remove it."
            raise file.error([min(keys)], f"a checkpoint task has no such key. {hint}")
        if (folder / "solution.patch").exists():
            raise UserError(f"{folder}/solution.patch: each milestone has its own solution. Move it there.")
        name, shared = self.id or folder.name, self.model_dump(exclude_unset=True, exclude={"id"})
        briefs = [read_brief(folder)] if (folder / "brief.md").exists() else []
        hidden = common = read_hidden(folder)
        tasks = list[Task]()
        for number, path in enumerate(numbered_folders(folder / "milestones", MAX_MILESTONES), start=1):
            price = TomlFile.read(path / "task.toml").parse(MilestoneFile).price_usd
            briefs.append(f"# Milestone {number}\n\n{read_brief(path)}")
            hidden = overlay(hidden if self.keeps_hidden else common, read_hidden(path))
            settings = self.milestone_type.model_validate({**shared, "kind": "freelance", "price_usd": price})
            task = Task(
                name=f"{name}/{path.name}",
                folder=path,
                settings=settings,
                brief=self.with_rules("\n\n".join(briefs)),
                repo=repo or (None if self.image or recipe else EMPTY),
                hidden=hidden,
                solution=read_patch(path / "solution.patch") if self.needs_patch else b"",
                recipe=recipe,
                manifests=self._read_manifests(file),
                milestone=Milestone(name, tuple(tasks)),
            )
            tasks.append(task)
        return tasks


class CheckpointSettings(Checkpoints, TestsSettings):
    milestone_type, refused = MilestoneSettings, {"price_usd", "grading", "fail_to_pass", "pass_to_pass"}


class HarborCheckpointSettings(Checkpoints, HarborSettings):
    milestone_type, keeps_hidden, needs_patch = HarborMilestoneSettings, False, False


KINDS: dict[str, type[TaskSettings]] = {
    "freelance": TestsSettings,  # unless it has a `grading`
    "manager": ManagerSettings,
    "checkpoint": CheckpointSettings,
}
GRADINGS: dict[str, type[TaskSettings]] = {
    "tests": TestsSettings,
    "bugs": BugsSettings,
    "function": FunctionSettings,
    "unittest": UnittestSettings,
    "io": IoSettings,
    "swebench": SweBenchSettings,
    "harbor": HarborSettings,
    "swelancer": SweLancerSettings,
}


class KindKeys(Settings, extra="allow"):
    """Holds the keys that decide which settings class a task.toml has."""

    kind: str
    grading: str = "tests"


def read_settings(file: TomlFile) -> TaskSettings:
    given = file.parse(KindKeys)
    for key, name, known in (("kind", given.kind, KINDS), ("grading", given.grading, GRADINGS)):
        if name not in known:
            raise file.error([key], f"there is no {key} {name!r}. {suggest(name, known)}")
    model = GRADINGS[given.grading] if given.kind == "freelance" else KINDS[given.kind]
    model = HarborCheckpointSettings if (given.kind, given.grading) == ("checkpoint", "harbor") else model
    for key in sorted(given.model_fields_set - model.model_fields.keys()):
        owners = [f'"{name}"' for name, other in GRADINGS.items() if key in other.model_fields]
        if owners and given.kind == "freelance":
            raise file.error([key], f"this key goes with grading = {' or '.join(owners)}. Remove it.")
        if owners or any(key in other.model_fields for other in KINDS.values()):
            raise file.error([key], f"a {given.kind} task has no such key. Remove it.")
    return file.parse(model)
