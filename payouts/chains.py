"""Linking an entrant's jobs on the milestones of one task, so that each continues the one before."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from arena.errors import UserError
from payouts.job import Job, OutsideJob

J = TypeVar("J", bound=Job)


def chained(jobs: Iterable[J]) -> list[J]:
    """Of jobs in their suite's order. An entrant's second attempt continues its second, and so on."""
    linked, milestones = list[J](), dict[tuple[str, str, int], J]()
    for job in jobs:
        if job.task.milestone:
            whose = job.entrant_row.id, job.number
            previous = milestones.get((job.task.earlier[-1].id, *whose)) if job.task.earlier else None
            job = milestones[job.task.id, *whose] = replace(job, previous=previous)
        linked.append(job)
    return linked


def chained_lines(path: Path, jobs: Iterable[OutsideJob]) -> list[OutsideJob]:
    """Work made elsewhere, in which no milestone may be passed over."""
    for job in (linked := chained(jobs)):
        given = isinstance(job.previous, OutsideJob) and job.previous.content is not None
        if job.task.earlier and job.content is not None and not given:
            raise UserError(
                f"{path}: {job.task.name} has more lines than {job.task.earlier[-1].name}, whose code it "
                'continues. Add the line, with "patch": "" if nothing was done.'
            )
    return linked


def last_links(jobs: Sequence[J]) -> list[J]:
    """The jobs that no other continues. Running one runs those before it."""
    continued = {job.previous.id for job in jobs if job.previous}
    return [job for job in jobs if job.id not in continued]
