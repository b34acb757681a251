"""Stored results as polars frames. The commands, the browser, the report and notebooks all read these."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar, cast

import polars as pl

from arena.errors import UserError, suggest
from arena.results import matches
from arena.results.costs import IS_CURRENT, attempts
from arena.results.edits import edits
from arena.results.games import games
from arena.results.ladder import rating_games
from arena.results.runs import entrant_settings, runs
from arena.results.scorecard import scorecard
from arena.results.scores import case_scores, round_scores, scores_by_round
from arena.results.standings import standings
from arena.results.study import study
from arena.results.table import ResultTable
from arena.results.trends import round_trends
from arena.stats.ratings import METHODS
from arena.store.database import Store
from arena.store.runs import show_run
from payouts.results import reviews
from payouts.results.answers import answer_totals, answers
from payouts.results.conclusion import Conclusion, conclude_dollars, conclude_ratings
from payouts.results.earnings import By, current_jobs, earnings, job_results, task_scores
from payouts.results.findings import doubt_table, finding_table
from payouts.results.jobs import has_jobs
from payouts.results.judging import contamination, overheads, probes, wide_tests
from payouts.results.losses import failures
from payouts.results.milestones import milestone_results
from payouts.results.value import value_table
from tui.text import plain

T = TypeVar("T")


def open_results(
    folder: str | Path | None = None, method: str = "trueskill", earlier: bool = False, run: str | None = None
) -> "Results":
    """Open the results in a folder such as `.prizefight`, or by default those that the commands read.

    They show the last run, unless `run` names another.
    """
    if method not in METHODS:
        raise UserError(f"There is no method {method!r}. {suggest(method, METHODS)}")
    store = Store.find() if folder is None else Store.in_folder(Path(folder))
    if run is not None:
        show_run(store, run)
    return Results(store, method, earlier)


@dataclass(frozen=True)
class Results:
    """Matches and jobs are read once, when first needed. To see later ones, open the results again.

    A `ResultTable` has a frame in `.table`, and in `.notes` what a reader must know before quoting it.
    """

    store: Store
    method: str = "trueskill"
    earlier: bool = False  # whether the matches of earlier configurations count
    _cache: dict[object, Any] = field(default_factory=dict, init=False, repr=False)

    def _once(self, derive: Callable[..., T], *arguments: object) -> T:
        """Call a function once for these arguments. Frames are cached too, so their identity is their key."""
        key = derive, *(id(each) if isinstance(each, pl.DataFrame | Store) else each for each in arguments)
        if key not in self._cache:
            self._cache[key] = derive(*arguments), arguments  # keeping them alive keeps their ids unique
        return cast(T, self._cache[key][0])

    @cached_property
    def stored_matches(self) -> pl.DataFrame:
        return matches.matches_with_costs(self.store)

    @cached_property
    def stored_jobs(self) -> pl.DataFrame:
        return job_results(self.store)

    @property
    def has_payouts(self) -> bool:
        return has_jobs(self.store)

    @property
    def has_milestones(self) -> bool:
        return has_jobs(self.store, milestones=True)

    @property
    def objectives(self) -> list[str]:
        return self.matches()["objective"].unique().sort().to_list()

    def standings(self, objective: str | None = None) -> ResultTable:
        """Return a row for each entrant, best first."""
        games = self.rating_games()
        return self._once(standings, self.stored_matches, objective, self.method, self.earlier, games)

    def rating_games(self) -> pl.DataFrame:
        """Return a row for each climb of a ladder and each rated opponent that its last codebase played."""
        return self._once(rating_games, self.store, self.matches())

    def round_scores(self, match_id: str | None = None) -> pl.DataFrame:
        """Return a row for each side of each round that has scores, of one match or of all."""
        return self._once(round_scores, self.store, self._once(self.sides, match_id), match_id)

    def case_scores(self) -> pl.DataFrame:
        """Return a row for each side of each case of an engineering objective."""
        return case_scores(self.round_scores())

    def scores(self) -> ResultTable:
        """Return each entrant's mean score by round, on the scale from the starter to the reference."""
        return self._once(scores_by_round, self.store, self.round_scores())

    def matches(self, objective: str | None = None) -> pl.DataFrame:
        """Return a row for each side of each match."""
        return self._once(matches.select_matches, self.stored_matches, objective, self.earlier)

    def head_to_head(self, objective: str | None = None) -> pl.DataFrame:
        """Return a row for each entrant and each rival that it has met, with its record against the rival."""
        return matches.head_to_head(self.matches(objective))

    def rating_history(self, objective: str | None = None) -> pl.DataFrame:
        """Return TrueSkill after each match. Unlike the standings, it depends on the order of the matches."""
        return self._once(matches.rating_history, self.store, self.matches(objective))

    def sides(self, match_id: str | None) -> pl.DataFrame:
        """Return the sides of one match or of all. They are labelled as in the standings, where possible."""
        if not match_id:
            return self.matches()
        labelled = self.matches().filter(match_id=match_id)
        return labelled if labelled.height else self.stored_matches.filter(match_id=match_id)

    def rounds(self, match_id: str | None = None) -> pl.DataFrame:
        """Return a row for each side of each round, of one match or of all."""
        return matches.rounds(self.store, self.sides(match_id), match_id, plain)

    def health(self, match_id: str | None = None) -> pl.DataFrame:
        """Return a row for each side of each played round, from round 0. Unmeasured figures are null."""
        return self._once(matches.round_health, self.store, self._once(self.sides, match_id), match_id)

    def earnings(
        self, by: By | None = None, after: date | str | None = None, k: int | None = None
    ) -> ResultTable:
        """Return a row for each entrant, best first."""
        return self._once(earnings, self.stored_jobs, by, k, after)

    def task_scores(self) -> pl.DataFrame:
        """Return a row for each entrant and task."""
        return self._once(task_scores, self.stored_jobs)

    def jobs(self) -> pl.DataFrame:
        """Return a row for each of an entrant's attempts at a task, with its verdict."""
        return current_jobs(self.stored_jobs)

    def reviews(self, by: reviews.By | None = None) -> ResultTable:
        """Return the judges' scores for each entrant. They are model-labelled."""
        return self._once(reviews.reviews, self.store, self.stored_jobs, by)

    def wide_tests(self) -> ResultTable:
        """Return a row for each test of the last run's tasks that a judge called wide."""
        return wide_tests(self.store, set(self.jobs()["task_id"]))

    def contamination(self) -> ResultTable:
        """Return the dollars that each entrant earned on tasks that it seems to have memorised."""
        return contamination(self.store, self.stored_jobs)

    def probes(self) -> pl.DataFrame:
        """Return a row for each probed entrant and task."""
        return probes(self.store, self.stored_jobs)

    def overheads(self) -> pl.DataFrame:
        """Return what each judge and each entrant's probes have cost."""
        return overheads(self.store)

    def milestones(self) -> pl.DataFrame:
        """Return a row for each job at a milestone, with the health of the code that it left."""
        return self._once(milestone_results, self.store, self.stored_jobs)

    def findings(self) -> pl.DataFrame:
        """Return a row for each finding on a paid patch, with its file, line and reason."""
        return self._once(finding_table, self.store, self.stored_jobs)

    def doubts(self) -> pl.DataFrame:
        """Return a row for each reason to doubt that a task is fair, from `tasks check` and the verdicts."""
        return self._once(doubt_table, self.store, self.stored_jobs)

    def scorecard(self) -> pl.DataFrame:
        """Return a row for each entrant of the last run, with totals over its finished attempts."""
        return self._once(scorecard, self.store)

    def conclusions(self) -> list[Conclusion]:
        """Return who leads on each scoreboard that has two entrants with results, and how sure that is."""
        return self._conclusions

    @cached_property
    def _conclusions(self) -> list[Conclusion]:
        baselines = set(self.entrants().filter(pl.col("agent").str.starts_with("baseline "))["entrant"])
        rated = conclude_ratings(self.standings().table, self.matches(), self.method, baselines)
        return [
            *filter(None, [rated, conclude_dollars(self.earnings().table, self.task_scores(), baselines)])
        ]

    def value(self) -> pl.DataFrame:
        """Return a row for each entrant that has tasks, with what a buyer would compare."""
        dollars = next((each for each in self.conclusions() if each.scoreboard == "dollars"), None)
        return value_table(self.store, self.earnings().table, self.jobs(), self.entrants(), dollars)

    def failures(self) -> pl.DataFrame:
        """Return a row for each failed attempt at a task, with its cause and the dollars that it lost."""
        return self._once(failures, self.store, self.stored_jobs, self._once(edits, self.store))

    def trends(self) -> pl.DataFrame:
        """Return a row for each round of each entrant, with its streak and the size of its edit."""
        return self._once(round_trends, self._rounds, self.matches(), self._once(edits, self.store))

    @cached_property
    def _rounds(self) -> pl.DataFrame:
        return self.rounds()

    def edits(self) -> pl.DataFrame:
        """Return a row for each round's and each task's work, with the files and lines that it changed."""
        of_rounds = self._rounds.select("work_id", "entrant", "attempt_id", "objective", "match_id", "round")
        of_tasks = self.jobs().select("work_id", "entrant", "suite", "task", attempt="number")
        named = pl.concat([of_rounds, of_tasks], how="diagonal")
        return named.join(edits(self.store, outside=True), on="work_id", maintain_order="left")

    def games(self) -> pl.DataFrame:
        """Return a row for each side of each game. It reads every round's games, so it can take a while."""
        return games(self.store, self.matches(), plain)

    def transcript_answers(self) -> pl.DataFrame:
        """Return a row for each question that a judge was asked about each transcript."""
        return self._once(answers, self.store, self.stored_matches, self.stored_jobs)

    def answers(self) -> ResultTable:
        """Return the share of each entrant's transcripts for which the judges said yes to each question."""
        return answer_totals(self.store, self.transcript_answers())

    def study(self) -> pl.DataFrame:
        """Return the facts of how the results were made, apart from the entrants' settings."""
        return study(self.store)

    def runs(self) -> pl.DataFrame:
        """Return a row for each run, oldest first."""
        return runs(self.store)

    def entrants(self) -> pl.DataFrame:
        """Return a row for each entrant, with its settings."""
        return self._once(entrant_settings, self.store)

    def attempts(self) -> pl.DataFrame:
        """Return a row for every attempt that ever began, including the interrupted ones.

        If a run was named, only its entrants' attempts are returned.
        """
        return attempts(self.store, *[IS_CURRENT] if self.store.run else [])
