"""How large each edit was, and whether its author then ran the tests. Both come from stored facts."""

import json
import re
from collections.abc import Iterator, Sequence
from posixpath import basename
from typing import Any

import polars as pl
from sqlalchemy import select
from sqlmodel import Session, col

from arena.store.attempts import IS_FINISHED, load_transcript
from arena.store.database import Store, insert_new
from arena.store.snapshots import diff_snapshots
from arena.store.tables import (
    AttemptRow,
    EditRow,
    JobRow,
    MatchRow,
    ObjectiveRow,
    RoundRow,
    SideRow,
    VerdictRow,
)
from arena.transcript import Event, Reply

SIZES = ("files_changed", "files_added", "files_deleted", "lines_added", "lines_removed")
SCHEMA: dict[str, Any] = {"work_id": pl.String, **dict.fromkeys(SIZES, pl.Int64), "tested": pl.Boolean}
HERE_DOCUMENT = re.compile(r"(?ms)<<-? ?['\"]?(\w+)['\"]?([^\n]*)\n(.*?)(?:^\s*\1$|\Z)")
EDIT_TOOL, PROSE = re.compile("(?i)edit|write|patch|replace"), (".md", ".txt", ".rst")
WRITES = r"\b(?:(?:sed|perl)(?: -\w+)* -\w*i|(?:tee|patch|apply_patch|git apply|mv|cp|rm) )|\.write\w*\("
REDIRECTS = r"(?<![\d&<>=-])>>? ?['\"]?(?P<target>[\w./-]+)"
BEFORE = (
    r"(?:^|[;&|(\n]) *(?:(?:\w+=\S*|timeout \S+|python[\d.]*|-\w|npx|\w+ run|(?:ba)?sh|node) ){0,6}[\w./-]*?"
)
RUNNER = r"pytest|unittest|tox|jest|vitest|mocha|spar\.py|tests?\w*\.(?:py|sh|js)|--test"
BUILDER = r"(?:go|cargo|npm|pnpm|yarn|mvnw?|gradlew?|make|manage\.py) [^;&|\n]{0,200}?(?:test|check)"
ACTION = re.compile(rf"(?P<test>{BEFORE}(?:{RUNNER}|{BUILDER})\b)|{WRITES}|{REDIRECTS}")


def ran_tests_last(transcript: Sequence[Event], changed: Sequence[str]) -> bool | None:
    """Reads the commands to say if tests ran after the last edit of code. It is None if no edit is seen."""
    names, tested = [basename(path) for path in changed if not path.endswith(PROSE)], None
    for call in (call for event in transcript if isinstance(event, Reply) for call in event.calls):
        is_about_code = any(
            name in call.command or name in json.dumps(call.arguments) for name in names[:200]
        )
        if EDIT_TOOL.search(call.tool):
            tested = False if is_about_code else tested
            continue
        command = HERE_DOCUMENT.sub(
            lambda text: f"{' .write(' * ('.write' in text[3])}{text[2]}\n", call.command
        )
        for action in ACTION.finditer(command):
            if action["test"]:
                tested = None if tested is None else True
            elif (action["target"] is None and is_about_code) or basename(action["target"] or "") in names:
                tested = False
    return tested


def edits(store: Store, outside: bool = False) -> pl.DataFrame:
    """Return a row for each piece of work. What `record_edits` has not stored yet is measured now."""
    stored = store.frame(select(EditRow.metadata.tables["edit"])).cast(pl.Schema(SCHEMA))
    new = [row.model_dump() for row in store.call(_measure_missing, outside)]
    return pl.concat([stored, pl.DataFrame(new, SCHEMA)])


def record_edits(store: Store) -> None:
    store.call(insert_new, store.call(_measure_missing, False))


def _measure_missing(session: Session, outside: bool) -> list[EditRow]:
    rows = {}
    for work_id, before, after, attempt_id in _unmeasured(session, outside):
        files = diff_snapshots(session, before, after) if before != after else []
        transcript = load_transcript(session, attempt_id) if files and attempt_id else []
        rows[work_id] = EditRow(
            work_id=work_id,
            files_changed=len(files),
            files_added=sum(file.before is None for file in files),
            files_deleted=sum(file.after is None for file in files),
            lines_added=sum(file.count("+") for file in files),
            lines_removed=sum(file.count("-") for file in files),
            tested=ran_tests_last(transcript, [file.path for file in files]),
        )
    return [*rows.values()]


def _unmeasured(session: Session, outside: bool) -> Iterator[tuple[str, str, str, int | None]]:
    """Yields each work's id, its snapshots before and after, and its attempt."""
    measured, attempt, database = select(col(EditRow.work_id)), col(AttemptRow.id), session.connection()
    jobs = (
        select(col(JobRow.work_id), col(VerdictRow.base_id), col(VerdictRow.snapshot_id), attempt)
        .select_from(JobRow)
        .join(VerdictRow)
        .outerjoin(AttemptRow, (col(AttemptRow.work_id) == JobRow.work_id) & IS_FINISHED)
        .where(col(JobRow.current), col(JobRow.work_id).not_in(measured))
    )
    for work_id, before, after, id in database.execute(jobs if outside else jobs.where(attempt > 0)).all():
        if before and after:
            yield work_id, before, after, id
    own_side = (col(SideRow.match_id) == MatchRow.id) & (col(SideRow.entrant_id) == AttemptRow.entrant_id)
    previous = (col(RoundRow.match_id) == MatchRow.id) & (col(RoundRow.number) == col(AttemptRow.round) - 1)
    rounds: Any = select(col(AttemptRow.work_id), col(AttemptRow.snapshot_id), attempt, col(SideRow.side))
    rounds = (
        rounds.add_columns(col(RoundRow.snapshots), col(ObjectiveRow.starter_id))
        .select_from(AttemptRow)
        .join(MatchRow)
        .join(ObjectiveRow)
        .join(SideRow, own_side)
        .outerjoin(RoundRow, previous)
        .where(IS_FINISHED, col(AttemptRow.work_id).not_in(measured))
    )
    for work_id, after, id, side, earlier, starter in database.execute(rounds).all():
        yield work_id, earlier[side] if earlier else starter, after, id
