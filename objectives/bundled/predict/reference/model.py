"""A linear model with a pace for each vehicle, fitted one weight at a time with outliers' errors clipped."""

from collections import defaultdict

SWEEPS, CLIP = 25, 10


def features(row: dict[str, str]) -> dict[str, float]:
    km = float(row["km"])
    return {
        "base": 1,
        f"km by {row['vehicle']}": km,
        f"km at {int(float(row['hour']))}": km / 4,
        "stops": float(row["stops"]),
        row["courier"]: 1,
    }


def fit(rows: list[dict[str, str]]):
    errors, columns, weights = [float(row["minutes"]) for row in rows], defaultdict(list), defaultdict(float)
    for number, row in enumerate(rows):
        for name, value in features(row).items():
            columns[name].append((number, value))
    for _ in range(SWEEPS):
        for name, column in columns.items():
            pull = sum(value * max(-CLIP, min(CLIP, errors[number])) for number, value in column)
            step = pull / (5 + sum(value**2 for _, value in column))
            weights[name] += step
            for number, value in column:
                errors[number] -= step * value
    return lambda row: sum(weights[name] * value for name, value in features(row).items())
