"""Transcripts as ATIF files."""

import json
from pathlib import Path

import polars as pl

from arena.errors import UserError
from arena.results.atif import to_atif
from arena.results.rounds import TITLE
from arena.words import suggest
from tui.export.destination import new_folder, write_file
from tui.results import Results
from tui.text import to_csv


def list_attempts(results: Results, entrant: str | None = None) -> pl.DataFrame:
    """Every attempt ever begun, with what it was an attempt at."""
    attempts = results.attempts()
    if entrant is not None:
        if entrant not in (known := set(attempts["entrant"])):
            raise UserError(f"--entrant: {entrant!r} has made no attempt. {suggest(entrant, known)}")
        attempts = attempts.filter(entrant=entrant)
    matches = results.stored_matches.group_by("match_id").agg(title=TITLE.first(), sides=pl.col("entrant"))
    rivals = pl.col("sides").list.set_difference(pl.concat_list("entrant")).list.sort().list.join(", ")
    work = pl.coalesce("task", pl.format("{} v {}, round {}", "title", rivals, "round"))
    return (
        attempts.join(matches, on="match_id", how="left")
        .join(results.stored_jobs.select("task", work_id="job_id"), on="work_id", how="left")
        .select(
            "attempt_id", "entrant", work.alias("work"), "stop", "steps", "cost_usd", "work_id", "match_id"
        )
        .sort("attempt_id")
    )


def export_transcript(results: Results, attempt_id: int, file: Path) -> None:
    if attempt_id not in results.attempts()["attempt_id"].to_list():
        raise UserError(f"There is no attempt {attempt_id}. `prizefight export transcript` lists them.")
    write_file(file, _atif(results, attempt_id))


def export_transcripts(results: Results, folder: Path, entrant: str | None = None) -> int:
    """Writes a file for each attempt, and an index. Returns how many attempts."""
    if (attempts := list_attempts(results, entrant)).is_empty():
        raise UserError("No attempt has begun, so there is no transcript. Type `prizefight run`.")
    with new_folder(folder) as draft:
        for attempt_id in attempts["attempt_id"]:
            (draft / f"{attempt_id}.json").write_text(_atif(results, attempt_id), "utf-8")
        (draft / "index.csv").write_text(to_csv(attempts), "utf-8")
    return attempts.height


def _atif(results: Results, attempt_id: int) -> str:
    return json.dumps(to_atif(results.store, attempt_id), indent=2) + "\n"
