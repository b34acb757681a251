"""The ways in which a freelance task can be graded, by its `grading` key."""

from collections.abc import Callable

from arena.sandbox.interface import Sandbox
from arena.store.database import Store
from payouts.bug_hunt import BugHunt
from payouts.environment import environment_of
from payouts.freelance import Freelance
from payouts.function import Function
from payouts.instance import Instance
from payouts.milestone import with_earlier_solutions
from payouts.task import Task
from payouts.verifiers.harbor import Harbor
from payouts.verifiers.swelancer import SweLancer

GRADINGS: dict[str, type[Freelance]] = {
    "tests": Freelance,
    "bugs": BugHunt,
    "harbor": Harbor,
    "swelancer": SweLancer,
    "function": Function,
    "swebench": Instance,
}


def freelance_of(task: Task, sandbox: Sandbox, open_store: Callable[[], Store]) -> Freelance:
    environment = with_earlier_solutions(task, environment_of(task, sandbox, open_store), sandbox)
    return GRADINGS[task.settings.grading](task, environment, sandbox)
