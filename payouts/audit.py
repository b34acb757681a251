"""Proving that a task can be failed and can be passed, every time."""

from collections.abc import Callable
from dataclasses import dataclass

from arena.checks.criteria import some
from arena.errors import InfrastructureError
from arena.sandbox.interface import Sandbox
from arena.store.database import Store
from payouts.derivation import BrokenTask, describe_flaky
from payouts.environment import environment_of
from payouts.freelance import Freelance
from payouts.task import Task


@dataclass(frozen=True)
class Audit:
    ok: bool
    detail: str


def audit(task: Task, sandbox: Sandbox, open_store: Callable[[], Store], repeats: int) -> Audit:
    try:
        if task.kind == "manager":
            return _audit_manager(task)
        freelance = Freelance(task, environment_of(task, sandbox, open_store), sandbox)
        criteria = (evidence := freelance.gather_evidence(repeats, repeats)).criteria()
    except BrokenTask as error:
        return Audit(False, error.problem)
    except InfrastructureError as error:
        return Audit(False, str(error))
    if evidence.flaky:
        return Audit(False, describe_flaky(evidence.flaky))
    detail = f"{len(criteria.fail_to_pass)} tests turn green, {len(criteria.pass_to_pass)} stay green"
    return Audit(
        True, detail if criteria.must_fail else f"{detail}; none must fail, so list one in `must_fail`"
    )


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
