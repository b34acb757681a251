"""Decides which judge scores which patch."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from sqlmodel import col, select

from arena.entrant import Entrant
from arena.files.toml import TomlFile
from arena.store.database import Store
from arena.store.tables import EntrantRow, JobRow, ModelQueryRow, VerdictRow
from payouts.graders.registry import grader_type
from payouts.jobs.job import AgentJob
from payouts.judging.families import NONE, conflict, families_of, model_name, stated_families
from payouts.judging.outcomes import REVIEW
from payouts.judging.query import enter_queries, unanswered
from payouts.judging.review import Review
from payouts.judging.settings import DEFAULT_RUBRIC, Judge, ReviewSettings, read_rubric
from payouts.tasks.task import Task


@dataclass(frozen=True)
class Panel:
    judges: Sequence[Judge]
    settings: ReviewSettings
    jobs: Sequence[AgentJob]  # only those whose work is a patch
    rubrics: dict[str, dict[str, str]]  # by task's id

    def enter(self, store: Store) -> list[Review]:
        """Makes the reviews of the graded patches current, and returns those that are still to be done."""
        return enter_queries(store, self._of_graded(store), col(ModelQueryRow.kind) == REVIEW)

    def remaining(self, store: Store | None) -> list[Review]:
        """Lists every review that may still be needed. Each attempt that is not graded may bring a patch."""
        reviews = self._of_graded(store) if store else []
        graded = set(store.rows(select(VerdictRow.job_id)) if store else ())
        same = col(VerdictRow.snapshot_id).is_not_distinct_from(VerdictRow.base_id)
        no_patch = set(store.rows(select(JobRow.work_id).join(VerdictRow).where(same)) if store else ())
        for job in self.jobs:
            if job.id not in graded and job.work_id not in no_patch and job.entrant.baseline != "idle":
                reviews += self._of(job, job.task, job.entrant)
        return unanswered(store, reviews)

    def _of_graded(self, store: Store) -> list[Review]:
        """Lists the reviews of graded patches. That includes work made elsewhere on this run's tasks."""
        query = select(JobRow, EntrantRow.name).join(EntrantRow).join(VerdictRow).order_by(col(JobRow.id))
        query = query.where(col(VerdictRow.snapshot_id) != VerdictRow.base_id)
        rows = store.rows(query.where(VerdictRow.passed) if self.settings.patches == "paid" else query)
        patched = {row.id: (row, name) for row, name in rows}
        tasks = {job.task.id: job.task for job in self.jobs}
        jobs = [job for job in self.jobs if job.id in patched]
        reviews = [review for job in jobs for review in self._of(job, job.task, job.entrant)]
        for row, name in patched.values():
            if row.outside and row.current and row.task_id in tasks:
                reviews += self._of(row, tasks[row.task_id], name)
        return reviews

    def _of(self, job: AgentJob | JobRow, task: Task, author: Entrant | str) -> list[Review]:
        """Makes each judge's review of one job. The author of work made elsewhere is only a name."""
        if isinstance(author, str):
            families, model = stated_families(self.settings.families.get(author)), ""
        else:
            families, model = families_of(author, self.settings.families.get(author.name)), model_name(author)
        left_out = {judge.name: conflict(judge, judge.family, model, families) for judge in self.judges}
        criteria = self.rubrics[task.id]
        return [Review(task, j, job.id, job.work_id, criteria, model, left_out[j.name]) for j in self.judges]


def plan_panel(
    file: TomlFile, judges: Sequence[Judge], settings: ReviewSettings | None, jobs: Sequence[AgentJob]
) -> Panel | None:
    """Checks the judges before any money is spent. It returns None if there is nothing to review."""
    if settings and not judges:
        raise file.error(["review"], "there are no judges. Add [[judges]], or remove this section.")
    entrants = {job.entrant.name: job.entrant for job in jobs}
    for number, judge in enumerate(judges):
        if judge.label in entrants or judge.name.casefold() in (j.name.casefold() for j in judges[:number]):
            raise file.error(("judges", number, "name"), f"{judge.name!r} is used twice. Rename one.")
    settings = settings or ReviewSettings()
    jobs = [job for job in jobs if grader_type(job.task).has_reference]
    if not judges or not jobs or settings.patches == "none":
        return None
    why = "can't be told from its model's name, and no judge may score its own family"
    for number, judge in enumerate(judges):
        if not families_of(judge, judge.family):
            hint = 'Add its maker, such as: family = "alibaba"'
            raise file.error(("judges", number), f"the family of {judge.name!r} {why}. {hint}")
    for name, entrant in entrants.items():
        if not families_of(entrant, settings.families.get(name)):
            hint = f'Under [review], give its maker or "{NONE}", as in: families = {{ "{name}" = "alibaba" }}'
            raise file.error(("review", "families"), f"the family of {name!r} {why}. {hint}")
    read = cache(read_rubric)
    path = file.path.parent / Path(settings.rubric).expanduser() if settings.rubric else DEFAULT_RUBRIC
    with file.at("review", "rubric"):
        usual = read(path)
    own = {job.task.id: job.task.folder / "rubric.toml" for job in jobs}
    return Panel(judges, settings, jobs, {id: read(p) if p.exists() else usual for id, p in own.items()})
