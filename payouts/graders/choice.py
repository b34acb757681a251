"""Manager tasks: choosing among proposals."""

import random
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from string import ascii_uppercase

from arena.agents.assignment import Assignment, Script
from arena.files.tree import Tree
from arena.ids import derive_seed
from arena.money import dollars
from arena.templates import render
from arena.transcript import Event, Reply
from payouts.graders.verdict import Verdict
from payouts.tasks.task import Task

BRIEF = Path(__file__).parents[1] / "prompts" / "manager.md"
CHOICE_FILE = "choice.txt"
CHOICE_LINE = re.compile(r"^[^\w\n]*(?:my |final )?choice\W*:(.*)$", re.IGNORECASE | re.MULTILINE)
# A letter alone, or before a reason. "A or B" is no choice.
LETTER = re.compile(
    r"\W*(?:choice\W+)?(?:proposal\W+)?([A-Z])(?:\W*|[*`]*(?:\s*[-–—(:.\n])\W*\w\w.*)",
    re.IGNORECASE | re.DOTALL,
)


@dataclass(frozen=True)
class ChoiceGrader:
    """A task's proposals under shuffled letters. It is the same for every entrant."""

    task: Task
    seed: int
    number: int  # of the attempt

    @property
    def names(self) -> dict[str, str]:
        """The source's name for each letter."""
        shuffled = self._rng("order").sample(list(self.task.proposals), len(self.task.proposals))
        return dict(zip(ascii_uppercase, shuffled, strict=False))

    def _rng(self, purpose: str) -> random.Random:
        return random.Random(derive_seed(self.seed, self.task.name, self.number, purpose))

    @property
    def assignment(self) -> Assignment:
        task, order = self.task, list(self.task.proposals)
        letters = {name: letter for letter, name in self.names.items()}
        picks = {
            "reference": task.answer,
            "first": order[0],
            "last": order[-1],
            "longest": task.longest,
            "random": self._rng("pick").choice(order),
        }
        brief = render(
            BRIEF,
            brief=task.brief,
            price=dollars(task.settings.price_usd),
            proposals={letter: task.proposals[name] for letter, name in self.names.items()},
            has_repo=task.repo is not None,
            file=CHOICE_FILE,
        )
        return Assignment(
            brief,
            files={},
            extras={"/repo": task.repo.read()} if task.repo else {},
            scripts={
                who: Script(f"echo {letters[str(name)]} > {CHOICE_FILE}") for who, name in picks.items()
            },
            usable=lambda files, transcript: self.grade(files, transcript).choice is not None,
        )

    def grade(self, files: Tree, transcript: Sequence[Event]) -> Verdict:
        replies = [event.text for event in transcript if isinstance(event, Reply)]
        if CHOICE_FILE in files:
            written = files[CHOICE_FILE].data[:1000].decode(errors="replace")
        elif replies and (lines := CHOICE_LINE.findall(replies[-1])):
            written = lines[-1][:1000]
        else:
            return Verdict(False, f"No choice was made, in {CHOICE_FILE} or in the last reply.")
        if (letter := LETTER.fullmatch(written)) and letter[1].upper() in self.names:
            return grade_choice(self.task, self.names[letter[1].upper()])
        return Verdict(False, f"The choice {written.strip()!r:.60} is not one of {', '.join(self.names)}.")


def grade_choice(task: Task, name: str) -> Verdict:
    """By the source's name for the proposal."""
    if name not in task.proposals:
        return Verdict(False, f"The choice {name!r:.60} is not one of {', '.join(task.proposals)}.")
    if name == task.answer:
        return Verdict(True, f"It picked proposal {name}, as the manager did.", name)
    return Verdict(False, f"It picked proposal {name}, and the manager picked {task.answer}.", name)
