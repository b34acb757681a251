"""Defines what a grader must provide. Each kind of task has one, and no other code asks for the kind."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Protocol, TypeVar

from pydantic import BaseModel

from arena.agents.assignment import Assignment
from arena.files.rows import Record
from arena.files.tree import Tree
from arena.run.attempt import Attempt
from arena.sandbox.interface import Sandbox
from arena.store.database import Store
from arena.testrun.command import TestCommand
from arena.testrun.report import Report
from payouts.graders.environment import Environment
from payouts.graders.verdict import Verdict
from payouts.tasks.folder import MAX_PATCH_BYTES
from payouts.tasks.settings import FreelanceSettings
from payouts.tasks.task import Task

Prepared = TypeVar("Prepared", bound=BaseModel)


class Ungradable(Exception):
    """The work fails without being graded, as when a patch does not apply. The message is the reason."""


@dataclass(frozen=True)
class Submission:
    """Holds the work to grade, which is files or the name of a chosen proposal."""

    files: Tree = field(default_factory=dict)
    choice: str | None = None
    author: Hashable = None  # if it is given, work by the same author may use the same sandbox
    letters: Mapping[str, str] = field(default_factory=dict)  # by proposal, if the entrant saw letters


class OutsideWork(NamedTuple):
    """Holds work that was made elsewhere, as one row of a `grade` file gives it."""

    field: str  # such as "patch", "choice" or "completion"
    content: str

    @classmethod
    def read(cls, task: Task, row: Record, name: str, types: tuple[type, ...] = (str,)) -> "OutsideWork":
        """Reads one field of a row as text. Null counts as no work. Raises ValueError."""
        if name not in row:
            raise ValueError(f"for {task.name}, the row needs a `{name}`.")
        content = "" if row[name] is None else row[name]
        if type(content) not in types:
            raise ValueError(f"`{name}` must be text or null, not {content!r:.60}.")
        if len(str(content)) > MAX_PATCH_BYTES:
            raise ValueError(f"`{name}` is larger than the limit of {MAX_PATCH_BYTES // 2**20} MiB.")
        return cls(name, str(content))


class Timing(BaseModel, frozen=True):
    """This is the preparation of a grader that only needs to know how long the solution takes."""

    seconds: float = 0


class Soundness(NamedTuple):
    """Holds what `tasks check` learned about a task that works."""

    detail: str
    prepared: Any
    seconds: float  # how long one grading of the solution takes


class Reference(Protocol):
    """Gives a task's code before and after its solution. Findings, audits and judges compare work with it."""

    task: Task
    sandbox: Sandbox
    asks_for_tests: ClassVar[bool]  # whether the work is to write tests, and not to change the code

    @property
    def settings(self) -> FreelanceSettings: ...

    @property
    def environment(self) -> Environment:
        """Returns the environment. Its files are those that the solution applies to."""

    @property
    def origin(self) -> Tree:
        """Returns the files before any work. For a later milestone, they are what the first one was given."""

    @property
    def solved(self) -> Tree:
        """Returns the files as the solution leaves them. Raises BrokenTask."""

    @property
    def command(self) -> TestCommand: ...

    @property
    def hidden_tests(self) -> Tree: ...

    def required_tests(self, prepared: Any) -> list[str]:
        """Names the task's own tests that must turn green, if the grader knows them."""

    def why_unguarded(self, prepared: Any) -> str | None:
        """Says why a pass could have been faked without notice, if it could."""

    def own_tests(self, files: Tree) -> TestCommand | None:
        """Returns the command for a submission's own tests, if it has any that its grading did not run."""

    def run_as_is(self, command: TestCommand, files: Tree, seconds: float = ...) -> Report:
        """Runs tests in the task's environment. Nothing is restored, and no canary is planted."""


class Grader(Protocol[Prepared]):
    """A grader is cheap to make. It starts no sandbox until it is asked for something that needs one."""

    prepared_type: type[Prepared]
    has_reference: ClassVar[bool]  # whether the work is a patch, which a plan must know without a sandbox

    def __init__(self, task: Task, sandbox: Sandbox, store: Store, start: Tree | None = None) -> None:
        """`start` is the entrant's own code, if the task continues its earlier work."""

    @classmethod
    def read_row(cls, task: Task, row: Record) -> OutsideWork:
        """Finds the work in a row of a `grade` file. Raises ValueError."""

    @classmethod
    def shown(cls, task: Task, seed: int, number: int) -> list[str]:
        """Names the proposals in the order in which this attempt sees them, if there are any."""
        return []

    @property
    def backend(self) -> Sandbox:
        """Returns the back end in which the work is graded. That is the task's own image, if it has one."""

    @property
    def reference(self) -> Reference | None:
        return None

    def prepare(self) -> Prepared:
        """Works out what grading needs. It runs once, before any money is spent. Raises BrokenTask."""

    def check(self, repeats: int) -> Soundness:
        """Shows that the task fails untouched and is paid when solved, every time. Raises BrokenTask."""

    def assignment(self, seed: int, number: int) -> Assignment: ...

    def from_attempt(self, attempt: Attempt, seed: int, number: int) -> Submission:
        """Takes the work out of a finished attempt. Raises Ungradable."""

    def from_outside(self, work: OutsideWork, author: str) -> Submission:
        """Turns work that was made elsewhere into a submission. Raises Ungradable."""

    def grade(self, submission: Submission, prepared: Prepared) -> Verdict: ...
