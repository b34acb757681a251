"""Asks a judge for wide tests, which are tests that check something the brief never asks for."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from sqlmodel import col

from arena.files.test_paths import is_test_file
from arena.files.tree import overlay
from arena.ids import identify
from arena.models.interface import Json
from arena.run.engine import Engine
from arena.store.database import Store
from arena.store.tables import ModelQueryRow
from arena.testrun.junit import function_of, is_in_file
from arena.transcript import Prompt
from payouts.graders.registry import grader_for, grader_type
from payouts.jobs.job import prepared_for
from payouts.judging.outcomes import READ, WIDE
from payouts.judging.query import (
    JudgeQuery,
    QueryResult,
    Unreadable,
    clipped,
    enter_queries,
    id_by_text,
    is_quoted,
    quote_and_reason,
)
from payouts.judging.settings import Judge
from payouts.tasks.task import Task


@dataclass(frozen=True)
class WideTests(JudgeQuery):
    KIND, SYSTEM, SECRET = WIDE, "wide_system.md", True
    task: Task

    @cached_property
    def id(self) -> str:
        return identify(self.KIND, self.task.id, self.judge.id, self.prompt_ids)

    def reply_id(self, store: Store, prompts: Sequence[Prompt], number: int) -> str:
        return id_by_text(store, self.asked, prompts, identify(self.id, number))

    def answer(self, engine: Engine) -> QueryResult:
        """Shows the judge the tests that must turn green, as only those can be wide, but not the fix."""
        grader = grader_for(self.task, engine.sandbox, engine.store)
        reference = grader.reference
        assert reference, "only tasks whose work is a patch are asked about"
        required = reference.required_tests(prepared_for(self.task, grader, engine.store))
        names, base = sorted({*map(function_of, required)}), reference.environment.files
        sources = []
        for path, file in sorted(overlay(reference.solved, self.task.hidden).items()) if names else ():
            is_new_test = file != base.get(path) and (path in self.task.hidden or is_test_file(path))
            if b"\0" not in file.data and (is_new_test or any(is_in_file(name, path) for name in names)):
                sources.append(f"=== {path}\n{file.data.decode(errors='replace')}")
        if not sources:
            return QueryResult.without_result("no tests", "the task has no tests whose source could be shown")
        text = "\n\n".join(sources)
        parts = {"the tests that count": "\n".join(names), "the tests' source": text}
        return self.ask_judge(engine, base, parts, partial(read_wide, names, text))


def read_wide(names: Sequence[str], sources: str, reply: Json) -> QueryResult:
    """Reads the wide tests that a judge names. Raises Unreadable."""
    entries = reply.get("wide")
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise Unreadable("it had no list of objects under `wide`")
    found = {}
    for entry in entries:
        given = function_of(clipped(entry.get("test")))
        meant = [name for name in names if name == given]
        meant = meant or [name for name in names if name.rpartition("::")[2] == given.rpartition("::")[2]]
        if len(meant) != 1:
            raise Unreadable("it named a test that is not among those that count")
        if not is_quoted(entry.get("quote"), sources):
            raise Unreadable("a quote of its was not a line of the tests")
        found[meant[0]] = quote_and_reason(entry)
    return QueryResult(READ, {"wide": [{"test": name, **found[name]} for name in sorted(found)]})


def find_wide_tests(engine: Engine, judge: Judge, tasks: Sequence[Task]) -> list[str]:
    """Asks the judge about each task, replacing other judges' answers. It returns the errors that it met."""
    queries = [WideTests(task, judge) for task in tasks if grader_type(task).has_reference]
    names = [task.name for task in tasks]
    same_tasks = (col(ModelQueryRow.kind) == WIDE) & col(ModelQueryRow.task).in_(names)
    return [*filter(None, engine.run(enter_queries(engine.store, queries, same_tasks)))]
