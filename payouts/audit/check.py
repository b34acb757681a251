"""Checks that a task can be failed and passed every time, and looks for what makes it unfair or weak."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlmodel import col, delete

from arena.errors import InfrastructureError, list_some
from arena.files.tree import Tree
from arena.sandbox.interface import Sandbox
from arena.store.database import Store, insert_new
from arena.store.tables import AuditRow
from payouts.audit.fairness import leaked_lines, narrow_names
from payouts.audit.mutants import survivors
from payouts.findings.inspection import Inspector
from payouts.graders.interface import Reference
from payouts.graders.registry import grader_for, grader_type
from payouts.tasks.task import BrokenTask, Task

MUTANT_SECONDS = 120.0  # for one task


class Doubt(NamedTuple):
    kind: str
    detail: str


def save_doubts(store: Store, by_task_id: Mapping[str, Sequence[Doubt]]) -> None:
    with store.session() as session:
        for id, doubts in by_task_id.items():
            session.exec(delete(AuditRow).where(col(AuditRow.task_id) == id))
            insert_new(session, [AuditRow(task_id=id, doubts=list(doubts))])


@dataclass(frozen=True)
class Audit:
    ok: bool
    detail: str
    doubts: Sequence[Doubt] = ()  # a sound task may still be unfair, or too easily passed
    mutants: int = 0  # how many were tried
    checked: bool = True  # False after a fault that is not the task's


def audit(
    task: Task,
    sandbox: Sandbox,
    store: Store,
    repeats: int,
    mutants: int = 0,
    mutant_seconds: float = MUTANT_SECONDS,
) -> Audit:
    doubts: list[Doubt] = []
    try:
        grader = grader_for(task, sandbox, store)
        if grader.reference is None:
            return Audit(True, grader.check(repeats).detail)
        inspector = Inspector(grader.reference)
        doubts += _unfairness(grader.reference, inspector.solved)
        soundness = grader.check(repeats)
        inspector.check_linters()
        paid, tried = survivors(grader.reference, store, soundness, mutants, mutant_seconds)
        doubts += [Doubt("weak", f"The solution is still paid if {mutant}.") for mutant in paid]
        return Audit(True, soundness.detail, doubts, tried)
    except BrokenTask as error:
        if grader_type(task).has_reference:  # doubts are only about tasks whose work is a patch
            doubts.insert(0, Doubt("flaky" if error.flaky else "broken", error.problem))
        return Audit(False, error.problem, doubts)
    except InfrastructureError as error:
        return Audit(False, str(error), doubts, checked=False)


def _unfairness(reference: Reference, solved: Tree) -> Iterator[Doubt]:
    brief, base = reference.task.brief, reference.environment.files
    if names := narrow_names(brief, base, solved, reference.hidden_tests):
        needed = list_some([f"`{name}`" for name in names], 10)
        yield Doubt("narrow", f"The tests need {needed}, which neither the brief nor the repository gives.")
    if lines := leaked_lines(brief, base, solved):
        yield Doubt("leak", f"The brief quotes the fix: {list_some(f'`{line}`' for line in lines)}.")
