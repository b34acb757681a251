"""Working out once, before any entrant is paid for, what a freelance task's grading needs."""

import sys
import sysconfig
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version

from arena.files.tree import read_folder, tree_id
from arena.ids import identify
from arena.run.engine import Engine
from arena.sandbox.interface import ROOT, Sandbox
from arena.store.database import Store, insert_new, look_up
from arena.store.tables import JobRow, PreparationRow
from arena.testrun.criteria import Criteria
from payouts.findings.inspection import Inspector
from payouts.graders.environment import image_of
from payouts.graders.registry import freelance_of
from payouts.graders.tests import TestsGrader
from payouts.tasks.task import Task


@cache
def _installation(image: str | None) -> list[str]:
    grader = tree_id(read_folder(ROOT / "arena" / "testrun"))
    if image:
        return [image, grader]
    return [sys.version, sysconfig.get_path("purelib"), version("pytest"), version("pluggy"), grader]


@dataclass(frozen=True)
class Preparation:
    task: Task
    job_ids: tuple[str, ...] = ()  # of this run's jobs that wait for it

    def id(self, sandbox: Sandbox) -> str:
        """Criteria describe one installation. On another, every honest run would look tampered with."""
        return identify(self.task.id, _installation((image_of(self.task) or sandbox).installation.image))

    def run(self, engine: Engine) -> None:
        self.criteria(engine)

    def criteria(self, engine: Engine) -> Criteria:
        """They are worked out if this installation has none yet. Raises BrokenTask."""
        id = self.id(engine.attempt_runner.sandbox)
        with engine.store.session() as session:
            if row := look_up(session, PreparationRow, id):
                return Criteria.model_validate(row.data)
        data = (freelance := self.freelance(engine)).derive().model_dump(mode="json")
        Inspector(freelance).prove_linters()
        with engine.store.session() as session:
            first = insert_new(session, [PreparationRow(id=id, data=data)])
        return Criteria.model_validate(data) if first else self.criteria(engine)  # or another worker's

    def freelance(self, engine: Engine) -> TestsGrader:
        return freelance_of(self.task, engine.attempt_runner.sandbox, lambda: engine.store)

    def set_error(self, store: Store, trouble: str | None) -> None:
        if trouble:  # entering a job clears its last one
            rows = [{"id": id, "trouble": f"{self.task.name}: {trouble}"} for id in self.job_ids]
            with store.session() as session:
                session.bulk_update_mappings(JobRow, rows)
