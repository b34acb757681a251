"""The ways in which a freelance task can be graded, by its `grading` key."""

from collections.abc import Callable

from arena.sandbox.interface import Sandbox
from arena.store.database import Store
from payouts.environment import environment_of
from payouts.freelance import Freelance
from payouts.function import Function
from payouts.instance import Instance
from payouts.task import Task

GRADINGS: dict[str, type[Freelance]] = {
    "tests": Freelance,
    "function": Function,
    "swebench": Instance,
}


def freelance_of(task: Task, sandbox: Sandbox, open_store: Callable[[], Store]) -> Freelance:
    return GRADINGS[task.settings.grading](task, environment_of(task, sandbox, open_store), sandbox)
