"""Asks a judge to find wide tests, for `tasks check --judge`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import polars as pl

from arena.agents.build import build_agent
from arena.agents.interface import Agent
from arena.errors import BadKey, UserError
from arena.files.toml import TomlFile
from arena.store.database import Store
from arena.words import suggest
from payouts.judging.settings import ROLE, Judge
from payouts.judging.wide import find_wide_tests
from payouts.results.judging import cost_note, wide_tests
from payouts.tasks.suite import Suite
from tui.plan.config import Config
from tui.plan.execute import GO_ON, running

WideSearch = tuple[pl.DataFrame, list[str], bool]  # the table, its notes, and whether the judge finished


def wide_search(path: Path, name: str | None) -> Callable[[pl.DataFrame, Suite], WideSearch]:
    """Return a function that adds `wide_tests` to the table of checks. A missing key is reported now."""
    if name is None:
        return lambda table, _: (table, [], True)
    if not path.exists():
        raise UserError(f"{path}: no such file. --judge names one of a config's [[judges]].")
    file = TomlFile.read(path)
    config = file.parse(Config)
    if name not in (names := [judge.name for judge in config.judges]):
        hint = suggest(name, names) if names else "Add [[judges]] to it."
        raise UserError(f"--judge: {path} has no judge {name!r}. {hint}")
    number = names.index(name)
    judge = config.judges[number]
    try:
        agent = build_agent(judge, config.budget_usd is not None, config.retry_minutes * 60)
    except BadKey as error:
        raise file.error(("judges", number, error.key), str(error)) from None
    return partial(_search, config, judge, agent)


def _search(config: Config, judge: Judge, agent: Agent, table: pl.DataFrame, suite: Suite) -> WideSearch:
    sound, store, problems = set(table.filter("ok")["task"]), Store.open(), list[str]()
    tasks, agents = [task for task in suite.tasks if task.name in sound], {judge.label: agent}
    with running(store, agents, config.limits, config.budget_usd, None, [suite.folder], problems) as engine:
        problems += find_wide_tests(engine, judge, tasks)
    found, summary = wide_tests(store, {task.id for task in tasks})
    read = found.filter(pl.col("outcome").is_in(["wide", "none"]))
    names = read.group_by("task").agg(wide_tests=pl.col("test").str.join(", "))
    notes = [
        f"{row['task']}: {row['test']} is wide. {row['reason']} It checks: {row['quote']}"
        if row["test"]
        else f"{row['task']} is not judged ({row['outcome']}): {row['reason']}."
        for row in found.filter(~pl.col("outcome").is_in(["none", "unfinished"])).to_dicts()
    ]
    notes += [*summary, *cost_note(store, ROLE)]
    notes += [f"Unfinished: {problem}" for problem in dict.fromkeys(problems)]
    if problems:
        notes.append(GO_ON)
    table = table.join(names, on="task", how="left", maintain_order="left")
    return table, notes, not problems
