"""Working out once, before any entrant is paid for, what a freelance task's grading needs."""

import sys
import sysconfig
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version

from arena.checks.criteria import Criteria
from arena.engine import Engine
from arena.files import read_folder, tree_id
from arena.identity import identify
from arena.sandbox.interface import ROOT, Sandbox
from arena.store.database import Store, insert_new, look_up
from arena.store.tables import JobRow, PreparationRow
from payouts.environment import image_of
from payouts.findings.inspection import Inspector
from payouts.freelance import Freelance
from payouts.grading import freelance_of
from payouts.task import Task


@cache
def _installation(image: str | None) -> list[str]:
    grader = tree_id(read_folder(ROOT / "arena" / "checks"))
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
        id = self.id(engine.workshop.sandbox)
        with engine.store.session() as session:
            if row := look_up(session, PreparationRow, id):
                return Criteria.model_validate(row.data)
        data = (freelance := self.freelance(engine)).derive().model_dump(mode="json")
        Inspector(freelance).prove_linters()
        with engine.store.session() as session:
            first = insert_new(session, [PreparationRow(id=id, data=data)])
        return Criteria.model_validate(data) if first else self.criteria(engine)  # or another worker's

    def freelance(self, engine: Engine) -> Freelance:
        return freelance_of(self.task, engine.workshop.sandbox, lambda: engine.store)

    def note_trouble(self, store: Store, trouble: str | None) -> None:
        if trouble:  # entering a job clears its last one
            rows = [{"id": id, "trouble": f"{self.task.name}: {trouble}"} for id in self.job_ids]
            with store.session() as session:
                session.bulk_update_mappings(JobRow, rows)
