"""Proving that a task can be failed and can be passed, every time."""

from collections.abc import Callable
from dataclasses import dataclass

from arena.checks.criteria import some
from arena.errors import InfrastructureError
from arena.sandbox.interface import Sandbox
from arena.store.database import Store
from payouts.derivation import BrokenTask
from payouts.grading import freelance_of
from payouts.task import Task


@dataclass(frozen=True)
class Audit:
    ok: bool
    detail: str


def audit(task: Task, sandbox: Sandbox, open_store: Callable[[], Store], repeats: int) -> Audit:
    try:
        if task.kind == "manager":
            return _audit_manager(task)
        return Audit(True, freelance_of(task, sandbox, open_store).prove(repeats))
    except BrokenTask as error:
        return Audit(False, error.problem)
    except InfrastructureError as error:
        return Audit(False, str(error))


def _audit_manager(task: Task) -> Audit:
    if task.repo:
        task.repo.read()
    twins = [
        name
        for name, text in task.proposals.items()
        if text.strip() == task.proposals[str(task.answer)].strip()
    ]
    if len(twins) > 1:
        return Audit(False, f"the answer can't be told from its copy: {some(twins)}.")
    return Audit(True, f"{len(task.proposals)} proposals")
