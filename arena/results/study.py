"""Says how the results were made. It is for publishing, so it holds no key, private address or path."""

import re
from collections.abc import Iterator
from importlib.metadata import version

import polars as pl
from sqlmodel import col, func, select

from arena.errors import counted
from arena.results.costs import IS_CURRENT
from arena.store.database import Store
from arena.store.tables import (
    AttemptRow,
    JobRow,
    MatchRow,
    MemberRow,
    NamedRunRow,
    ObjectiveRow,
    TaskRow,
    VerdictRow,
)

PRIVATE = {
    "[address]": r"\b\w+://[^\s\"']+|\b\d{1,3}(\.\d{1,3}){3}(:\d+)?\b|\b[\w.-]+\.(internal|local|corp|lan)\b(:\d+)?",
    "[key]": r"\b(sk|pk|gh[pousr]|github_pat|hf|xai|gsk)[-_][\w-]{16,}|\b(AKIA|AIza)[\w-]{12,}"
    r"|(?<=Bearer )[^\s\"]+",
    "[path]": r"(?<![\w.~])(/(?!workspace\b|logs\b|practice\b|rivals\b|repo\b)|~/)[\w.@-]+/[^\s\"',]*"
    r"|\b[A-Z]:\\[^\s\"',]+",
}
NAMED_SECRET = re.compile(
    r'(?i)((?:key|token|secret|password|authorization)"?\s*[:=]\s*)("[^"]+"|[^\s",]{8,})'
)


def public(text: str) -> str:
    """Masks what looks like an address, a key or a path on the user's machine."""
    for mask, pattern in PRIVATE.items():
        text = re.sub(pattern, mask, text)
    return NAMED_SECRET.sub(r"\1[key]", text)


def study(store: Store) -> pl.DataFrame:
    """Return a row for each fact about the current matches and tasks."""
    return pl.DataFrame([*_facts(store)], {"fact": str, "value": str}, orient="row")


def _facts(store: Store) -> Iterator[tuple[str, str]]:
    seeds = set()
    matches = select(ObjectiveRow.name, ObjectiveRow.id, MatchRow.terms, func.max(MatchRow.rounds))
    matches = matches.join(MatchRow).where(MatchRow.current, ~col(MatchRow.cross_play))
    objectives = set()
    for name, id, terms, rounds in store.rows(matches.group_by(*matches.selected_columns[:3])):
        seeds.add(terms["seed"])
        rules = f"{counted(rounds, 'round')} of up to {counted(terms['games'], 'game')}"
        objectives.add(f"{name} ({id[:10]}): {rules}{', with open code' * terms['transparent']}")
    yield from (("Objective", text) for text in sorted(objectives))

    jobs = select(JobRow.suite, func.count(col(JobRow.task_id).distinct()), func.max(JobRow.number))
    for suite, tasks, attempts in sorted(store.rows(jobs.where(JobRow.current).group_by(JobRow.suite))):
        yield "Suite", f"{suite}: {counted(tasks, 'task')}, with up to {counted(attempts, 'attempt')} at each"
    sources = select(TaskRow.repository).join(JobRow).where(JobRow.current).distinct()
    if repositories := sorted(filter(None, store.rows(sources))):
        yield "Repositories", ", ".join(repositories)
    job_terms = select(JobRow.terms).filter_by(current=True, outside=False).distinct()
    seeds |= {terms.get("seed") for terms in store.rows(job_terms)}
    if seeds := seeds - {None}:
        yield "Seed", ", ".join(map(str, sorted(seeds)))

    attempts = select(func.min(AttemptRow.started_at), func.max(AttemptRow.ended_at)).where(IS_CURRENT)
    verdicts = select(func.min(VerdictRow.ended_at), func.max(VerdictRow.ended_at)).join(JobRow)
    for fact, query in {"Attempts made": attempts, "Verdicts stored": verdicts.where(JobRow.current)}.items():
        if days := sorted({f"{time:%Y-%m-%d}" for time in store.rows(query)[0] if time}):
            yield fact, f"{' to '.join(days)} (UTC)"
    units = select(MatchRow.id).where(MatchRow.current).union_all(select(JobRow.id).where(JobRow.current))
    runs = select(NamedRunRow.version).join(MemberRow).where(col(MemberRow.unit_id).in_(units)).distinct()
    if versions := sorted(store.rows(runs)):
        yield "Run with", f"Prizefight {', '.join(versions)}"
    yield "Analysed with", f"Prizefight {version('prizefight')}"
