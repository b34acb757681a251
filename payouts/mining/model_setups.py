"""Lets a model work out how to run a project's tests, where nothing else does."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock

from arena.agents.assignment import Assignment
from arena.entrant import Entrant
from arena.files.leftovers import leftovers_of
from arena.files.tree import Tree, text_file
from arena.ids import identify
from arena.run.attempt import Work
from arena.run.engine import Engine
from arena.sandbox.network import online
from arena.sandbox.toolchains import toolchains_for, with_toolchains
from arena.store.attempts import entrant_row
from arena.store.database import insert_new
from arena.templates import render
from arena.transcript import Event, Reply
from payouts.graders.environment import ENV, venv_of, with_env
from payouts.judging.outcomes import BRIEFS
from payouts.mining.ecosystems.interface import Setup
from payouts.mining.history import Change
from payouts.mining.journal import Journal

PROMPT = Path(__file__).parent / "prompts" / "setup.md"
MAX_ATTEMPTS = 3  # in a row that do not work, for one suite
NOTHING_SAVED = leftovers_of({".gitignore": text_file("*")}, [".gitignore"])


@dataclass
class ModelSetups:
    """Keeps the setups that have worked with the suite, so that a model is asked only when they all fail."""

    journal: Journal
    engine: Engine
    entrant: Entrant | None
    _failures: int = 0
    _asking: Lock = field(default_factory=Lock)

    @property
    def known(self) -> list[Setup]:
        path = self.journal.folder / "setups.json"
        return [Setup(**keys) for keys in json.loads(path.read_bytes())] if path.exists() else []

    def find(
        self,
        change: Change,
        files: Tree,
        tried: Sequence[Setup],
        errors: Sequence[str],
        error_of: Callable[[Setup], str | None],
    ) -> list[Setup]:
        """Returns setups that were not tried. It asks the model until `error_of` finds no fault in one."""
        with self._asking:  # the other changes wait, as they can probably use the same answer
            while self.known == tried and self.entrant and self._failures < MAX_ATTEMPTS:
                setup = self._ask(self.entrant, change, files, errors)
                if setup and setup not in tried and not (errors := [*filter(None, [error_of(setup)])]):
                    text = json.dumps([each.keys for each in (setup, *tried)], indent=2)
                    self.journal.replace(self.journal.folder / "setups.json", text)
                self._failures = self._failures + 1 if self.known == tried else 0
            return [setup for setup in self.known if setup not in tried]

    def _ask(self, entrant: Entrant, change: Change, files: Tree, errors: Sequence[str]) -> Setup | None:
        store, sandbox, asked = self.engine.store, self.engine.sandbox, entrant_row(entrant, BRIEFS)
        store.call(insert_new, [asked])
        assignment = Assignment(
            render(PROMPT, errors=errors[-2:]),
            files,
            extras={ENV: venv_of(sandbox, store)},
            leftovers=NOTHING_SAVED,
            spec=online(with_toolchains(with_env(sandbox), sandbox, toolchains_for(sandbox, files))),
            usable=lambda _, events: _answer(events) is not None,
        )
        work = Work(identify(asked.id, "setup", change.base.id, self._failures), entrant, charged_to=asked.id)
        return _answer(self.engine.attempt(work, assignment).transcript)


def _answer(events: Sequence[Event]) -> Setup | None:
    replies = "\n".join(event.text for event in events if isinstance(event, Reply))
    blocks = dict(re.findall(r"(?s)<(setup|test)>(.*?)</\1>", replies))
    setup, test = (blocks.get(name, "").strip() for name in ("setup", "test"))
    return Setup(setup=setup, test=test) if test else None
