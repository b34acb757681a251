"""What each section of the report shows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from tui.results import Results
from tui.views.charts import Chart, Scale, history_chart, spend_chart
from tui.views.health import health_chart, health_notes, mean_health
from tui.views.milestones import mean_milestones, milestone_chart
from tui.views.view import Columns, Row, earnings_columns, standings_columns

# The legend is that of the first chart, which has every entrant.
ROUND_CHARTS = ("size", "files", "duplication", "erosion")
MILESTONE_CHARTS = ("lines", "files", "duplication", "erosion")


@dataclass(frozen=True)
class Board:
    """The standings on one objective, or on all."""

    title: str
    rows: Sequence[Row]
    notes: list[str]
    scale: Scale
    records: Mapping[tuple[str, str], Row]  # by entrant and rival


@dataclass(frozen=True)
class Tournament:
    overall: Board
    boards: list[Board]  # one for each objective, if there are several
    columns: Columns
    matches: int  # finished
    objectives: list[str]  # of those
    history: Chart
    health: dict[str, list[Chart]]  # by objective
    health_notes: list[str]


@dataclass(frozen=True)
class Payouts:
    rows: Sequence[Row]
    notes: list[str]
    columns: Columns
    spend: Chart
    scores: pl.DataFrame


@dataclass(frozen=True)
class Checkpoint:
    name: str
    entrants: list[str]
    scores: pl.DataFrame
    charts: list[Chart]


def tournament(results: Results) -> Tournament:
    overall, objectives, standings = _board(results, None), results.objectives, results.standings().table
    ranked, finished = standings["entrant"].to_list(), results.matches().drop_nulls("result")
    return Tournament(
        overall,
        [_board(results, name) for name in objectives] if len(objectives) > 1 else [],
        standings_columns(results.method, ladder="rungs" in standings.columns),
        finished["match_id"].n_unique(),
        sorted(set(finished["objective"])),
        history_chart(results.rating_history(), ranked),
        _health(results, ranked),
        health_notes(results.health()),
    )


def _board(results: Results, objective: str | None) -> Board:
    standings = results.standings(objective)
    return Board(
        objective or "Overall",
        standings.table.to_dicts(),
        standings.notes,
        Scale.of([*standings.table["low"], *standings.table["high"]], intervals=5),
        {(row["entrant"], row["rival"]): row for row in results.head_to_head(objective).to_dicts()},
    )


def _health(results: Results, ranked: list[str]) -> dict[str, list[Chart]]:
    """For each objective. An entrant keeps the marker that it has in the rating history."""
    means = mean_health(results.health()).drop_nulls("files")
    names = [*ranked, *sorted(set(means["entrant"]) - set(ranked))]
    return {
        objective: [health_chart(means, objective, names, figure) for figure in ROUND_CHARTS]
        for objective in means["objective"].unique(maintain_order=True)
    }


def payouts(results: Results) -> Payouts:
    earnings = results.earnings()
    rows, spend = earnings.table.to_dicts(), spend_chart(earnings.table)
    return Payouts(rows, earnings.notes, earnings_columns(rows), spend, results.task_scores())


def checkpoints(results: Results) -> list[Checkpoint]:
    ranked = results.earnings().table["entrant"].to_list()
    return [
        Checkpoint(
            scores["checkpoint"][0],
            [name for name in ranked if name in scores["entrant"]],
            scores.sort("milestone"),
            [milestone_chart(scores, ranked, figure) for figure in MILESTONE_CHARTS],
        )
        for scores in mean_milestones(results.milestones()).partition_by("suite", "checkpoint")
    ]
