"""`doctor`."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from arena.errors import InfrastructureError, UserError
from arena.words import counted
from tui.cli.run import CONFIG, ConfigPath
from tui.text import plain

if TYPE_CHECKING:
    from tui.plan.config import Plan


def doctor(config: ConfigPath = CONFIG) -> None:
    """Check the sandbox, the config and the keys."""
    checks: dict[str, Callable[[], str]] = {"sandbox": _sandbox, "results": _results}
    if config.exists() or config != CONFIG:
        checks |= {"config": lambda: _config(config), "keys": lambda: _keys(config)}
    failed = set()
    for name, check in checks.items():
        if name == "keys" and "config" in failed:
            break
        try:
            status, detail = "ok", check()
        except (UserError, InfrastructureError) as error:
            status, detail = "FAIL", str(error)
            failed.add(name)
        print(f"{status:5}{name:9}{plain(detail)}".replace("\n", "\n" + " " * 14))
    if "config" not in checks:
        print(f"{'-':5}{'config':9}There is no {CONFIG} here. `prizefight init` writes one.")
    raise typer.Exit(1 if failed else 0)


def _sandbox() -> str:
    from arena.sandbox.backends.registry import choose_sandbox
    from arena.sandbox.shell import Shell

    with Shell(sandbox := choose_sandbox()) as shell:
        if shell.run("python -c 'import numpy, pytest'", seconds=60).exit_code:
            raise UserError(
                "Python's packages don't show inside it. Install Prizefight in a virtual environment."
            )
    image = sandbox.installation.image
    return f"{sandbox.name}, image {image.removeprefix('sha256:')[:12]}" if image else sandbox.name


def _results() -> str:
    from arena.store.database import Store

    return f"{Store.open().engine.url.set(query={})}" if Store.exists() else "none yet"


@cache
def _plan(path: Path) -> "Plan":
    from tui.plan.config import load_plan

    return load_plan(path)


def _config(path: Path) -> str:
    plan = _plan(path)
    work = f"{counted(len(plan.matches), 'match')} and {counted(len(plan.jobs), 'task attempt')}"
    return f"{path}: {counted(len(plan.config.entrants), 'entrant')}, {work}"


def _keys(path: Path) -> str:
    _plan(path).build_agents()
    return "Every entrant has what it needs. No model was called."
