"""Where a plan is carried out: on this machine, or on a cluster."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from arena.engine import Runner, default_workers, start_engine
from arena.errors import UserError
from arena.sandbox.choice import choose_sandbox
from arena.store.database import Store
from tui.cli.config import Plan, hire_on_worker

Start = Callable[[Store], AbstractContextManager[Runner]]


def on_this_machine(plan: Plan, workers: int | None) -> Start:
    config, agents = plan.config, plan.hire()
    return lambda store: start_engine(
        store,
        choose_sandbox([store.folder, *_hidden(plan)]),
        agents,
        config.limits,
        config.budget_usd,
        workers or default_workers(),
        config.retry_minutes * 60,
    )


def on_cluster(plan: Plan, address: str, workers: int | None) -> Start:
    """This machine then needs no keys and no sandbox."""
    if not find_spec("distributed"):
        raise UserError(
            "--scheduler: Dask is not installed. Install Prizefight as '.[cluster]' in its clone."
        )
    import payouts.shipping  # noqa: F401 (it says how commits are sent)
    from arena.cluster.driver import start_cluster
    from arena.cluster.worker import Orders

    config, hire = plan.config, partial(hire_on_worker, plan.file.path, plan.config)
    orders = Orders(hire, config.limits, config.budget_usd, config.retry_minutes * 60, workers, _hidden(plan))
    return lambda store: start_cluster(address, store, orders)


def _hidden(plan: Plan) -> tuple[Path, ...]:
    folders = {plan.file.path.parent, *(job.suite.folder for job in plan.jobs)}
    return tuple(path.resolve() for path in folders.union(plan.schedule.secrets if plan.schedule else ()))
