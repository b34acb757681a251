"""A run as it goes: progress, spend, and what is working or stuck."""

from functools import partial

import polars as pl
from rich.text import Text

from arena.results.rounds import TITLE
from arena.words import counted
from tui.browser.activity import Progress, activity, progress
from tui.browser.screens.attempts import transcript
from tui.browser.screens.matches import match_page
from tui.browser.screens.tasks import task_page
from tui.browser.widgets.marks import BAD, DIM, GOOD, WARN, gauge
from tui.browser.widgets.page import Cell, Page, PageLoader, Pane, Tab, Table, columns
from tui.results import Results
from tui.views.view import Row, duration, money

STYLES = {"stuck": f"bold {BAD}", "failed": BAD, "left open": WARN}
CELLS: dict[str, Cell] = {
    "State": lambda row: Text(row["state"], STYLES.get(row["state"], GOOD)),
    "Entrant": lambda row: row["entrant"],
    "Work": lambda row: row["work"],
    "Waited": lambda row: duration(row["waited"]),
    "Now": lambda row: row["doing"][:200],
}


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
    lead = [
        headline,
        *(
            Text.assemble(" ", gauge(done / total, 30), f"  {done:,} of {total:,} {kind}")
            for kind, (done, total) in state.done.items()
        ),
        Text(f" {money(state.spent_usd)} spent on priced calls, those of interrupted attempts too", DIM),
    ]
    table = Table(
        _named(results, activity(results.store, state.running)),
        columns(CELLS, words=("Entrant", "Work", "Now")),
        "key",
        _open,
        detail=_detail,
        empty=" Nothing is under way, and nothing has failed.",
    )
    return Pane(table, lead)


def _detail(row: Row, width: int, height: int) -> list[Text]:
    so_far = f"  {counted(row['steps'], 'step')}, {money(row['cost_usd'])}" if row["attempt_id"] else ""
    heading = Text.assemble((f"{row['entrant']}: {row['work']}", "bold"), (so_far, DIM))
    return [heading, Text(row["doing"][:2000])]


def _named(results: Results, frame: pl.DataFrame) -> pl.DataFrame:
    """Says of each row whose work it is, and on what."""
    matches = results.stored_matches.join(frame, on="match_id", how="semi", maintain_order="left")
    titles = matches.group_by("match_id").agg(
        sides=pl.col("entrant").str.join(" v "),
        title=TITLE.first(),
    )
    jobs = results.stored_jobs.select("task", "task_id", work_id="job_id", earner="entrant")
    return (
        frame.join(titles, on="match_id", how="left", maintain_order="left")
        .join(jobs, on="work_id", how="left", maintain_order="left")
        .with_columns(
            entrant=pl.coalesce("entrant", "sides", "earner", pl.lit("")),
            work=pl.concat_str(
                "task", "title", pl.format("round {}", "round"), separator=", ", ignore_nulls=True
            ),
        )
    )


def _open(row: Row) -> PageLoader | None:
    if row["attempt_id"] is None and row["task"]:
        return partial(task_page, row["entrant"], row["task_id"])
    if row["attempt_id"] is None:
        return partial(match_page, row["match_id"]) if row["title"] else None
    return lambda results: Page(
        f"{row['entrant']}: {row['work']}",
        [Tab("Transcript", lambda _: transcript(results.store, row["attempt_id"]))],
    )
