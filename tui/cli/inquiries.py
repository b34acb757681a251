"""`reviews` and `probe`, and the judges' part in `run` and in `tasks check`."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from arena.errors import UserError
from tui.cli.options import Format, FormatName, Workers
from tui.cli.run import CONFIG, ConfigPath
from tui.views.judging import CONTAMINATION_COLUMNS, PROBE_COLUMNS, review_columns

if TYPE_CHECKING:
    from arena.run.engine import Runner
    from arena.store.database import Store
    from payouts.judging.probe import Probe
    from payouts.judging.query import ModelQuery
    from tui.plan.config import Plan

By = Literal["criterion", "judge", "patch", "mark"]
Left = tuple[str, int, int | None, int | None]  # who is asked, how often, its dearest call and greatest cost
JudgeName = Annotated[
    str | None, typer.Option(metavar="NAME", help="Have this judge of the config name the wide tests.")
]
JudgeConfig = Annotated[Path, typer.Option(metavar="FILE", help="Where --judge and the budget are.")]


def reviews(
    by: Annotated[By | None, typer.Option(help="Split each entrant's row.")] = None, format: Format = "table"
) -> None:
    """Print the judges' scores for the patches."""
    from arena.store.database import Store

    print_reviews(Store.find(), format, by)


def print_reviews(store: "Store", format: FormatName, by: By | None = None) -> None:
    from payouts.results import reviews as scores
    from payouts.results.earnings import job_results
    from tui.cli.output import emit

    table, notes = scores.reviews(store, job_results(store), by)
    emit(table, format, review_columns(by), "Review, model-labelled", notes)


def review_patches(plan: "Plan", store: "Store", runner: "Runner") -> list[str]:
    """It comes last in a run, so that judges spend only what the entrants have left of the budget."""
    return _carry_out(plan.panel.enter(store), plan, store, runner) if plan.panel else []


def _carry_out(left: Sequence["ModelQuery"], plan: "Plan", store: "Store", runner: "Runner") -> list[str]:
    """Returns why any is unfinished."""
    from payouts.judging.query import queries_done
    from tui.plan.progress import live_progress

    if not left:
        return []
    counters = {f"{left[0].KIND}s": partial(queries_done, kind=left[0].KIND)}
    with live_progress(store, counters, plan.config.budget_usd) as tick:
        return [*filter(None, runner.run(left, tick))]


def reviews_left(plan: "Plan") -> list[Left]:
    """For `run --dry-run`. A patch's size is not known beforehand, so each is taken to be the largest."""
    from arena.models.client import max_query_cost
    from arena.store.database import Store
    from payouts.judging.query import AGAIN_BYTES, MAX_PROMPT_BYTES, TRIES

    if plan.panel is None:
        return []
    left = Counter(review.agent for review in plan.panel.left(Store.open() if Store.exists() else None))
    models, rows = plan.models(), list[Left]()
    for name in (judge.label for judge in plan.panel.judges):
        call = max_query_cost(models[name], MAX_PROMPT_BYTES + AGAIN_BYTES)
        rows.append((name, left[name], call, left[name] and call and call * TRIES * left[name]))
    return rows


def probe(
    config: ConfigPath = CONFIG,
    by: Annotated[Literal["task"] | None, typer.Option(help="Split each entrant's row.")] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print the questions left and their greatest cost.")
    ] = False,
    workers: Workers = None,
    format: Format = "table",
) -> None:
    """Find the dollars earned on tasks that a model seems to have memorised."""
    from arena.store.database import Store
    from payouts.judging.probe import enter_probes, plan_probes
    from payouts.results.contamination import contamination, probes
    from payouts.results.earnings import job_results
    from tui.cli.output import emit
    from tui.plan.config import load_plan
    from tui.plan.execute import finish, running

    plan = load_plan(config)
    if not (planned := plan_probes(plan.jobs)):
        raise UserError(
            f"{config}: a probe needs an entrant with a `model`, and freelance tasks in [payouts]."
        )
    if dry_run:
        _forecast_probes(plan, planned, format)
        return
    agents, store, budget, problems = plan.build_agents(), Store.open(), plan.config.budget_usd, list[str]()
    with running(store, agents, plan.config.limits, budget, workers, [], problems) as engine:
        problems += _carry_out(enter_probes(store, planned), plan, store, engine)
    table, notes = contamination(store, jobs := job_results(store))
    shown = (probes(store, jobs), format, PROBE_COLUMNS) if by else (table, format, CONTAMINATION_COLUMNS)
    emit(*shown, "Contamination", notes)
    finish(problems)


def _forecast_probes(plan: "Plan", planned: Sequence["Probe"], format: FormatName) -> None:
    from arena.models.client import max_query_cost, request_bytes
    from arena.store.database import Store
    from payouts.judging.query import unanswered
    from tui.plan.forecast import print_forecast

    models, rows = plan.models(), list[Left]()
    left = [
        p for p in unanswered(Store.open() if Store.exists() else None, planned) if not p.fingerprint.doubt
    ]
    for name, agent in {p.asked.name: p.agent for p in planned}.items():
        calls = [max_query_cost(models[agent], request_bytes(p.prompts)) for p in left if p.agent == agent]
        known = [call for call in calls if call is not None]
        dearest, cost = (max(known, default=0), sum(known)) if known == calls else (None, None)
        rows.append((name, len(calls), dearest, cost))
    print_forecast(rows, plan.config.budget_usd, format)
