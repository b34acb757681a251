"""Proving that a task can be failed and can be passed, every time."""

from collections.abc import Callable
from dataclasses import dataclass

from arena.checks.criteria import some
from arena.errors import InfrastructureError
from arena.sandbox.interface import Sandbox
from arena.store.database import Store
from payouts.environment import environment_of
from payouts.freelance import BrokenTask, Freelance, describe_flaky
from payouts.task import Task


@dataclass(frozen=True)
class Audit:
    ok: bool
    detail: str


def audit(task: Task, sandbox: Sandbox, open_store: Callable[[], Store], repeats: int) -> Audit:
    try:
        if task.kind == "manager":
            return _audit_manager(task)
        if task.solution is None:
            return Audit(False, "there is no solution.patch to show that it can be passed.")
        freelance = Freelance(task, environment_of(task, sandbox, open_store), sandbox)
        criteria, flaky = freelance.derive_criteria(repeats, repeats)
    except BrokenTask as error:
        return Audit(False, error.problem)
    except InfrastructureError as error:
        return Audit(False, str(error))
    if flaky:
        return Audit(False, describe_flaky(flaky))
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
