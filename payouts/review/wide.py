"""Wide tests: those that check what the brief never asks."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import polars as pl
from sqlmodel import col

from arena.checks.junit import function_of, is_in_file
from arena.checks.restore import is_test_file, overlay
from arena.engine import Engine
from arena.identity import identify
from arena.models.interface import Json
from arena.store.database import Store
from arena.store.tables import InquiryRow
from payouts.inquiry.stored import Noted, current_inquiries
from payouts.inquiry.unit import Answer, enter
from payouts.patches import apply_patch
from payouts.preparation import Preparation
from payouts.review.hearing import Hearing, Unreadable, brief_text, guides, is_quoted, wording
from payouts.review.settings import Judge
from payouts.task import Task

SYSTEM, READ = "wide_system.md", "read"
SCHEMA = dict.fromkeys(("task", "task_id", "judge", "outcome", "test", "quote", "reason"), pl.String)


@dataclass(frozen=True)
class WideTests(Hearing):
    KIND, SECRET = "wide", True

    @cached_property
    def id(self) -> str:
        return identify(self.KIND, self.task.id, self.judge.id, wording(SYSTEM))

    def answer(self, engine: Engine) -> Answer:
        """Only a test that must turn green can be wide. The judge is not shown the solution."""
        preparation = Preparation(self.task)
        criteria, base = preparation.criteria(engine), preparation.freelance(engine).environment.files
        names = sorted({*map(function_of, criteria.fail_to_pass)})
        solved = apply_patch(engine.workshop.sandbox, base, self.task.solution)
        sources = "\n\n".join(
            f"=== {path}\n{file.data.decode(errors='replace')}"
            for path, file in sorted(overlay(solved, self.task.hidden).items())
            if b"\0" not in file.data
            and (
                (file != base.get(path) and (path in self.task.hidden or is_test_file(path)))
                or any(is_in_file(name, path) for name in names)
            )
        )
        if not names or not sources:
            return Answer.without_result("no tests", "the task has no tests whose source could be shown")
        parts = {
            "the brief": self.task.brief,
            "the repository's guides": guides(base),
            "the tests that count": "\n".join(names),
            "the tests' source": sources,
        }
        return self.hear(engine, SYSTEM, parts, partial(read_wide, names, sources))


def read_wide(names: Sequence[str], sources: str, reply: Json) -> Answer:
    """Raises Unreadable."""
    if not isinstance(entries := reply.get("wide"), list) or not all(isinstance(e, dict) for e in entries):
        raise Unreadable("it had no list of objects under `wide`")
    found = {}
    for entry in entries:
        given = function_of(brief_text(entry.get("test")))
        meant = [name for name in names if name == given]
        meant = meant or [name for name in names if name.rpartition("::")[2] == given.rpartition("::")[2]]
        if len(meant) != 1:
            raise Unreadable("it named a test that is not among those that count")
        if not is_quoted(entry.get("quote"), sources):
            raise Unreadable("a quote of its was not a line of the tests")
        found[meant[0]] = {key: brief_text(entry.get(key)) for key in ("quote", "reason")}
    return Answer(READ, {"wide": [{"test": name, **found[name]} for name in sorted(found)]})


def find_wide_tests(engine: Engine, judge: Judge, tasks: Sequence[Task]) -> list[str]:
    """Returns why any task is not judged yet. The answers replace any other judge's on these tasks."""
    hearings = [WideTests(task, judge) for task in tasks if task.kind == "freelance"]
    same_tasks = (col(InquiryRow.kind) == WideTests.KIND) & col(InquiryRow.task).in_([t.name for t in tasks])
    return [*filter(None, engine.run(enter(engine.store, hearings, same_tasks)))]


def wide_tests(store: Store, task_ids: set[str]) -> Noted:
    """A row for each wide test of these tasks, and one with no test for each judged task that has none."""
    rows = [
        {"task": row.task, "task_id": row.task_id, "judge": judge.definition["name"]}
        | {"outcome": "wide" if found else "none" if row.outcome == READ else row.outcome or "unfinished"}
        | (found or {"reason": row.details.get("why") or row.trouble})
        for row, judge in current_inquiries(store, WideTests.KIND)
        if row.task_id in task_ids
        for found in row.details.get("wide") or [{}]
    ]
    table = pl.DataFrame(rows, SCHEMA).sort(pl.col("outcome") != "wide", "task", "test")
    if table.is_empty():
        return Noted(table, [])
    wide, unread = (
        table.filter(which)["task_id"].n_unique()
        for which in (pl.col("outcome") == "wide", ~pl.col("outcome").is_in(["wide", "none"]))
    )
    read = table["task_id"].n_unique() - unread
    notes = [
        f"Tasks with a wide test: {wide} of the {read} judged. That is model-labelled, and changes no pay."
    ]
    return Noted(table, notes + [f"Tasks that the judge gave no usable answer on: {unread}."] * bool(unread))
