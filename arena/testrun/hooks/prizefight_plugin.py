"""This pytest plugin adds a RunnerMonitor to the run. It supports pytest 3.3 and later."""

import doctest
import gc
import os
from collections.abc import Iterator
from typing import Any

import pytest
from prizefight_monitor import RunnerMonitor, origin  # type: ignore[import-not-found]
from prizefight_plan import (  # type: ignore[import-not-found]
    PLAN,
    WORKSPACE,
    expose_codebase,
    out_file,
    write_configs,
)

expose_codebase()
monitor = RunnerMonitor()
if hasattr(gc, "freeze"):
    gc.freeze()  # otherwise pytest and Python would each visit all that is loaded several times as they end


def _check(config: Any) -> None:
    monitor.check()
    for hook in vars(config.pluginmanager.hook).values():
        if hasattr(hook, "get_hookimpls"):
            found = hook.get_hookimpls()
        else:  # this is an old pluggy, whose hooks also include a tracer
            found = getattr(hook, "_nonwrappers", []) + getattr(hook, "_wrappers", [])
        monitor.changes.update(f"a hook in {origin(each.function)}" for each in found)


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: Any) -> None:
    config.option.xmlpath = getattr(config.option, "xmlpath", None) or str(out_file("xml"))
    config.option.tbstyle = "short" if config.option.tbstyle == "auto" else config.option.tbstyle
    config.option.maxfail = 0
    config.option.continue_on_collection_errors = True
    config.option.dist = "no"  # the monitor could not see xdist's workers
    config.option.benchmark_disable = True  # pytest-benchmark then runs each once, as a plain test
    added = (str(WORKSPACE / path) for path in PLAN["ignored"])
    config.option.ignore = [*(config.option.ignore or ()), *added]


def pytest_collection_finish(session: Any) -> None:
    _check(session.config)


@pytest.hookimpl(hookwrapper=True, trylast=True)
def pytest_runtest_call(item: Any) -> "Iterator[None]":
    if hasattr(item, "dtest"):  # a doctest's examples are in the source, which can't be restored
        monitor.doctests[item.nodeid] = item.dtest.docstring
        original = PLAN["doctests"].get(item.nodeid)
        if original is not None:
            item.dtest.examples = doctest.DocTestParser().get_examples(original)
    elif item.name not in PLAN["canaries"]:
        path = getattr(item, "path", None) or item.fspath
        monitor.test_files.add(os.path.relpath(path, WORKSPACE))
    yield
    _check(item.config)


def pytest_sessionfinish(session: Any) -> None:
    session.exitstatus = 0  # or the canaries' failures would cut short `pytest unit && pytest e2e`


def pytest_unconfigure(config: Any) -> None:
    _check(config)
    monitor.write_report()
    write_configs("reference")  # for the command's next pytest
