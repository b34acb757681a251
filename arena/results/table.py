"""What all result tables share: the type that carries their notes, and the way they name entrants."""

from typing import NamedTuple

import polars as pl

from arena.errors import UserError, suggest

# Two definitions under one name are never pooled. Each is labelled with the start of its id.
ENTRANT_LABEL = (
    pl.when(pl.col("entrant_id").n_unique().over("entrant") > 1)
    .then(pl.format("{}@{}", "entrant", pl.col("entrant_id").str.head(6)))
    .otherwise("entrant")
)
IS_ENTRANT = pl.col("rung").is_null() | (pl.col("side") == 0)  # a ladder's other side is a fixed opponent
ROUNDS_BELOW = (pl.col("rung").fill_null(1) - 1) * pl.col("rounds")  # those played on a ladder's lower rungs


class ResultTable(NamedTuple):
    table: pl.DataFrame
    notes: list[str]  # what a reader must know before quoting the table


def only_entrant(
    frame: pl.DataFrame, name: str | None, lack: str, among: pl.DataFrame | None = None
) -> pl.DataFrame:
    """Apply `--entrant`. The name must be in `among`, or by default in the frame, or `lack` is the error."""
    known = set((frame if among is None else among)["entrant"])
    if name is not None and name not in known:
        raise UserError(f"--entrant: {name!r} {lack}. {suggest(name, known)}")
    return frame if name is None else frame.filter(entrant=name)
