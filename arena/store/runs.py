"""Records which matches, jobs and reviews each run had, so that an earlier run can be shown again."""

from collections.abc import Sequence
from importlib.metadata import version
from itertools import count
from typing import Any

from sqlalchemy import Engine, Select, event, literal, null, select
from sqlmodel import Session, SQLModel, col, delete, insert

from arena.errors import UserError, suggest
from arena.ids import identify
from arena.store.database import Store
from arena.store.tables import JobRow, MatchRow, MemberRow, ModelQueryRow, NamedRunRow

IS_MEMBER = "member.unit_id IS NOT NULL"
# What these columns held in a run. Probes and searches for wide tests belong to no run.
IN_A_RUN = {
    "match": {
        "current": IS_MEMBER,
        "rounds": "COALESCE(member.rounds, unit.rounds)",
        "confidence": "member.confidence",
    },
    "job": {"current": IS_MEMBER, "skipped": "COALESCE(member.skipped, FALSE)"},
    "inquiry": {"current": f"""({IS_MEMBER} OR unit."current" AND unit.kind <> 'review')"""},
}


def stored_runs(session: Session) -> dict[str, NamedRunRow]:
    """Returns the runs by name, oldest first."""
    query = select(NamedRunRow).order_by(col(NamedRunRow.started_at), col(NamedRunRow.id))
    return {run.name: run for run in session.scalars(query)}


def begin_run(
    session: Session, plan_id: str, name: str | None = None, fresh: str | None = None, kind: str = "run"
) -> NamedRunRow:
    """Finds the run that this plan resumes, or else starts one. Raises UserError if the name is taken."""
    runs = stored_runs(session)
    check_name_is_free(runs.get(name or ""), plan_id)
    if same := [run for run in runs.values() if run.plan_id == plan_id and name in (None, run.name)]:
        return same[-1]
    name = name or next(f"{kind}-{n}" for n in count(len(runs) + 1) if f"{kind}-{n}" not in runs)
    session.add(run := NamedRunRow(name=name, plan_id=plan_id, fresh=fresh, version=version("prizefight")))
    session.flush()
    return run


def check_name_is_free(run: NamedRunRow | None, plan_id: str) -> None:
    if run and run.plan_id != plan_id:
        hint = f", and add --from {run.name} to keep its fresh attempts" if run.fresh else ""
        raise UserError(
            f"--name: the run {run.name!r} had another config or grading. Choose a new name{hint}."
        )


def run_named(session: Session, name: str) -> NamedRunRow:
    if name not in (runs := stored_runs(session)):
        raise UserError(f"There is no run {name!r:.80}. {suggest(name, runs)}")
    return runs[name]


def current_units(matches: bool = True, jobs: bool = True) -> list[Select[Any]]:
    """Selects the members' columns for the units that results commands show by default."""
    of_matches = select(col(MatchRow.id), col(MatchRow.rounds), col(MatchRow.confidence), null())
    of_jobs = select(col(JobRow.id), null(), null(), col(JobRow.skipped)).where(col(JobRow.current))
    of_reviews = select(col(ModelQueryRow.id), null(), null(), null()).filter_by(current=True, kind="review")
    return [of_matches.where(col(MatchRow.current))] * matches + [of_jobs, of_reviews] * jobs  # type: ignore[return-value]


def record_members(session: Session, run: NamedRunRow, units: Sequence[Select[Any]]) -> None:
    session.exec(delete(MemberRow).where(col(MemberRow.run_id) == run.id))
    for query in units:
        columns = "unit_id", "rounds", "confidence", "skipped", "run_id"
        session.exec(insert(MemberRow).from_select(columns, query.add_columns(literal(run.id))))


def record_current(session: Session, kind: str, units: Sequence[Select[Any]]) -> str:
    """Records these units as a run, for a command that has no plan of its own. Returns the run's name."""
    plan_id = identify([sorted(map(list, session.execute(query))) for query in units])
    run = begin_run(session, plan_id, kind=kind)
    record_members(session, run, units)
    return run.name


def show_run(store: Store, name: str) -> None:
    """Makes a store read as if this run were the last. Views take the place of the tables that differ."""
    run = store.call(run_named, name)
    views = [_view(store.engine, table, run) for table in IN_A_RUN]

    def create_views(connection: Any, _: object) -> None:
        for view in views:
            connection.execute(view)
        connection.commit()

    store.engine.dispose()
    event.listen(store.engine, "connect", create_views)
    store.run = name


def _view(engine: Engine, table: str, run: NamedRunRow) -> str:
    names = (column.name for column in SQLModel.metadata.tables[table].c)
    columns = ", ".join(f'{IN_A_RUN[table].get(name) or f"unit.{name}"} AS "{name}"' for name in names)
    source = f'main."{table}"' if engine.dialect.name == "sqlite" else f'"{table}"'
    joined = f"{source} AS unit LEFT JOIN member ON member.run_id = {run.id:d} AND member.unit_id = unit.id"
    return f'CREATE TEMPORARY VIEW "{table}" AS SELECT {columns} FROM {joined}'
