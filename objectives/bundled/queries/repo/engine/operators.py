"""The steps of a query. A row is a dict from column to value."""

import operator

COMPARISONS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "in": lambda value, options: value in options,
}
AGGREGATES = {"count": len, "sum": sum, "min": min, "max": max, "distinct": lambda values: len(set(values))}


def scan(table: dict) -> list[dict]:
    return [dict(zip(table["columns"], row, strict=True)) for row in table["rows"]]


def join(rows: list[dict], others: list[dict], left: str, right: str) -> list[dict]:
    return [{**row, **other} for row in rows for other in others if row[left] == other[right]]


def keep(rows: list[dict], column: str, comparison: str, value) -> list[dict]:
    return [row for row in rows if COMPARISONS[comparison](row[column], value)]


def group(rows: list[dict], columns: list[str]) -> list[list[dict]]:
    keys, groups = [], []
    for row in rows:
        key = [row[column] for column in columns]
        if key not in keys:
            keys.append(key)
            groups.append([])
        groups[keys.index(key)].append(row)
    return groups


def project(members: list[dict], select: list) -> list:
    return [
        members[0][item] if isinstance(item, str) else AGGREGATES[item[0]]([row[item[1]] for row in members])
        for item in select
    ]
