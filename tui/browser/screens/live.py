"""The Live tab, which shows a run's progress and spending, and what is working, stuck or failed."""

from functools import partial

import polars as pl
from rich.text import Text

from arena.results.matches import list_matches
from arena.words import counted
from tui.browser.activity import Progress, activity, progress
from tui.browser.drawing import BAD, DIM, GOOD, WARN, dim, gauge
from tui.browser.page import PageLoader, Pane, Table, one_tab
from tui.browser.screens.attempts import transcript
from tui.browser.screens.matches import match_page
from tui.browser.screens.tasks import task_page
from tui.results import Results
from tui.views.view import ENTRANT, Column, Row, duration, left, money

STYLES = {"stuck": f"bold {BAD}", "failed": BAD, "left open": WARN}
COLUMNS = (
    left("State", "state", lambda state: Text(state, STYLES.get(state, GOOD))),
    ENTRANT,
    left("Work", "work"),
    Column("Waited", "waited", duration),
    left("Now", lambda row: row["doing"][:200]),
)


def status_line(state: Progress | None) -> Text:
    if state is None or not state.done:
        return Text()
    spent = f"{money(state.spent_usd)} spent", DIM
    done, total = map(sum, zip(*state.done.values(), strict=True))
    if state.running:
        return Text.assemble((f"● running {100 * done // total}%  ", GOOD), spent)
    return Text.assemble((f"■ stopped at {100 * done // total}%  ", WARN) if done < total else "", spent)


def live(results: Results) -> Pane:
    state = progress(results.store)
    unfinished = any(done < total for done, total in state.done.values())
    if state.running:
        headline = Text(" ● A run is going. Closing this screen does not touch it.", GOOD)
    else:
        headline = Text(f" No run is going.{' `prizefight run` does what is left.' if unfinished else ''}")
    header = [headline]
    for kind, (done, total) in state.done.items():
        header.append(Text.assemble(" ", gauge(done / total, 30), f"  {done:,} of {total:,} {kind}"))
    header.append(dim(f" {money(state.spent_usd)} spent on priced calls, including interrupted attempts"))
    frame, empty = (
        _named(results, activity(results.store, state.running)),
        " Nothing is under way, and nothing has failed.",
    )
    return Pane(Table(frame, COLUMNS, ["key"], _open, _detail, empty=empty), header)


def _detail(row: Row, width: int, height: int) -> list[Text]:
    so_far = f"  {counted(row['steps'], 'step')}, {money(row['cost_usd'])}" if row["attempt_id"] else ""
    heading = Text.assemble((f"{row['entrant']}: {row['work']}", "bold"), (so_far, DIM))
    return [heading, Text(row["doing"][:2000])]


def _named(results: Results, frame: pl.DataFrame) -> pl.DataFrame:
    """Add to each row whose work it is, and what the work is."""
    matches = results.stored_matches.join(frame, on="match_id", how="semi", maintain_order="left")
    jobs = results.stored_jobs.select("task", "task_id", work_id="job_id", earner="entrant")
    work = "query", "task", "title", pl.format("round {}", "round")
    return (
        frame.join(list_matches(matches), on="match_id", how="left", maintain_order="left")
        .join(jobs, on="work_id", how="left", maintain_order="left")
        .with_columns(entrant=pl.coalesce("entrant", "entrants", "earner", pl.lit("")))
        .with_columns(work=pl.concat_str(work, separator=", ", ignore_nulls=True))
    )


def _open(row: Row) -> PageLoader | None:
    if row["attempt_id"] is None and row["task"]:
        return partial(task_page, row["entrant"], row["task_id"])
    if row["attempt_id"] is None:
        return partial(match_page, row["match_id"]) if row["title"] else None
    title = f"{row['entrant']}: {row['work']}"
    return one_tab(title, "Transcript", lambda results: transcript(results.store, row["attempt_id"]))
