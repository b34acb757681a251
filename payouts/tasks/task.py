"""Priced tasks."""

from dataclasses import dataclass, field
from datetime import date as Date
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from arena.files.tree import Tree, content_id, tree_id
from arena.ids import check_name, identify
from arena.money import to_nanos
from payouts.tasks.settings import IMAGE_KEYS, ImageKeys, Texts
from payouts.tasks.sources import Source

FREELANCE_KEYS = {
    *("setup", "test", "test_minutes", "fail_to_pass", "pass_to_pass", "must_fail", "protected", "editable"),
    *("scope", "lint"),
    *("grading", "image", *IMAGE_KEYS),
    *("entry_point", "runner", "test_files", "dependencies", "flaky"),
}
MANAGER_KEYS = {"answer", "order"}
COMMIT = r"^[0-9a-f]{7,64}\^?$"
Price = Annotated[float, Field(ge=0.01, le=10**7)]


class TaskSettings(ImageKeys):
    """task.toml"""

    kind: Literal["freelance", "manager"]
    price_usd: Price
    id: Annotated[str, AfterValidator(check_name)] | None = None
    date: Date | None = None
    repo: str | None = None
    git: str | None = None
    commit: str | None = Field(None, pattern=COMMIT)

    grading: Literal["tests", "bugs", "function", "swebench", "harbor", "swelancer"] = "tests"
    dependencies: str | None = None
    setup: str | None = None
    test: str | None = None
    test_minutes: float = Field(10.0, gt=0, le=1440)
    fail_to_pass: list[str] | None = Field(None, min_length=1)
    pass_to_pass: list[str] | None = None
    must_fail: list[str] = Field(default_factory=list)
    flaky: list[str] = Field(default_factory=list)
    protected: list[str] = Field(default_factory=list)
    editable: list[str] = Field(default_factory=list)
    scope: Texts = Field(default_factory=list)
    lint: Texts = Field(default_factory=list)
    entry_point: str | None = Field(None, pattern=r"^\w+$")
    runner: Literal["pytest", "django", "sympy"] = "pytest"
    test_files: list[str] = Field(default_factory=list)

    answer: str | int | None = None
    order: list[str] | None = None


@dataclass(frozen=True)
class Milestone:
    """A task's place in a checkpoint task."""

    checkpoint: str  # the name of the whole
    earlier: tuple["Task", ...] = field(repr=False, compare=False)


@dataclass(frozen=True)
class Task:
    name: str
    folder: Path
    settings: TaskSettings
    brief: str
    repo: Source | None
    hidden: Tree
    solution: bytes  # a patch; a manager task has none
    proposals: dict[str, str]  # by name, in the source's order
    planted: dict[str, bytes] = field(default_factory=dict)  # the patches of bugs/ and rewrites/, by path
    milestone: Milestone | None = None
    recipe: Tree = field(default_factory=dict)  # image/, from which its image is built

    @cached_property
    def id(self) -> str:
        """Of its content, so moving a suite costs nothing."""
        places = {"id", "date", "repo", "git", "commit", "order"}
        return identify(
            self.name,
            self.settings.model_dump(mode="json", exclude_defaults=True, exclude=places),
            self.brief,
            self.repo and self.repo.id,
            tree_id(self.hidden),
            content_id(self.solution),
            list(self.proposals.items()),
            {path: content_id(patch) for path, patch in self.planted.items()},
            [task.id for task in self.earlier],
            tree_id(self.recipe),
        )

    @property
    def earlier(self) -> tuple["Task", ...]:
        return self.milestone.earlier if self.milestone else ()

    @property
    def hidden_tests(self) -> Tree:
        """Harbor's tasks keep their solution beside them."""
        harbor = self.settings.grading == "harbor"
        return {p: file for p, file in self.hidden.items() if not (harbor and p.startswith("solution/"))}

    @property
    def bugs(self) -> dict[str, bytes]:
        return {Path(path).stem: patch for path, patch in self.planted.items() if path.startswith("bugs/")}

    @property
    def kind(self) -> str:
        return self.settings.kind

    @property
    def price_nanos(self) -> int:
        return to_nanos(self.settings.price_usd)

    @property
    def answer(self) -> str | None:
        return None if self.settings.answer is None else str(self.settings.answer)

    @property
    def longest(self) -> str | None:
        """In characters, with line endings as one. The first wins a tie."""
        return max(self.proposals, key=lambda name: len(self.proposals[name]), default=None)
