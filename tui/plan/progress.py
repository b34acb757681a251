"""Shows a run's progress: as a live bar on a terminal, and elsewhere as an occasional line."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from arena.money import NANOS, dollars
from arena.store.attempts import count_running, total_settled
from arena.store.database import Store
from tui.text import say

LINE_SECONDS = 10


@contextmanager
def live_progress(
    store: Store, counters: Mapping[str, Callable[[Store], tuple[int, int]]], budget_usd: float | None
) -> Iterator[Callable[[], None]]:
    console = Console(stderr=True)
    columns = BarColumn(bar_width=None), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
    bar = Progress(
        *columns, console=console, transient=True, auto_refresh=False, disable=not console.is_terminal
    )
    task, last_line, next_line_at = bar.add_task(""), "", 0.0

    def tick() -> None:
        nonlocal last_line, next_line_at
        counts = {noun: count(store) for noun, count in counters.items()}
        done, total = map(sum, zip(*counts.values(), strict=True))
        with store.session() as session:
            running, spent = count_running(session), dollars(total_settled(session) / NANOS)
        budget = f" of {dollars(budget_usd)}" if budget_usd else ""
        parts = ", ".join(f"{count[0]}/{count[1]} {noun}" for noun, count in counts.items())
        line = f"{parts}, {running} working, {spent}{budget} spent"
        bar.update(task, completed=done, total=total, description=line, refresh=True)
        if not console.is_terminal and line != last_line and time.monotonic() >= next_line_at:
            say(line)
            last_line, next_line_at = line, time.monotonic() + LINE_SECONDS

    with bar:
        yield tick
