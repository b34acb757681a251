"""Stored results as polars frames: what the browser, the report, the exports and notebooks all read."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

import polars as pl
from sqlmodel import col, select

from arena.errors import UserError
from arena.results.attempts import attempts
from arena.results.code_health import stored_health
from arena.results.history import rating_history
from arena.results.rounds import finishing_order, rounds
from arena.results.scorecard import scorecard
from arena.results.standings import Standings, select_results, standings
from arena.stats.ratings import METHODS
from arena.store.database import Store
from arena.store.tables import JobRow, TaskRow
from arena.tournament.outcomes import match_results
from arena.words import suggest
from payouts.results import reviews as scores
from payouts.results.contamination import contamination, probes
from payouts.results.earnings import By, Earnings, current_jobs, earnings, job_results, task_scores
from payouts.results.findings import doubt_table, finding_table
from payouts.results.judging import Noted, overheads, wide_tests
from payouts.results.milestones import milestone_results

T = TypeVar("T")


def open_results(
    folder: str | Path | None = None, method: str = "trueskill", earlier: bool = False
) -> "Results":
    """The results in a folder such as `.prizefight`, or by default those that the commands would read."""
    if method not in METHODS:
        raise UserError(f"There is no method {method!r}. {suggest(method, METHODS)}")
    if folder is not None and not (Path(folder) / "results.db").exists():
        raise UserError(
            f"{folder}: there is no results.db in it. Name a results folder, such as .prizefight."
        )
    return Results(Store.find() if folder is None else Store(Path(folder)), method, earlier)


@dataclass(frozen=True)
class Results:
    """Matches and jobs are read once, when first needed. To see later ones, open the results again."""

    store: Store
    method: str = "trueskill"
    earlier: bool = False  # whether earlier configurations' matches count
    _known: dict[object, Any] = field(default_factory=dict, init=False, repr=False)

    def _once(self, key: object, derive: Callable[[], T]) -> T:
        if key not in self._known:
            self._known[key] = derive()
        return cast(T, self._known[key])

    @property
    def stored_matches(self) -> pl.DataFrame:
        return self._once("matches", lambda: match_results(self.store))

    @property
    def stored_jobs(self) -> pl.DataFrame:
        return self._once("jobs", lambda: job_results(self.store))

    @property
    def has_payouts(self) -> bool:
        with self.store.session() as session:
            return session.exec(select(JobRow.id).limit(1)).first() is not None

    @property
    def has_milestones(self) -> bool:
        query = select(JobRow.id).join(TaskRow).where(JobRow.current, col(TaskRow.milestone).is_not(None))
        with self.store.session() as session:
            return session.exec(query.limit(1)).first() is not None

    @property
    def objectives(self) -> list[str]:
        return self.matches()["objective"].unique().sort().to_list()

    def standings(self, objective: str | None = None) -> Standings:
        """`.table` has a row for each entrant, best first. `.notes` says what to know before quoting it."""
        derive = partial(standings, self.stored_matches, objective, self.method, self.earlier)
        return self._once(("standings", objective), derive)

    def matches(self, objective: str | None = None) -> pl.DataFrame:
        """A row for each side of each match."""
        derive = partial(select_results, self.stored_matches, objective, self.earlier)
        return self._once(("matches", objective), derive)

    def head_to_head(self, objective: str | None = None) -> pl.DataFrame:
        """A row for each entrant and each rival that it has met, with its record against that rival."""
        sides = self.matches(objective).drop_nulls("result").select("match_id", "entrant", "place")
        pairs = sides.join(sides.rename({"entrant": "rival", "place": "theirs"}), on="match_id")
        lead = pl.col("theirs") - pl.col("place")
        return (
            pairs.filter(pl.col("entrant") != pl.col("rival"))
            .group_by("entrant", "rival")
            .agg(wins=(lead > 0).sum(), draws=(lead == 0).sum(), losses=(lead < 0).sum())
            .cast({pl.UInt32: pl.Int64})
            .sort("entrant", "rival")
        )

    def rating_history(self, objective: str | None = None) -> pl.DataFrame:
        """TrueSkill after each match. Unlike the standings, it depends on the order in which they ended."""
        return self._once(
            ("history", objective),
            lambda: rating_history(self.matches(objective), finishing_order(self.store)),
        )

    def sides(self, match_id: str) -> pl.DataFrame:
        """Named as in the standings, if the match is among theirs."""
        named = self.matches().filter(match_id=match_id)
        return named if named.height else self.stored_matches.filter(match_id=match_id)

    def rounds(self, match_id: str | None = None) -> pl.DataFrame:
        """A row for each side of each round, of one match or of all."""
        return rounds(self.store, self.sides(match_id) if match_id else self.matches(), match_id)

    def health(self, match_id: str | None = None) -> pl.DataFrame:
        """A row for each side of each played round, from round 0. Figures not measured yet are null."""

        def derive() -> pl.DataFrame:
            sides = self.sides(match_id) if match_id else self.matches()
            return (
                sides.select("match_id", "objective", "side", "entrant")
                .join(stored_health(self.store, match_id), on=["match_id", "side"])
                .sort("objective", "match_id", "side", "round")
            )

        return self._once(("health", match_id), derive)

    def earnings(self, by: By | None = None, after: date | str | None = None) -> Earnings:
        """`.table` has a row for each entrant, best first. `.notes` says what to know before quoting it."""
        return self._once(("earnings", by, after), partial(earnings, self.stored_jobs, by, after=after))

    def task_scores(self) -> pl.DataFrame:
        """A row for each entrant and task."""
        return self._once("scores", partial(task_scores, self.stored_jobs))

    def jobs(self) -> pl.DataFrame:
        """A row for each go that an entrant has at a task, with its verdict."""
        return current_jobs(self.stored_jobs)

    def reviews(self, by: scores.By | None = None) -> Noted:
        """`.table` has the judges' scores for each entrant. They are model-labelled."""
        return self._once(("reviews", by), partial(scores.reviews, self.store, self.stored_jobs, by))

    def wide_tests(self) -> Noted:
        """`.table` has a row for each test of the last run's tasks that a judge called wide."""
        return wide_tests(self.store, set(self.jobs()["task_id"]))

    def contamination(self) -> Noted:
        """`.table` has the dollars that each entrant earned on tasks that it seems to have memorised."""
        return contamination(self.store, self.stored_jobs)

    def probes(self) -> pl.DataFrame:
        """A row for each probed entrant and task."""
        return probes(self.store, self.stored_jobs)

    def overheads(self) -> pl.DataFrame:
        """What each judge and each entrant's probes have cost."""
        return overheads(self.store)

    def milestones(self) -> pl.DataFrame:
        """A row for each job at a milestone, with the health of the code that it left."""
        return self._once("milestones", lambda: milestone_results(self.store, self.stored_jobs))

    def findings(self) -> pl.DataFrame:
        """A row for each finding on a paid patch, with its file, line and reason."""
        return self._once("findings", lambda: finding_table(self.store, self.stored_jobs))

    def doubts(self) -> pl.DataFrame:
        """A row for each reason to doubt that a task is fair, from `tasks check` and from the verdicts."""
        return self._once("doubts", lambda: doubt_table(self.store, self.stored_jobs))

    def scorecard(self) -> pl.DataFrame:
        """A row for each entrant of the last run, with totals over its finished attempts."""
        return self._once("scorecard", partial(scorecard, self.store))

    def attempts(self) -> pl.DataFrame:
        """A row for every attempt ever begun, interrupted ones too."""
        return attempts(self.store)
