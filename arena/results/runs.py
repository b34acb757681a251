"""The table of runs, and the table of how the entrants were set up."""

import json
import re
from collections.abc import Mapping
from typing import Any

import polars as pl
from sqlalchemy import select
from sqlmodel import col, func

from arena.entrant import Limits
from arena.ids import identify
from arena.results.costs import IS_OWN, UNPRICED_CALLS, in_dollars, known_total, sum_charges
from arena.results.study import public
from arena.results.table import ENTRANT_LABEL
from arena.store.attempts import IS_FINISHED
from arena.store.database import Store
from arena.store.tables import (
    AttemptRow,
    ChargeRow,
    EntrantRow,
    JobRow,
    MatchRow,
    MemberRow,
    NamedRunRow,
    RoundRow,
    SideRow,
    VerdictRow,
)

SETTINGS = ("model", "agent", "params", "instructions", "files", "prompts", "limits", "seed", "other")
# The values of these keys may hold a private address or path, so only a hash of each is shown.
OTHER = ("base_url", "command", "program", "env", "tools")


def runs(store: Store) -> pl.DataFrame:
    """Returns a row for each run, oldest first. Its cost includes the attempts that it shares with others."""
    run_id, unit = col(MemberRow.run_id), col(MemberRow.unit_id)
    named: Any = select(col(NamedRunRow.id).label("run_id"), col(NamedRunRow.name).label("run"))
    frame = store.frame(
        named.add_columns(*(getattr(NamedRunRow, n) for n in ("started_at", "version", "fresh")))
    )
    of_jobs = select(run_id).join(JobRow, unit == JobRow.id)
    of_sides = select(run_id).join(SideRow, unit == SideRow.match_id)
    ended = (unit == RoundRow.match_id) & (col(RoundRow.number) == MemberRow.rounds)
    counts = [
        of_jobs.outerjoin(VerdictRow)
        .where(col(MemberRow.skipped).is_not(True))
        .add_columns(func.count(col(VerdictRow.job_id)).label("graded"), func.count().label("task_attempts")),
        select(run_id, func.count(col(RoundRow.match_id)).label("played"), func.count().label("matches"))
        .select_from(MemberRow)
        .join(MatchRow, unit == MatchRow.id)
        .outerjoin(RoundRow, ended)
        .where(~col(MatchRow.cross_play)),
    ]
    for query in counts:
        frame = frame.join(store.frame(query.group_by(run_id)), on="run_id", how="left")
    named_in = (query.join(EntrantRow).add_columns(col(EntrantRow.name)) for query in (of_jobs, of_sides))
    names = pl.concat(store.frame(query.distinct()) for query in named_in).unique().sort("name")
    charges = sum_charges(run_id, nanos=known_total(ChargeRow.nanos, IS_OWN), unpriced=UNPRICED_CALLS)
    in_match = (unit == AttemptRow.match_id) & (col(AttemptRow.round) <= MemberRow.rounds)
    for_job = charges.join(JobRow, col(JobRow.work_id) == AttemptRow.work_id).join(
        MemberRow, unit == JobRow.id
    )
    costs = pl.concat(store.frame(q.where(IS_FINISHED)) for q in (for_job, charges.join(MemberRow, in_match)))
    cost = pl.when(pl.sum("unpriced") == 0).then(in_dollars(pl.sum("nanos")))
    return (
        frame.with_columns(pl.col("graded", "task_attempts", "played", "matches").fill_null(0))
        .with_columns(pl.col("started_at").cast(pl.Datetime("us")).dt.strftime("%Y-%m-%dT%H:%M:%SZ"))
        .join(names.group_by("run_id").agg(entrants=pl.col("name").str.join(", ")), on="run_id", how="left")
        .join(costs.group_by("run_id").agg(cost_usd=cost), on="run_id", how="left")
        .sort("started_at", "run_id")
        .drop("run_id")
    )


def entrant_settings(store: Store) -> pl.DataFrame:
    """Returns a row for each current entrant, with its settings as text. It holds no address or path."""
    of_jobs = select(col(JobRow.entrant_id), col(JobRow.terms)).filter_by(current=True, outside=False)
    of_sides = (
        select(col(SideRow.entrant_id), col(MatchRow.terms))
        .join(MatchRow)
        .filter_by(current=True, cross_play=False)
    )
    terms = {id: each for query in (of_sides, of_jobs) for id, each in store.rows(query.distinct())}
    stored = store.call(lambda session: [session.get_one(EntrantRow, id) for id in terms])
    rows = [
        {"entrant": row.name, "entrant_id": row.id, **_settings(row, terms[row.id])}
        for row in stored
        if "codebase" not in row.definition
    ]
    frame = pl.DataFrame(rows, dict.fromkeys(("entrant", "entrant_id", *SETTINGS), pl.String))
    return frame.with_columns(entrant=ENTRANT_LABEL).sort("entrant")


def _settings(row: EntrantRow, terms: Mapping[str, Any]) -> dict[str, str]:
    def listed(values: Mapping[str, Any]) -> str:
        return ", ".join(
            f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in sorted(values.items())
        )

    def hashed(values: Mapping[str, Any]) -> str:
        return ", ".join(f"{name} ({identify(value)[:6]})" for name, value in values.items())

    definition = row.definition
    own_agent = "its own command" if "command" in definition else "the shell loop"
    baseline = definition.get("baseline")
    agent = definition.get("agent") or (f"baseline {baseline}" if baseline else own_agent)
    model = re.sub(r"(?<=/)[/~].*/|arn:aws.*/", "…/", definition.get("model", ""))  # a path, or an account
    return {
        "model": model,
        "agent": f"{agent} {row.agent_version or ''}".strip(),
        "params": public(listed(definition.get("params", {}))),
        "instructions": public(definition.get("instructions", "")),
        "files": hashed(definition.get("files", {})),
        "prompts": hashed(definition.get("prompts", {})),
        "limits": listed(
            Limits().model_dump(exclude_none=True) | terms.get("limits", {}) | definition.get("limits", {})
        ),
        "seed": str(terms.get("seed", "")),
        "other": hashed({name: definition[name] for name in OTHER if name in definition}),
    }
