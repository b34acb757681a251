"""The ways in which a freelance task can be graded, by its `grading` key."""

from collections.abc import Callable

from arena.sandbox.interface import Sandbox
from arena.store.database import Store
from payouts.graders.bugs import BugsGrader
from payouts.graders.environment import environment_of
from payouts.graders.function import FunctionGrader
from payouts.graders.harbor import HarborGrader
from payouts.graders.milestone import with_earlier_solutions
from payouts.graders.swebench import SweBenchGrader
from payouts.graders.swelancer import SweLancerGrader
from payouts.graders.tests import TestsGrader
from payouts.tasks.task import Task

GRADINGS: dict[str, type[TestsGrader]] = {
    "tests": TestsGrader,
    "bugs": BugsGrader,
    "harbor": HarborGrader,
    "swelancer": SweLancerGrader,
    "function": FunctionGrader,
    "swebench": SweBenchGrader,
}


def freelance_of(task: Task, sandbox: Sandbox, open_store: Callable[[], Store]) -> TestsGrader:
    environment = with_earlier_solutions(task, environment_of(task, sandbox, open_store), sandbox)
    return GRADINGS[task.settings.grading](task, environment, sandbox)
