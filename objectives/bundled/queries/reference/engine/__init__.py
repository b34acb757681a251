"""Filters each table before joining it, and joins and groups by hashing."""

from collections import defaultdict

from engine.operators import AGGREGATES, COMPARISONS


def execute(tables: dict, query: dict) -> list[list]:
    def matching(table: dict) -> list[list]:
        rows = table["rows"]
        for column, comparison, value in query.get("where", []):
            if column in table["columns"]:
                at, test = table["columns"].index(column), COMPARISONS[comparison]
                rows = [row for row in rows if test(row[at], value)]
        return rows

    columns, rows = tables[query["from"]]["columns"], matching(tables[query["from"]])
    for name, left, right in query.get("join", []):
        index, here, there = defaultdict(list), columns.index(left), tables[name]["columns"].index(right)
        for other in matching(tables[name]):
            index[other[there]].append(other)
        rows = [row + other for row in rows for other in index.get(row[here], ())]
        columns = columns + tables[name]["columns"]

    at, groups = {column: number for number, column in enumerate(columns)}, defaultdict(list)
    for number, row in enumerate(rows):
        groups[tuple(row[at[c]] for c in query["group"]) if "group" in query else number].append(row)

    def value(item, members: list[list]):
        if isinstance(item, str):
            return members[0][at[item]]
        return AGGREGATES[item[0]]([row[at[item[1]]] for row in members])

    result = [[value(item, members) for item in query["select"]] for members in groups.values()]
    return sorted(result, reverse=query.get("descending", False))[: query.get("limit")]
