"""Carries out `tasks check`: it audits every task of a suite, and may ask a judge for wide tests."""

from pathlib import Path
from typing import NamedTuple

import polars as pl

from arena.errors import counted
from arena.processes import available_cores
from arena.results.table import ResultTable
from arena.run.engine import RunSettings
from arena.store.database import Store
from payouts.audit.check import Audit, audit, save_doubts
from payouts.judging.outcomes import JUDGE
from payouts.judging.wide import find_wide_tests
from payouts.results.judging import cost_note, wide_tests
from payouts.tasks.suite import find_suite
from payouts.tasks.task import Task
from tui.plan.config import judge_settings
from tui.plan.execute import finish, open_runner, progress_bar, stoppable
from tui.views.columns import DOUBT_KINDS
from tui.views.view import Row


class SuiteCheck(NamedTuple):
    table: pl.DataFrame
    notes: list[str]
    doubted: int  # how many sound tasks are in doubt
    problems: list[str]  # why the judge did not finish, if it did not


def check_suite(
    name: str, repeats: int, mutants: int, mutant_seconds: float, config: Path, judge_name: str | None
) -> SuiteCheck:
    suite, judge = find_suite(name), None
    settings = RunSettings((suite.folder,), available_cores())
    if judge_name is not None:
        judge, settings = judge_settings(config, judge_name, settings.hidden, available_cores())
    store, tasks, audits = Store.open(), suite.tasks, list[Audit]()
    with stoppable() as problems, open_runner(settings, store, exclusive=judge is not None) as engine:

        def check(task: Task) -> Audit:
            return audit(task, engine.sandbox, store, repeats, mutants, mutant_seconds)

        with progress_bar() as show:
            for result in engine.attempts.map(check, tasks):
                audits.append(result)
                show(len(audits), len(tasks), f"{len(audits)}/{len(tasks)} tasks checked")
        # A task that could not be checked keeps the doubts that it had.
        audited = list(zip(tasks, audits, strict=True))
        save_doubts(store, {task.id: each.doubts for task, each in audited if each.checked})
        if judge:
            problems += find_wide_tests(engine, judge, [task for task, each in audited if each.ok])
    if len(audits) < len(tasks):
        finish(problems)

    rows, doubted = [*map(_row, tasks, audits)], sum(bool(each.ok and each.doubts) for each in audits)
    table = pl.DataFrame(rows, schema_overrides=dict.fromkeys(DOUBT_KINDS, pl.String))
    doubts = ((row["task"], kind, row[kind] or "") for row in rows for kind in DOUBT_KINDS[1:])
    notes = [f"{task}, {kind}: {line}" for task, kind, text in doubts for line in text.splitlines()]
    notes.append(f"Sound: {table['ok'].sum()} of {counted(len(table), 'task')}.")
    if doubted:
        notes[-1] += f" In doubt: {doubted} of those."
    if judge:
        table, remarks = _with_wide_tests(store, table, {task.id for task, each in audited if each.ok})
        notes += remarks
    return SuiteCheck(table, [*notes, *filter(None, [suite.note])], doubted, problems)


def _row(task: Task, result: Audit) -> Row:
    details = {kind: [each.detail for each in result.doubts if each.kind == kind] for kind in DOUBT_KINDS}
    return {
        **{"task": task.name, "kind": task.kind, "price_usd": task.settings.price_usd},
        **{"ok": result.ok, "checked": result.checked, "detail": result.detail},
        **{kind: "\n".join(lines) or None for kind, lines in details.items()},
        **{"mutants": result.mutants, "mutants_caught": result.mutants - len(details["weak"])},
    }


def _with_wide_tests(store: Store, table: pl.DataFrame, task_ids: set[str]) -> ResultTable:
    found, summary = wide_tests(store, task_ids)
    judged = found.filter(pl.col("outcome").is_in(["wide", "none"]))
    names = judged.group_by("task").agg(wide_tests=pl.col("test").str.join(", "))
    notes = [
        f"{row['task']}: {row['test']} is wide. {row['reason']} It checks: {row['quote']}"
        if row["test"]
        else f"{row['task']} is not judged ({row['outcome']}): {row['reason']}."
        for row in found.filter(~pl.col("outcome").is_in(["none", "unfinished"])).to_dicts()
    ]
    table = table.join(names, on="task", how="left", maintain_order="left")
    return ResultTable(table, [*notes, *summary, *cost_note(store, JUDGE)])
