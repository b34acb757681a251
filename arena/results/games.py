"""The table of every stored game."""

from collections.abc import Callable

import polars as pl
from sqlmodel import col, select

from arena.store.database import Store
from arena.store.tables import COUNTED_ROUND, MatchRow, RoundRow
from arena.tournament.objective import outcome
from arena.tournament.stored_rounds import load_round

GAMES = {
    **{"match_id": str, "round": int, "game": int, "side": int, "seat": int},
    **{"result": str, "moves": int, "ending": str, "forfeit": bool},
}


def games(store: Store, sides: pl.DataFrame, clean: Callable[[str], str]) -> pl.DataFrame:
    """Return a row for each side of each game. `clean` makes a referee's words safe to keep in a frame."""
    query = select(RoundRow.match_id, RoundRow.number).join(MatchRow)
    wanted, frames = set(sides["match_id"]), [pl.DataFrame(schema=GAMES)]
    for id, number in store.rows(query.where(col(RoundRow.number) > 0, COUNTED_ROUND)):
        if id in wanted and (played := store.call(load_round, id, number)):
            rows = [
                (id, number, n, side, seat, outcome(side, g), g.moves, clean(g.ending), g.forfeits[side])
                for n, g in enumerate(played.games, start=1)
                for seat, side in enumerate(g.seats)
            ]
            frames.append(pl.DataFrame(rows, GAMES, orient="row"))
    named = sides.select("match_id", "objective", "side", "entrant")
    return named.join(pl.concat(frames), on=["match_id", "side"]).sort(
        "objective", "match_id", "round", "game", "side"
    )
