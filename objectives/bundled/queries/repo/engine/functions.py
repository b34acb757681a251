"""The aggregate functions and the window functions."""

from itertools import accumulate

from engine.parser import Window

AGGREGATES = {
    "COUNT": len,
    "COUNT DISTINCT": lambda values: len(set(values)),
    "SUM": lambda values: sum(values) if values else None,
    "MIN": lambda values: min(values, default=None),
    "MAX": lambda values: max(values, default=None),
}


def over_partition(window: Window, values: list, keys: list[tuple]) -> list:
    """Returns the function's value for each row of a sorted partition. `keys` are what it is sorted by."""
    if window.function == "ROW_NUMBER":
        return [*range(1, len(values) + 1)]
    if window.function == "RANK":
        ranks = {}
        return [ranks.setdefault(key, rank) for rank, key in enumerate(keys, start=1)]
    if window.function == "LAG":
        return [None, *values[:-1]]

    def total(frame):
        return AGGREGATES[window.function]([value for value in frame if value is not None])

    if not window.order:
        return [total(values)] * len(values)
    if window.preceding is None:
        return [*accumulate(values, lambda so_far, value: total([so_far, value]))]
    return [total(values[max(end - window.preceding, 0) : end + 1]) for end in range(len(values))]
