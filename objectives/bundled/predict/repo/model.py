"""A straight line through distance and time."""

from statistics import linear_regression


def fit(rows: list[dict[str, str]]):
    slope, intercept = linear_regression(
        [float(row["km"]) for row in rows], [float(row["minutes"]) for row in rows]
    )
    return lambda row: intercept + slope * float(row["km"])
