"""The tables of matches and their rounds: head to head, the history of the ratings, and code health."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import polars as pl
from sqlalchemy import select
from sqlmodel import col

from arena.errors import UserError, suggest
from arena.results.code_health import stored_health
from arena.results.costs import IS_OWN, UNPRICED_CALLS, attempts, known_total, sum_charges
from arena.results.table import ENTRANT_LABEL
from arena.stats.ratings import MAX_DRAW_SHARE
from arena.store.attempts import IS_FINISHED
from arena.store.database import Store
from arena.store.tables import (
    COUNTED_ATTEMPT,
    AttemptRow,
    ChargeRow,
    MatchRow,
    ObjectiveRow,
    RoundRow,
    SideRow,
)
from arena.tournament.outcomes import match_results, round_places

MATCH_TITLE = pl.concat_str(
    "objective",
    pl.when("cross_play").then(pl.lit(" cross-play")),
    pl.format(" #{}", "number"),
    pl.format(" rung {}", "rung"),
    ignore_nulls=True,
)
RECORD = {
    name: (pl.col("result") == result).sum().cast(pl.Int64)
    for name, result in {"wins": "win", "draws": "draw", "losses": "loss"}.items()
}
HISTORY = {"match": pl.Int64, "match_id": pl.String, "entrant": pl.String, "mu": pl.Float64}
PLAYED = {
    "match_id": str,
    **dict.fromkeys(("round", "side", "games", "wins", "draws", "forfeits"), int),
    **{"significant": bool, "invalid": str, "result": str},
}
OF_ATTEMPT = ("attempt_id", "stop", "steps", "seconds", "cost_usd", "snapshot_id", "work_id")
HEALTH_FIGURES = ("size", "files", "lines", "duplication", "erosion")


def matches_with_costs(store: Store) -> pl.DataFrame:
    """Add each side's cost to `match_results`. Interrupted attempts are not the entrant's cost."""
    sides, keys = match_results(store), (col(AttemptRow.match_id), col(AttemptRow.entrant_id))
    query = sum_charges(*keys, nanos=known_total(ChargeRow.nanos, IS_OWN), unpriced_calls=UNPRICED_CALLS)
    costs = store.frame(query.join(MatchRow).where(IS_FINISHED, COUNTED_ATTEMPT))
    joined = sides.join(costs, on=["match_id", "entrant_id"], how="left", maintain_order="left")
    return joined.with_columns(pl.col("nanos", "unpriced_calls").fill_null(0))


def select_matches(stored: pl.DataFrame, objective: str | None = None, earlier: bool = False) -> pl.DataFrame:
    """Keep the current tournament's matches, or all of them if `earlier` is set, and label the entrants."""
    matches = stored if earlier else stored.filter("current")
    if objective is not None and objective not in (known := set(matches["objective"])):
        hint = suggest(objective, known) if known else "Run a tournament first."
        raise UserError(f"--objective: no match was scheduled on {objective!r}. {hint}")
    matches = matches.with_columns(entrant=ENTRANT_LABEL)
    return matches if objective is None else matches.filter(objective=objective)


def list_matches(matches: pl.DataFrame) -> pl.DataFrame:
    """Return one row for each match, with its title and its entrants."""
    return matches.group_by("match_id", maintain_order=True).agg(
        MATCH_TITLE.first().alias("title"),
        pl.first("rounds_played", "rounds"),
        entrants=pl.col("entrant").str.join(" v "),
    )


def matches_of(store: Store, matches: pl.DataFrame, name: str, rival: str | None) -> pl.DataFrame:
    """Return an entrant's side of each of its matches, with its rivals and the places in each round."""
    own, others = matches.filter(entrant=name), matches.filter(pl.col("entrant") != name)
    if rival:
        own = own.join(others.filter(entrant=rival), on="match_id", how="semi", maintain_order="left")
    rivals = others.group_by("match_id").agg(rivals=pl.col("entrant").str.join(", "), theirs=pl.max("score"))
    ids = select(col(SideRow.match_id)).where(col(SideRow.entrant_id).in_(set(own["entrant_id"])))
    played = round_places(store, col(RoundRow.match_id).in_(ids))
    places = played.group_by("match_id").agg(pl.col("places").sort_by("number"))
    own = own.join(rivals, on="match_id", maintain_order="left").with_columns(title=MATCH_TITLE)
    return own.join(places, on="match_id", how="left", maintain_order="left")


def head_to_head(matches: pl.DataFrame) -> pl.DataFrame:
    sides = matches.drop_nulls("result").select("match_id", "entrant", "place")
    pairs = sides.join(sides.rename({"entrant": "rival", "place": "theirs"}), on="match_id")
    lead = pl.col("theirs") - pl.col("place")
    return (
        pairs.filter(pl.col("entrant") != pl.col("rival"))
        .group_by("entrant", "rival")
        .agg(wins=(lead > 0).sum(), draws=(lead == 0).sum(), losses=(lead < 0).sum())
        .cast({pl.UInt32: pl.Int64})
        .sort("entrant", "rival")
    )


def rating_history(store: Store, matches: pl.DataFrame) -> pl.DataFrame:
    """Give the live matches to the `trueskill` package one at a time, in the order that they ended."""
    import trueskill  # `ratings` must import it first, to silence the warning of its first import

    query = select(col(RoundRow.match_id)).join(MatchRow).where(col(RoundRow.number) == MatchRow.rounds)
    order = store.frame(query.order_by(col(RoundRow.ended_at), col(RoundRow.match_id)))["match_id"]
    places = defaultdict[str, dict[str, int]](dict)
    finished = matches.drop_nulls("result").filter(cross_play=False).select("match_id", "entrant", "place")
    for match_id, entrant, place in finished.iter_rows():
        places[match_id][entrant] = place
    ties = sum(len(match) - len(set(match.values())) for match in places.values())
    draw_share = ties / max(finished.height - len(places), 1)
    model = trueskill.TrueSkill(tau=0, draw_probability=min(draw_share, MAX_DRAW_SHARE))
    ratings, rows = defaultdict[str, trueskill.Rating](model.create_rating), []
    for number, match_id in enumerate((id for id in order if id in places), start=1):
        match = places[match_id]
        for team in model.rate([{name: ratings[name]} for name in match], list(match.values())):
            ratings.update(team)
        rows += [(number, match_id, name, ratings[name].mu) for name in match]
    return pl.DataFrame(rows, HISTORY, orient="row")


def round_result(side: int, places: Sequence[int]) -> str:
    return "loss" if places[side] else "win" if places.count(0) == 1 else "draw"


def rounds(
    store: Store, sides: pl.DataFrame, match_id: str | None, clean: Callable[[str], str]
) -> pl.DataFrame:
    """Return a row for each side of each round that has begun. `result` is null until its games are played.

    `clean` replaces the characters in a bot's error that are not safe to store in a frame or to show.
    """
    of_match = col(AttemptRow.match_id)
    tries = attempts(store, of_match == match_id if match_id else of_match.is_not(None))
    # Keep the attempt that finished, or else the last. On a cluster, two may run at the same time.
    tries = tries.sort(pl.col("stop").is_not_null(), "attempt_id")
    keys = ["match_id", "round", "entrant_id"]
    tries = tries.unique(keys, keep="last").select(*keys, *OF_ATTEMPT)
    played = _played(store, match_id, clean)
    begun = pl.concat([frame.select("match_id", "round") for frame in (played, tries)]).unique()
    return (
        sides.select("match_id", "objective", "side", "entrant", "entrant_id", "rounds")
        .join(begun, on="match_id")
        .filter(pl.col("round") <= pl.col("rounds"))
        .drop("rounds")
        .join(played, on=["match_id", "round", "side"], how="left")
        .join(tries, on=keys, how="left")
        .sort("objective", "match_id", "round", "side")
    )


def _played(store: Store, match_id: str | None, clean: Callable[[str], str]) -> pl.DataFrame:
    query = select(RoundRow.metadata.tables["round"]).where(col(RoundRow.number) > 0)
    query = query.where(col(RoundRow.match_id) == match_id) if match_id else query
    with store.session() as session:
        stored = session.connection().execute(query).all()
    rows = []
    for row in stored:
        for side, error in enumerate(row.invalid):
            games = sum(row.wins) + row.draws, row.wins[side], row.draws, row.forfeits[side]
            outcome = row.significant, error and clean(error), round_result(side, row.places)
            rows.append((row.match_id, row.number, side, *games, *outcome))
    return pl.DataFrame(rows, PLAYED, orient="row")


def round_health(store: Store, sides: pl.DataFrame, match_id: str | None) -> pl.DataFrame:
    named = sides.filter(replayed=False).select("match_id", "objective", "side", "entrant")
    health = named.join(stored_health(store, match_id), on=["match_id", "side"])
    return health.sort("objective", "match_id", "side", "round")


def mean_health(health: pl.DataFrame) -> pl.DataFrame:
    """Average each objective, entrant and round over the matches. A climb of a ladder is one match."""
    carried = (pl.col("round") == 0) & (pl.col("age") > 0)  # it is counted as the end of the rung below
    edited = health.drop_nulls("age").filter(~carried).with_columns(round="age")
    keys = "objective", "entrant", "round"
    return edited.group_by(keys).agg(pl.mean(*HEALTH_FIGURES)).sort(keys)


def objective_of(store: Store, match_id: str) -> ObjectiveRow:
    return store.get(ObjectiveRow, store.get(MatchRow, match_id).objective_id)


def codebases_after(store: Store, match_id: str, number: int, sides: int) -> list[str]:
    """Return each side's snapshot. On a ladder, the snapshots of round 0 are not the starter."""
    played = store.call(lambda session: session.get(RoundRow, (match_id, number)))
    return played.snapshots if played else [objective_of(store, match_id).starter_id] * sides
