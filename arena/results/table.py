"""How a table names its entrants."""

import polars as pl

# Two definitions under one name are never pooled: each gets the start of its id.
ENTRANT_LABEL = (
    pl.when(pl.col("entrant_id").n_unique().over("entrant") > 1)
    .then(pl.format("{}@{}", "entrant", pl.col("entrant_id").str.head(6)))
    .otherwise("entrant")
)
