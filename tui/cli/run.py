"""`init`, `run` and `demo`."""

import os
import shlex
from pathlib import Path
from typing import Annotated

import typer

from arena.errors import UserError
from tui.cli.options import Format, Workers

CONFIGS = Path(__file__).parent / "configs"
CONFIG = Path("prizefight.toml")
ConfigPath = Annotated[Path, typer.Argument(metavar="[CONFIG]", help="The configuration file.")]


def init(
    objective: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write an objective to start from instead.")
    ] = None,
) -> None:
    """Write a commented prizefight.toml."""
    if objective:
        from objectives.folder.scaffold import scaffold

        scaffold(objective)
        trial = shlex.join([os.path.join(".", objective), f"{objective}/repo", f"{objective}/reference"])
        typer.echo(f"Wrote {objective}. Try it with: prizefight play {trial}", err=True)
        typer.echo(f"Then list its path in the `objectives` of {CONFIG}.", err=True)
        return
    try:
        with CONFIG.open("xb") as file:
            file.write((CONFIGS / "template.toml").read_bytes())
    except OSError as error:
        raise UserError(f"{CONFIG}: {error.strerror}. It was left as it is.") from None
    typer.echo(f"Wrote {CONFIG}. List your models in it, then type `prizefight run`.", err=True)


def run(
    config: ConfigPath = CONFIG,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print the work left and its greatest cost.")
    ] = False,
    workers: Workers = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler, whose workers do the work.")
    ] = None,
    format: Format = "table",
) -> None:
    """Run or resume everything in the config."""
    from arena.store.database import Store
    from tui.plan.config import load_plan
    from tui.plan.execute import execute, finish, on_cluster, on_this_machine, print_results

    plan = load_plan(config)
    if dry_run:
        from tui.plan.forecast import forecast

        forecast(plan, format)
    else:
        start = on_cluster(plan, scheduler, workers) if scheduler else on_this_machine(plan, workers)
        problems = execute(plan, start, store := Store.open())
        print_results(store, [plan], format)
        finish(problems)


def demo(workers: Workers = None, format: Format = "table") -> None:
    """A real tournament and payout run among baselines, with no key."""
    from arena.store.attempts import entrant_ids
    from arena.store.database import Store
    from tui.cli.output import say
    from tui.plan.config import load_plan
    from tui.plan.execute import execute, finish, on_this_machine, print_results

    plans = [load_plan(CONFIGS / f"demo-{part}.toml") for part in ("tournament", "payouts")]
    store = Store.open()
    with store.session() as session:
        others = entrant_ids(session) - {entrant.id for plan in plans for entrant in plan.config.entrants}
    if others:
        store = Store(store.folder / "demo")
        say(f"Your own results stay as they are. The demo's go to SQLite in PRIZEFIGHT_DATA={store.folder}")
    problems = [problem for plan in plans for problem in execute(plan, on_this_machine(plan, workers), store)]
    print_results(store, plans, format)
    finish(problems)
