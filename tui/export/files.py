"""Writes tables and transcripts. Each is written completely or not at all, and replaces nothing unasked."""

import json
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from arena.errors import UserError
from arena.results.atif import to_atif
from tui.results import Results
from tui.text import plain, to_csv
from tui.views import attempts, conclusion, judging, losses, payouts, runs, tournament

VIEWS = [
    view
    for each in (conclusion, tournament, payouts, losses, attempts, judging, runs)
    for view in each.EXPORTED
]


def export_tables(results: Results, folder: Path, format: str) -> tuple[list[str], list[str]]:
    """Write the tables that have rows, with their notes. Return the names and the notes."""
    names, notes = [], dict[str, list[str]]()
    # If these have no rows, their notes say why.
    expected = {"standings", "scorecard", "earnings"} if results.has_payouts else {"standings", "scorecard"}
    with new_folder(folder) as draft:
        for view in VIEWS:
            frame, own_notes = view.read(results, raw=True)
            # A detailed table has the notes of its summary, and they are written only once.
            if (frame.height or view.name in expected) and own_notes not in notes.values():
                notes[view.name] = own_notes
            if frame.is_empty():
                continue
            names.append(view.name)
            if format == "csv":
                (draft / f"{view.name}.csv").write_text(to_csv(frame), "utf-8")
            else:
                frame.write_parquet(draft / f"{view.name}.parquet")
        lines = [f"{name}: {note}" for name in notes for note in notes[name]]
        (draft / "notes.txt").write_text("".join(f"{plain(line)}\n" for line in lines), "utf-8")
    return names, lines


def export_charts(results: Results, folder: Path) -> list[str]:
    """Write each chart of the report as an SVG file, and return their names."""
    from tui.report.page import chart_files

    if not (files := chart_files(results)):
        raise UserError("There is nothing to draw yet. Type `prizefight demo`, or `prizefight run`.")
    with new_folder(folder) as draft:
        for name, text in files.items():
            (draft / f"{name}.svg").write_text(text, "utf-8")
    return [*files]


def export_transcript(results: Results, attempt_id: int, file: Path) -> None:
    if attempt_id not in results.attempts()["attempt_id"].to_list():
        raise UserError(f"There is no attempt {attempt_id}. `prizefight export transcript` lists them.")
    write_file(file, _atif(results, attempt_id))


def export_transcripts(results: Results, folder: Path, entrant: str | None = None) -> int:
    """Write a file for each attempt, and an index. Return the number of attempts."""
    index = attempts.list_attempts(results, entrant)
    if index.is_empty():
        raise UserError("No attempt has begun, so there is no transcript. Type `prizefight run`.")
    with new_folder(folder) as draft:
        for attempt_id in index["attempt_id"]:
            (draft / f"{attempt_id}.json").write_text(_atif(results, attempt_id), "utf-8")
        (draft / "index.csv").write_text(to_csv(index), "utf-8")
    return index.height


def _atif(results: Results, attempt_id: int) -> str:
    return json.dumps(to_atif(results.store, attempt_id), indent=2) + "\n"


@contextmanager
def _draft(path: Path) -> Iterator[Path]:
    """Yield a temporary path beside `path`, and rename it to `path` once it is complete."""
    target = path.resolve()
    scratch = target.parent / f".prizefight-{secrets.token_hex(4)}"
    try:
        scratch.mkdir(parents=True)
        yield scratch / "draft"
        (scratch / "draft").replace(target)
    except OSError as error:
        raise UserError(f"{path}: it can't be written: {error.strerror or error}.") from None
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def check_file(path: Path, suffix: str, force: bool) -> None:
    if path.suffix.lower() != suffix:
        raise UserError(f"{path}: give it a name that ends in {suffix}.")
    if path.exists() and not force:
        raise UserError(f"{path}: it exists already. Choose another name, or add --force to replace it.")


def write_file(path: Path, text: str) -> None:
    with _draft(path) as draft:
        draft.write_text(text, "utf-8")


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    if path.exists():
        raise UserError(f"{path}: it exists already. Name a new folder.")
    with _draft(path) as draft:
        draft.mkdir()
        yield draft
