"""The pytest plugin that puts a witness in the run. It suits pytest 3.3 and later."""

import doctest
import os
from collections.abc import Iterator
from typing import Any

import prizefight_monitor as monitoring  # type: ignore[import-not-found]
import pytest

monitoring.admit_codebase()
monitor = monitoring.RunnerMonitor()


def _look(config: Any) -> None:
    monitor.look()
    for hook in vars(config.pluginmanager.hook).values():
        if hasattr(hook, "get_hookimpls"):
            found = hook.get_hookimpls()
        else:  # an old pluggy, which also keeps a tracer here
            found = getattr(hook, "_nonwrappers", []) + getattr(hook, "_wrappers", [])
        monitor.changes.update(f"a hook in {monitoring.origin(each.function)}" for each in found)


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: Any) -> None:
    config.option.maxfail = 0
    config.option.continue_on_collection_errors = True
    config.option.dist = "no"  # xdist's workers would be out of sight
    config.option.benchmark_disable = True  # pytest-benchmark then runs each once, as a plain test
    added = (str(monitoring.WORKSPACE / path) for path in monitoring.PLAN["ignored"])
    config.option.ignore = [*(config.option.ignore or ()), *added]


def pytest_collection_finish(session: Any) -> None:
    _look(session.config)


@pytest.hookimpl(hookwrapper=True, trylast=True)
def pytest_runtest_call(item: Any) -> "Iterator[None]":
    if hasattr(item, "dtest"):  # its examples lie in the source, where they can't be restored
        monitor.doctests[item.nodeid] = item.dtest.docstring
        if item.nodeid in monitoring.PLAN["doctests"]:
            item.dtest.examples = doctest.DocTestParser().get_examples(
                monitoring.PLAN["doctests"][item.nodeid]
            )
    elif item.name not in monitoring.PLAN["canaries"]:
        monitor.test_files.add(
            os.path.relpath(getattr(item, "path", None) or item.fspath, monitoring.WORKSPACE)
        )
    yield
    _look(item.config)


def pytest_sessionfinish(session: Any) -> None:
    session.exitstatus = 0  # or the planted failures would cut short `pytest unit && pytest e2e`


def pytest_unconfigure(config: Any) -> None:
    _look(config)
    monitor.write_report()
    monitoring.lay_configs("reference")  # for the command's next pytest
