"""Asking an entrant's model for a task's fix, with no repository."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from sqlmodel import col

from arena.entrant import Entrant
from arena.ids import identify
from arena.run.engine import Engine
from arena.store.attempts import entrant_row, save_entrants
from arena.store.database import Store
from arena.store.tables import EntrantRow, ModelQueryRow
from arena.templates import render
from arena.transcript import Prompt
from payouts.graders.registry import grader_type
from payouts.jobs.job import AgentJob
from payouts.judging.overlap import MEMORISED, NOT_RECALLED, Fingerprint, fragment
from payouts.judging.query import ModelQuery, QueryResult, enter
from payouts.tasks.task import Task

PROMPT = Path(__file__).parent / "prompts" / "probe.md"
ROLE, NO_ANSWER = "probe", "no answer"


@dataclass(frozen=True)
class Probe(ModelQuery):
    KIND = "probe"
    entrant: Entrant
    fingerprint: Fingerprint

    @cached_property
    def prompts(self) -> list[Prompt]:
        text = render(PROMPT, name=self.task.name, fragment=_opening(self.task))
        system, _, rest = text.partition("\n\n")
        return [Prompt("system", system), Prompt("user", rest)]

    @cached_property
    def id(self) -> str:
        return identify(self.KIND, self.task.id, self.entrant.id, [prompt.text for prompt in self.prompts])

    @property
    def agent(self) -> str:
        return self.entrant.name

    @property
    def asked(self) -> EntrantRow:
        return entrant_row(self.entrant, ROLE)

    @property
    def row(self) -> ModelQueryRow:
        return super().row.sqlmodel_update({"entrant_id": self.entrant.id})

    def answer(self, engine: Engine) -> QueryResult:
        fingerprint, lines = self.fingerprint, {"lines": len(self.fingerprint.telling)}
        if fingerprint.doubt:
            return QueryResult(fingerprint.doubt, lines)
        reply = self.ask(engine, self.prompts)
        if fingerprint.is_recited(recalled := fingerprint.recalled(reply.text)):
            return QueryResult(MEMORISED, lines | {"recalled": recalled})
        if reply.cut or not reply.text.strip():  # what it did not get to say clears it of nothing
            return QueryResult(NO_ANSWER, lines)
        return QueryResult(NOT_RECALLED, lines | {"recalled": recalled})


def plan_probes(jobs: Sequence[AgentJob]) -> list[Probe]:
    """One for each entrant that has a model and each task that has a solution."""
    jobs = [
        job for job in jobs if job.number == 1 and job.entrant.model and grader_type(job.task).has_reference
    ]
    fingerprints = {id: _fingerprint(task) for id, task in {job.task.id: job.task for job in jobs}.items()}
    return [Probe(job.task, job.entrant, fingerprints[job.task.id]) for job in jobs]


def _opening(task: Task) -> str:
    """A later milestone's brief starts with the earlier ones, which would call up their solutions."""
    heading = f"# Milestone {len(task.earlier) + 1}\n\n"
    return fragment(task.brief.rpartition(heading)[2] if task.earlier else task.brief)


def _fingerprint(task: Task) -> Fingerprint:
    repo, earlier = task.repo.read() if task.repo else {}, [each.solution for each in task.earlier]
    return Fingerprint.of(task.solution, repo, task.brief, f"{task.name} {_opening(task)}", earlier)


def enter_probes(store: Store, probes: Sequence[Probe]) -> list[Probe]:
    """Makes them current, and returns those that are still to be done."""
    with store.session() as session:
        save_entrants(session, {probe.entrant.id: probe.entrant for probe in probes}.values())
    return enter(store, probes, col(ModelQueryRow.kind) == Probe.KIND)
