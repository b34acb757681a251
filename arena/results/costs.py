"""Money in tables."""

import polars as pl

from arena.money import NANOS


def in_dollars(nanos: pl.Expr) -> pl.Expr:
    """polars divides by multiplying by the reciprocal, which alone would make $4,000 4000.0000000000005."""
    return (nanos / NANOS).round(9)
