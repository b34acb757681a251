"""Standings, derived from the stored rounds."""

from collections import Counter

import polars as pl
from sqlalchemy import select
from sqlmodel import col, func

from arena.errors import UserError, suggest
from arena.money import NANOS
from arena.store.database import Store
from arena.store.tables import AttemptRow, ChargeRow, EntrantRow, MatchRow, ObjectiveRow, RoundRow, SideRow
from arena.tournament.ratings import Outcome, Tally
from arena.tournament.table import Standings, rank


def match_results(store: Store) -> pl.DataFrame:
    """A row for each side of each stored match. `result` is null until the match is finished.

    A match goes to the most rounds won, then to the winner of the last decided round, else it is drawn.
    """
    sides = store.frame(
        select(
            col(SideRow.match_id),
            col(SideRow.side),
            col(SideRow.entrant_id),
            col(EntrantRow.name).label("entrant"),
            col(ObjectiveRow.name).label("objective"),
            col(MatchRow.number),
            col(MatchRow.rounds),
            col(MatchRow.current),
        )
        .select_from(SideRow)
        .join(EntrantRow)
        .join(MatchRow)
        .join(ObjectiveRow)
    )
    rounds = store.frame(select(col(RoundRow.match_id), col(RoundRow.number), col(RoundRow.winner)))
    rounds = rounds.filter(pl.col("number") > 0)
    won = rounds.group_by("match_id", side="winner").agg(rounds_won=pl.len(), last_won=pl.max("number"))
    merit = pl.col("rounds_won") * (pl.col("rounds") + 1) + pl.col("last_won")
    result = (
        pl.when(pl.col("rounds_played") < pl.col("rounds"))
        .then(None)
        .when(merit.max().over("match_id") == 0)
        .then(pl.lit("draw"))
        .when(merit == merit.max().over("match_id"))
        .then(pl.lit("win"))
        .otherwise(pl.lit("loss"))
    )
    return (
        sides.join(rounds.group_by("match_id").agg(rounds_played=pl.len()), on="match_id", how="left")
        .join(won, on=["match_id", "side"], how="left")
        .with_columns(pl.col("rounds_played", "rounds_won", "last_won").fill_null(0).cast(pl.Int64))
        .with_columns(result=result)
        .drop("last_won")
        .join(_costs(store), on=["match_id", "entrant_id"], how="left")
        .with_columns(pl.col("nanos", "unpriced_calls").fill_null(0))
        .sort("objective", "number", "match_id", "side")
    )


def _costs(store: Store) -> pl.DataFrame:
    """Of the attempts that count. An interrupted one is spent, but is not the entrant's doing."""
    keys = col(AttemptRow.match_id), col(AttemptRow.entrant_id)
    unpriced = func.count() - func.count(col(ChargeRow.nanos))
    return store.frame(
        select(*keys, func.sum(ChargeRow.nanos).label("nanos"), unpriced.label("unpriced_calls"))
        .join(ChargeRow)
        .where(col(AttemptRow.stop).is_not(None))
        .group_by(*keys)
    )


def tally(results: pl.DataFrame) -> Tally:
    finished = results.drop_nulls("result").select("match_id", "side", "entrant", "result")
    pairs = finished.join(finished, on="match_id").filter(pl.col("side") < pl.col("side_right"))
    return Counter(
        Outcome(second, first) if result == "loss" else Outcome(first, second, drawn=result == "draw")
        for first, second, result in pairs.select("entrant", "entrant_right", "result").iter_rows()
    )


def select_results(stored: pl.DataFrame, objective: str | None = None, earlier: bool = False) -> pl.DataFrame:
    """The current tournament's, or with `earlier` every stored one, each definition of a name kept apart."""
    results = stored if earlier else stored.filter("current")
    if objective is not None and objective not in (known := set(results["objective"])):
        cure = suggest(objective, known) if known else "Run a tournament first."
        raise UserError(f"--objective: no match was scheduled on {objective!r}. {cure}")
    redefined = pl.col("entrant_id").n_unique().over("entrant") > 1
    label = pl.format("{}@{}", "entrant", pl.col("entrant_id").str.head(6))
    results = results.with_columns(entrant=pl.when(redefined).then(label).otherwise("entrant"))
    return results if objective is None else results.filter(objective=objective)


def standings(
    stored: pl.DataFrame, objective: str | None = None, method: str = "trueskill", earlier: bool = False
) -> Standings:
    """Of the rows that `match_results` gives."""
    results = select_results(stored, objective, earlier)
    finished = results.drop_nulls("result")
    cost = pl.when(pl.sum("unpriced_calls") == 0).then(pl.sum("nanos") / NANOS)
    ranked = rank(tally(results), method)
    costs = finished.group_by("entrant").agg(cost_usd=cost)
    table = ranked.table.drop("cost_usd").join(costs, on="entrant", how="left", maintain_order="left")

    notes = list(ranked.notes)
    if unfinished := (total := results["match_id"].n_unique()) - finished["match_id"].n_unique():
        notes.append(
            f"{unfinished} of {total} matches are unfinished and not counted. `prizefight run` goes on."
        )
    if waiting := sorted(set(results["entrant"]) - set(finished["entrant"])):
        notes.append(f"No finished match yet for: {', '.join(waiting)}.")
    if not earlier and (old := stored.filter(~pl.col("current")).drop_nulls("result")["match_id"].n_unique()):
        notes.append(f"Matches from earlier configurations are left out: {old}. `--earlier` includes them.")
    return Standings(table, notes)
