"""Runs a query's steps one after another."""

from engine.operators import group, join, keep, project, scan


def execute(tables: dict, query: dict) -> list[list]:
    rows = scan(tables[query["from"]])
    for name, left, right in query.get("join", []):
        rows = join(rows, scan(tables[name]), left, right)
    for column, comparison, value in query.get("where", []):
        rows = keep(rows, column, comparison, value)
    groups = group(rows, query["group"]) if "group" in query else [[row] for row in rows]
    result = [project(members, query["select"]) for members in groups]
    return sorted(result, reverse=query.get("descending", False))[: query.get("limit")]
