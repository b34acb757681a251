"""Ratings as they would have stood after each match, fed to the `trueskill` package one at a time."""

from collections import defaultdict
from collections.abc import Sequence

import polars as pl

from arena.stats.ratings import MAX_DRAW_SHARE

ORDER_NOTE = (
    "This history rates one match at a time as they ended, so it depends on their order. "
    "The standings do not: quote those."
)
SCHEMA = {"match": pl.Int64, "match_id": pl.String, "entrant": pl.String, "mu": pl.Float64}


def rating_history(matches: pl.DataFrame, order: Sequence[str]) -> pl.DataFrame:
    """A row for each side of each finished match, with its rating after that match."""
    import trueskill  # after `ratings`, which hushes the warning of its first import

    places = defaultdict[str, dict[str, int]](dict)
    finished = matches.drop_nulls("result").select("match_id", "entrant", "place")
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
    return pl.DataFrame(rows, SCHEMA, orient="row")
