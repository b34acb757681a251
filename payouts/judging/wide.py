"""Wide tests: those that check what the brief never asks."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from sqlmodel import col

from arena.files.test_paths import is_test_file
from arena.files.tree import overlay
from arena.ids import identify
from arena.models.interface import Json
from arena.run.engine import Engine
from arena.store.tables import ModelQueryRow
from arena.testrun.junit import function_of, is_in_file
from payouts.graders.registry import grader_for, grader_type
from payouts.jobs.job import prepared_for
from payouts.judging.judge_query import JudgeQuery, Unreadable, brief_text, guides, is_quoted, wording
from payouts.judging.query import QueryResult, enter
from payouts.judging.settings import Judge
from payouts.tasks.task import Task

SYSTEM, READ = "wide_system.md", "read"


@dataclass(frozen=True)
class WideTests(JudgeQuery):
    KIND, SECRET = "wide", True

    @cached_property
    def id(self) -> str:
        return identify(self.KIND, self.task.id, self.judge.id, wording(SYSTEM))

    def answer(self, engine: Engine) -> QueryResult:
        """Only a test that must turn green can be wide. The judge is not shown the solution."""
        grader = grader_for(self.task, engine.sandbox, engine.store)
        reference = grader.reference
        assert reference, "only tasks whose work is a patch are asked about"
        required = reference.required_tests(prepared_for(self.task, grader, engine.store))
        names, base = sorted({*map(function_of, required)}), reference.environment.files
        sources = "\n\n".join(
            f"=== {path}\n{file.data.decode(errors='replace')}"
            for path, file in sorted(overlay(reference.solved, self.task.hidden).items() if names else ())
            if b"\0" not in file.data
            and (
                (file != base.get(path) and (path in self.task.hidden or is_test_file(path)))
                or any(is_in_file(name, path) for name in names)
            )
        )
        if not names or not sources:
            return QueryResult.without_result("no tests", "the task has no tests whose source could be shown")
        parts = {
            "the brief": self.task.brief,
            "the repository's guides": guides(base),
            "the tests that count": "\n".join(names),
            "the tests' source": sources,
        }
        return self.ask_judge(engine, SYSTEM, parts, partial(read_wide, names, sources))


def read_wide(names: Sequence[str], sources: str, reply: Json) -> QueryResult:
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
    return QueryResult(READ, {"wide": [{"test": name, **found[name]} for name in sorted(found)]})


def find_wide_tests(engine: Engine, judge: Judge, tasks: Sequence[Task]) -> list[str]:
    """Returns why any task is not judged yet. The answers replace any other judge's on these tasks."""
    queries = [WideTests(task, judge) for task in tasks if grader_type(task).has_reference]
    same_tasks = (col(ModelQueryRow.kind) == WideTests.KIND) & col(ModelQueryRow.task).in_(
        [t.name for t in tasks]
    )
    return [*filter(None, engine.run(enter(engine.store, queries, same_tasks)))]
