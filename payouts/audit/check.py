"""Proving that a task can be failed and can be passed, every time, and looking for what makes it unfair."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlmodel import col, delete

from arena.errors import InfrastructureError
from arena.files.tree import Tree
from arena.sandbox.interface import Sandbox
from arena.store.database import Store, insert_new
from arena.store.tables import AuditRow
from arena.words import some
from payouts.audit.leaks import leaked_lines
from payouts.audit.mutants import survivors
from payouts.audit.narrow import narrow_names
from payouts.findings.inspection import Inspector
from payouts.graders.registry import freelance_of
from payouts.graders.test_lists import BrokenTask
from payouts.tasks.task import Task


class Doubt(NamedTuple):
    kind: str
    detail: str


def save_doubts(store: Store, by_task_id: Mapping[str, Sequence[Doubt]]) -> None:
    with store.session() as session:
        for id, doubts in by_task_id.items():
            session.exec(delete(AuditRow).where(col(AuditRow.task_id) == id))
            insert_new(session, [AuditRow(task_id=id, doubts=list(doubts))])


MUTANT_SECONDS = 120.0  # for one task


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
    open_store: Callable[[], Store],
    repeats: int,
    mutants: int = 0,
    mutant_seconds: float = MUTANT_SECONDS,
) -> Audit:
    doubts: list[Doubt] = []
    try:
        if task.kind == "manager":
            return _audit_manager(task)
        inspector = Inspector(freelance := freelance_of(task, sandbox, open_store))
        doubts += _unfairness(task, freelance.environment.files, inspector.solved)
        criteria, detail = freelance.prove(repeats)
        inspector.prove_linters()
        paid, tried = survivors(freelance, criteria, mutants, mutant_seconds)
        doubts += [Doubt("weak", f"The solution is still paid if {mutant}.") for mutant in paid]
        return Audit(True, detail, doubts, tried)
    except BrokenTask as error:
        kind = "flaky" if error.flaky else "broken"
        return Audit(False, error.problem, [Doubt(kind, error.problem), *doubts])
    except InfrastructureError as error:
        return Audit(False, str(error), doubts, checked=False)


def _unfairness(task: Task, base: Tree, solved: Tree) -> Iterator[Doubt]:
    if names := narrow_names(task.brief, base, solved, task.hidden_tests):
        needed = some([f"`{name}`" for name in names], 10)
        yield Doubt("narrow", f"The tests need {needed}, which neither the brief nor the repository gives.")
    if lines := leaked_lines(task.brief, base, solved):
        yield Doubt("leak", f"The brief quotes the fix: {some(f'`{line}`' for line in lines)}.")


def _audit_manager(task: Task) -> Audit:
    if task.repo:
        task.repo.read()
    answer = task.proposals[str(task.answer)].strip()
    twins = [name for name, text in task.proposals.items() if text.strip() == answer]
    if len(twins) > 1:
        return Audit(False, f"the answer can't be told from its copy: {some(twins)}.")
    return Audit(True, f"{len(task.proposals)} proposals")
