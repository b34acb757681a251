"""The commands that set up a study and run it."""

import json
import os
import shlex
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

from arena.errors import InfrastructureError, UserError, counted, errors_at
from arena.ids import check_name
from tui.cli.options import CONFIG, ConfigPath, DryRun, Format, Regrade, Workers
from tui.cli.payouts import print_caveats
from tui.cli.results import print_conclusions
from tui.cli.tournaments import print_standings
from tui.text import plain, say
from tui.views.printing import RAW_FORMATS, FormatName, print_view

if TYPE_CHECKING:
    from arena.store.database import Store
    from tui.plan.config import Plan

CONFIGS = Path(__file__).parent / "configs"


def init(
    objective: Annotated[Path | None, Option(metavar="DIR", help="Write a sample objective instead.")] = None,
) -> None:
    """Write a commented prizefight.toml."""
    if objective:
        from objectives.folder import scaffold

        scaffold(objective)
        trial = shlex.join([os.path.join(".", objective), f"{objective}/repo", f"{objective}/reference"])
        say(f"Wrote {objective}. Try it with: prizefight play {trial}")
        say(f"Then list its path in the `objectives` of {CONFIG}.")
        return
    try:
        with CONFIG.open("xb") as file:
            file.write((CONFIGS / "template.toml").read_bytes())
    except OSError as error:
        raise UserError(f"{CONFIG}: {error.strerror}. It was left as it is.") from None
    say(f"Wrote {CONFIG}. List your models in it, then type `prizefight run`.")


def run(
    config: ConfigPath = CONFIG,
    dry_run: DryRun = False,
    workers: Workers = None,
    regrade: Regrade = False,
    name: Annotated[str | None, Option("--name", metavar="NAME", help="Give the run this name.")] = None,
    fresh: Annotated[bool, Option("--fresh", help="Make new attempts instead of using stored ones.")] = False,
    source: Annotated[
        str | None, Option("--from", metavar="RUN", help="Use the attempts of this fresh run.")
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="A Dask scheduler, whose workers do the work.")
    ] = None,
    format: Format = "table",
) -> None:
    """Run or resume everything in the config."""
    from arena.store.database import Store
    from arena.store.runs import run_named
    from tui.plan.config import load_plan
    from tui.plan.execute import execute, finish

    if fresh and name is None:
        raise UserError("--fresh: add --name too, so that the run can be resumed without paying again.")
    with errors_at("--name"):
        name = name if name is None else check_name(name)
    if fresh and source:
        raise UserError("Give --fresh or --from, and not both.")
    attempts_of = Store.find().call(run_named, source).fresh if source else name if fresh else None
    plan = load_plan(config, store := Store.find_any(), name, attempts_of, regrade)
    if dry_run:
        from tui.plan.forecast import forecast

        return forecast(plan, store, workers, format)
    problems = execute(plan, workers, scheduler=scheduler)
    print_results(Store.open(), [plan], format)
    finish(problems)


def demo(workers: Workers = None, format: Format = "table") -> None:
    """Run a real tournament and suite among baselines, with no key."""
    from tui.plan.config import load_plan
    from tui.plan.execute import demo_store, execute, finish

    configs = [CONFIGS / f"demo-{part}.toml" for part in ("tournament", "payouts")]
    store = demo_store([*map(load_plan, configs)])
    plans = [load_plan(config, store) for config in configs]
    problems = [problem for plan in plans for problem in execute(plan, workers, store)]
    print_results(store, plans, format)
    finish(problems)


def print_results(store: "Store", plans: Sequence["Plan"], format: FormatName) -> None:
    """The imports are here because a run should not hold polars and scipy in memory while it works."""
    from arena.store.database import data_folder
    from tui.results import Results
    from tui.views.judging import reviews_view
    from tui.views.payouts import earnings_view

    results = Results(store)
    matches, jobs = any(plan.matches for plan in plans), any(plan.jobs for plan in plans)
    if matches and jobs and format == "json":
        both = {"standings": results.standings(), "earnings": results.earnings()}
        print(json.dumps({name: each.table.to_dicts() for name, each in both.items()}, indent=2))
        say(*(note for each in both.values() for note in each.notes))
        print_caveats(results, format)
        return print_conclusions(results, format)
    if matches:
        print_standings(results, format)
    if matches and jobs and format == "csv":
        place = "" if store.folder == data_folder() else f"PRIZEFIGHT_DATA={shlex.quote(str(store.folder))} "
        say(f"CSV holds one table. For the earnings, type `{place}prizefight earnings --format csv`.")
    elif jobs:
        print_view(earnings_view(), results, format)
        print_caveats(results, format)
    if format not in RAW_FORMATS and any(plan.panel for plan in plans):
        print_view(reviews_view(), results, format)
    print_conclusions(results, format)  # it comes last, so that it is what stays on the screen


def doctor(
    config: ConfigPath = CONFIG,
    live: Annotated[
        bool, Option("--live", help="Also call each model twice, which costs a few cents.")
    ] = False,
) -> None:
    """Check the sandbox, the config and the keys."""
    from arena.store.database import Store
    from tui.plan.config import load_plan

    plan = cache(lambda: load_plan(config, Store.find_any()))
    passed = [_check("sandbox", _sandbox), _check("results", _results)]
    if config.exists() or config != CONFIG or live:
        passed.append(_check("config", lambda: _config(plan())))
        passed += [_check("keys", lambda: _keys(plan(), live))] if passed[-1] else []
        passed += _live(plan()) if live and all(passed) else []
    else:
        print(f"{'-':5}{'config':9}There is no {CONFIG} here. `prizefight init` writes one.")
    raise Exit(0 if all(passed) else 1)


def _check(name: str, check: Callable[[], str]) -> bool:
    try:
        status, detail = "ok", check()
    except (UserError, InfrastructureError) as error:
        status, detail = "FAIL", str(error)
    print(f"{status:5}{name:9}{plain(detail)}".replace("\n", "\n" + " " * 14))
    return status == "ok"


def _sandbox() -> str:
    from arena.sandbox.backends.registry import choose_sandbox
    from arena.sandbox.shell import Shell

    sandbox = choose_sandbox()
    with Shell(sandbox) as shell:
        if shell.run("python -c 'import numpy, pytest'", seconds=60).exit_code:
            raise UserError("It can't see Python's packages. Install Prizefight in a virtual environment.")
    image = sandbox.installation.image
    return f"{sandbox.name}, image {image.removeprefix('sha256:')[:12]}" if image else sandbox.name


def _results() -> str:
    from arena.store.database import Store

    return f"{Store.open().engine.url.set(query={})}" if Store.exists() else "none yet"


def _config(plan: "Plan") -> str:
    work = f"{counted(len(plan.matches), 'match')} and {counted(len(plan.jobs), 'task attempt')}"
    return f"{plan.file.path}: {counted(len(plan.config.entrants), 'entrant')}, {work}"


def _keys(plan: "Plan", live: bool) -> str:
    plan.build_agents()
    return "Every entrant has what it needs." + ("" if live else " No model was called. `--live` calls each.")


def _live(plan: "Plan") -> list[bool]:
    from tui.plan.execute import open_runner
    from tui.plan.model_checks import describe_live_call, models_of

    def check(name: str, *model: Any) -> str:
        try:
            return f"{name}: {describe_live_call(engine, *model)}"
        except (UserError, InfrastructureError) as error:
            raise UserError(f"{name}: {error}") from None

    with open_runner(plan.run_settings(1)) as engine:
        return [_check("model", partial(check, *each)) for each in models_of(plan, engine)]


COMMANDS = demo, init, doctor, run
