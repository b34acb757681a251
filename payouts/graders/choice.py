"""Grades manager tasks. The entrant is paid if it picks the proposal that the real manager picked."""

import random
import re
from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_uppercase
from typing import ClassVar

from arena.agents.assignment import Assignment, Script
from arena.errors import list_some
from arena.files.rows import Record
from arena.files.tree import Tree
from arena.ids import derive_seed
from arena.money import dollars
from arena.run.attempt import Attempt
from arena.sandbox.interface import Sandbox, Spec
from arena.sandbox.layers import layers_for
from arena.store.database import Store
from arena.templates import render_replaceable
from arena.transcript import Event, Reply
from payouts.graders.interface import Grader, OutsideWork, Soundness, Submission, Timing, Ungradable
from payouts.graders.verdict import Verdict
from payouts.tasks.task import PROMPTS, BrokenTask, Task

CHOICE_FILE = "choice.txt"
CHOICE_LINE = re.compile(r"^[^\w\n]*(?:my |final )?choice\W*:(.*)$", re.IGNORECASE | re.MULTILINE)
# This matches a letter that stands alone or before a reason. It does not match "A or B".
LETTER = re.compile(r"(?is)\W*(?:choice\W+)?(?:proposal\W+)?([A-Z])(?:\W*|[*`]*(?:\s*[-–—(:.\n])\W*\w\w.*)")


@dataclass
class ChoiceGrader(Grader[Timing]):
    prepared_type = Timing
    has_reference: ClassVar[bool] = False

    task: Task
    sandbox: Sandbox
    store: Store
    start: Tree | None = None

    @property
    def backend(self) -> Sandbox:
        return self.sandbox

    def prepare(self) -> Timing:
        return Timing()

    def check(self, repeats: int) -> Soundness:
        task = self.task
        if task.repo:
            task.repo.read()
        answer = task.proposals[str(task.answer)].strip()
        copies = [name for name, text in task.proposals.items() if text.strip() == answer]
        if len(copies) > 1:
            raise BrokenTask(task, f"the answer can't be told from its copy: {list_some(copies)}.")
        return Soundness(f"{len(task.proposals)} proposals", Timing(), 0)

    @classmethod
    def shown(cls, task: Task, seed: int, number: int) -> list[str]:
        """Shuffles the proposals, in the same way for every entrant."""
        return _rng(task, seed, number, "order").sample(list(task.proposals), len(task.proposals))

    def assignment(self, seed: int, number: int) -> Assignment:
        task, order = self.task, list(self.task.proposals)
        letters = dict(zip(self.shown(task, seed, number), ascii_uppercase, strict=False))
        picks = {"reference": task.answer, "first": order[0], "last": order[-1], "longest": task.longest}
        picks["random"] = _rng(task, seed, number, "pick").choice(order)
        brief = render_replaceable(
            PROMPTS / "manager.md",
            brief=task.brief,
            price=dollars(task.settings.price_usd),
            proposals={letter: task.proposals[name] for name, letter in letters.items()},
            has_repo=task.repo is not None,
            file=CHOICE_FILE,
        )
        scripts = {who: Script(f"echo {letters[str(name)]} > {CHOICE_FILE}") for who, name in picks.items()}
        extras = {"/repo": task.repo.read()} if task.repo else {}
        return Assignment(
            brief,
            files={},
            extras=extras,
            spec=Spec(layers=layers_for(extras)),
            scripts=scripts,
            usable=lambda files, transcript: _letter(_written(files, transcript) or "") in letters.values(),
        )

    def from_attempt(self, attempt: Attempt, seed: int, number: int) -> Submission:
        names = dict(zip(ascii_uppercase, self.shown(self.task, seed, number), strict=False))
        written = _written(attempt.files, attempt.transcript)
        if written is None:
            raise Ungradable(f"No choice was made, in {CHOICE_FILE} or in the last reply.")
        if _letter(written) not in names:
            raise Ungradable(f"The choice {written.strip()!r:.60} is not one of {', '.join(names)}.")
        return Submission(choice=names[_letter(written)], letters={name: key for key, name in names.items()})

    @classmethod
    def read_row(cls, task: Task, row: Record) -> OutsideWork:
        """Reads the choice in a row. A row gives the proposal's own name, and not a letter."""
        text = OutsideWork.read(task, row, "choice", (str, int)).content.strip()
        alike = [name for name in task.proposals if name.casefold() == text.casefold()]
        return OutsideWork("choice", alike[0] if len(alike) == 1 else text)

    def from_outside(self, work: OutsideWork, author: str) -> Submission:
        return Submission(choice=work.content)

    def grade(self, submission: Submission, prepared: Timing) -> Verdict:
        task, name = self.task, submission.choice
        if not name:
            return Verdict(False, "No choice was made.")
        if name not in task.proposals:
            return Verdict(False, f"The choice {name!r:.60} is not one of {', '.join(task.proposals)}.")
        picked, right = (submission.letters.get(each, each) for each in (name, str(task.answer)))
        if name == task.answer:
            return Verdict(True, f"It picked proposal {picked}, as the manager did.", name)
        return Verdict(False, f"It picked proposal {picked}, and the manager picked {right}.", name)


def _rng(task: Task, seed: int, number: int, purpose: str) -> random.Random:
    return random.Random(derive_seed(seed, task.name, number, purpose))


def _written(files: Tree, transcript: Sequence[Event]) -> str | None:
    """Finds what the entrant gave as its choice, in the file or else in its last reply."""
    if CHOICE_FILE in files:
        return files[CHOICE_FILE].data[:1000].decode(errors="replace")
    replies = [event.text for event in transcript if isinstance(event, Reply)]
    lines = CHOICE_LINE.findall(replies[-1]) if replies else []
    return lines[-1][:1000] if lines else None


def _letter(written: str) -> str:
    found = LETTER.fullmatch(written)
    return found[1].upper() if found else ""
