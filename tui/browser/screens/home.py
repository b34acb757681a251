"""The opening page. It has tabs for each kind of stored result, and the Live tab, which follows a run."""

from dataclasses import replace
from functools import partial

import polars as pl
from rich.text import Text

from arena.errors import counted
from arena.results.matches import list_matches
from tui.browser.activity import Progress, activity, progress
from tui.browser.drawing import ACCENT, BAD, DIM, GOOD, WARN, dim, gauge
from tui.browser.page import Block, Document, Page, PageLoader, Pane, Tab, Table, choice_tab, message, one_tab
from tui.browser.screens.attempts import transcript
from tui.browser.screens.judging import judging_tabs
from tui.browser.screens.losses import loss_tabs
from tui.browser.screens.matches import entrant_page, match_page
from tui.browser.screens.payouts import earnings_tabs, open_tasks, task_tabs
from tui.browser.screens.summary import summary_tabs
from tui.browser.screens.tasks import task_page
from tui.browser.screens.tournament import tournament_tabs
from tui.results import Results
from tui.views.attempts import EFFORT, SCORECARD
from tui.views.columns import ENTRANT, duration, money
from tui.views.view import Column, Row, View, left

FIRST_STEPS = {
    "prizefight demo": "runs a small real contest among baselines, with no key",
    "prizefight init": "writes prizefight.toml, where you list your models",
    "prizefight run": "runs it, while this screen follows along",
}
STATE_STYLES = {"stuck": f"bold {BAD}", "failed": BAD, "left open": WARN}
LIVE_COLUMNS = (
    left("State", "state", lambda state: Text(state, STATE_STYLES.get(state, GOOD))),
    ENTRANT,
    left("Work", "work"),
    Column("Waited", "waited", duration),
    left("Now", lambda row: row["doing"][:200]),
)


def home(results: Results) -> Page:
    """Open on the summary, or on the Live tab if nothing is finished yet."""
    has_matches, has_payouts = results.stored_matches.height, results.has_payouts
    if not has_matches and not has_payouts:
        return Page("Prizefight", [Tab("Welcome", lambda _: _welcome())])
    figures = {view.title.lower(): view for view in (SCORECARD, EFFORT)}
    scorecard = choice_tab("Scorecard", "f", "figures", figures, partial(_scorecard, results))
    groups = {
        "Summary": summary_tabs(results),
        "Standings": tournament_tabs(results) if has_matches else [],
        "Earnings": earnings_tabs(results) if has_payouts else [],
        "Tasks": task_tabs(results) if has_payouts else [],
        "Why": [*loss_tabs(results), scorecard],
        "Judges": judging_tabs(results),
        "Live": [Tab("Live", lambda _: _live(results))],
    }
    tabs = [replace(tab, group=name) for name, own in groups.items() for tab in own]
    has_results = results.matches()["result"].count() or (has_payouts and results.jobs()["passed"].count())
    title = f"Run {results.store.run}" if results.store.run else "Prizefight"
    return Page(title, tabs, 0 if has_results else len(tabs) - 1)


def shortcuts(results: Results) -> dict[str, PageLoader]:
    """Return the pages that the command palette offers."""
    players, earners = results.matches()["entrant"], results.task_scores()["entrant"]
    return {
        **{f"Matches of {name}": partial(entrant_page, name, None, None) for name in players.unique().sort()},
        **{f"Tasks of {name}": open_tasks({"entrant": name}) for name in earners.unique().sort()},
    }


def _scorecard(results: Results, view: View) -> Pane:
    frame, notes = SCORECARD.read(results)
    if frame.is_empty():
        return message(*notes)
    if results.earlier:
        notes.append("Earlier configurations' attempts are not counted here.")
    return Pane(Table(frame, view.columns), notes=notes)


def _welcome() -> Pane:
    steps = [Text.assemble((f"{name:18}", f"bold {ACCENT}"), does) for name, does in FIRST_STEPS.items()]
    return Pane(Document([*map(Block, steps)]), [Text("There are no results yet. Type one of these:")])


def status_line(state: Progress | None) -> Text:
    if state is None or not state.done:
        return Text()
    spent = f"{money(state.spent_usd)} spent", DIM
    done, total = map(sum, zip(*state.done.values(), strict=True))
    if state.running:
        return Text.assemble((f"● running {100 * done // total}%  ", GOOD), spent)
    return Text.assemble((f"■ stopped at {100 * done // total}%  ", WARN) if done < total else "", spent)


def _live(results: Results) -> Pane:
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
    frame = _named(results, activity(results.store, state.running))
    empty = " Nothing is under way, and nothing has failed."
    return Pane(Table(frame, LIVE_COLUMNS, ["key"], _open_work, _work_detail, empty=empty), header)


def _work_detail(row: Row, width: int, height: int) -> list[Text]:
    so_far = f"  {counted(row['steps'], 'step')}, {money(row['cost_usd'])}" if row["attempt_id"] else ""
    heading = Text.assemble((f"{row['entrant']}: {row['work']}", "bold"), (so_far, DIM))
    return [heading, Text(row["doing"][:2000])]


def _named(results: Results, frame: pl.DataFrame) -> pl.DataFrame:
    """Add to each row whose work it is, and what the work is."""
    matches = results.stored_matches.join(frame, on="match_id", how="semi", maintain_order="left")
    jobs = results.stored_jobs.sort("current").unique("work_id", keep="last")
    jobs = jobs.select("task", "task_id", "work_id", earner="entrant")
    work = "query", "task", "title", pl.format("round {}", "round")
    return (
        frame.join(list_matches(matches), on="match_id", how="left", maintain_order="left")
        .join(jobs, on="work_id", how="left", maintain_order="left")
        .with_columns(entrant=pl.coalesce("entrant", "entrants", "earner", pl.lit("")))
        .with_columns(work=pl.concat_str(work, separator=", ", ignore_nulls=True))
    )


def _open_work(row: Row) -> PageLoader | None:
    if row["attempt_id"] is None and row["task"]:
        return partial(task_page, row["entrant"], row["task_id"])
    if row["attempt_id"] is None:
        return partial(match_page, row["match_id"]) if row["title"] else None
    title = f"{row['entrant']}: {row['work']}"
    return one_tab(title, "Transcript", lambda results: transcript(results.store, row["attempt_id"]))
