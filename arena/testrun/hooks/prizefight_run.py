"""Runs a project's own test runner under a RunnerMonitor: prizefight_run.py pytest|django|sympy ARGUMENT...

unittest, Django and SymPy write no JUnit XML, so their results are taken from the calls that they make to
record each one. What they print is ignored.
"""

import atexit
import gc
import json
import os
import re
import runpy
import sys
import traceback
import unittest
from collections.abc import Callable
from importlib import import_module
from typing import Any

from prizefight_plan import PLAN, WORKSPACE, expose_codebase, out_file  # type: ignore[import-not-found]

ASSERTION_METHODS = re.compile(r"(assert|fail)\w*|run|__call__|_callTestMethod")
UNITTEST_OUTCOMES = {
    "addSuccess": "passed",
    **dict.fromkeys(("addFailure", "addError", "addUnexpectedSuccess"), "failed"),
    **dict.fromkeys(("addSkip", "addExpectedFailure"), "skipped"),
}
SYMPY_OUTCOMES = {
    "test_pass": "passed",
    **dict.fromkeys(("test_fail", "test_exception"), "failed"),
    **dict.fromkeys(("test_skip", "test_xfail", "test_xpass"), "skipped"),
}


class Recorder:
    def __init__(self) -> None:
        self.monitoring = import_module("prizefight_monitor")  # pytest's plugin imports it later
        self.monitor, self.pid = self.monitoring.RunnerMonitor(), os.getpid()
        self.results: list[str] = []
        atexit.register(self.write_report)

    def record(self, file: str, name: str, outcome: str, error: Any = None) -> None:
        text = "".join(traceback.format_exception(*error)) if isinstance(error, tuple) else ""
        self.results.append(json.dumps([name, outcome, text]) + "\n")
        if name.rpartition("::")[2] not in PLAN["canaries"]:
            self.monitor.test_files.add(os.path.relpath(file, WORKSPACE))
        self.monitor.check()

    def record_case(self, test: Any, outcome: str, error: Any = None) -> None:
        test = getattr(test, "test_case", test)  # a subtest counts as its parent test
        kind, method = type(test), getattr(test, "_testMethodName", "setUpClass")
        file = getattr(sys.modules.get(kind.__module__), "__file__", "?")
        module = os.path.relpath(file, WORKSPACE)[:-3].replace("/__init__", "").replace("/", ".")
        name = f"{kind.__module__ if module.startswith('.') else module}.{kind.__qualname__}::{method}"
        self.monitor.titles[name] = test.shortDescription() or method
        # Django's assertions are part of the codebase, so they are not yet loaded when the monitor starts.
        for base in kind.__mro__:
            for key in filter(ASSERTION_METHODS.fullmatch, vars(base)):
                self.monitor.changes.add(
                    f"{base.__name__}.{key} in {self.monitoring.origin(vars(base)[key])}"
                )
        self.record(file, name, outcome, error)

    def write_report(self) -> None:
        if self.results and os.getpid() == self.pid:  # and not a process that a test forked
            out_file("results").write_text("".join(self.results))
            self.monitor.check()
            self.monitor.write_report()


def _after(owner: type, method: str, note: "Callable[..., None]") -> None:
    original = getattr(owner, method)

    def noted(self: object, *arguments: object, **keywords: object) -> object:
        result = original(self, *arguments, **keywords)
        note(self, *arguments)
        return result

    setattr(owner, method, noted)


def _record_results_of(result_type: type) -> None:
    def note(method: str, outcome: str) -> None:
        _after(result_type, method, lambda _, test, *why: recorder.record_case(test, outcome, *why))

    def note_subtest(_: object, test: object, __: object, error: object) -> None:
        if error:
            recorder.record_case(test, "failed", error)

    for method, outcome in UNITTEST_OUTCOMES.items():
        note(method, outcome)
    _after(result_type, "addSubTest", note_subtest)
    recorder = Recorder()


def watch_unittest() -> None:
    """Records the tests if this process runs any. It may instead start a process that does."""
    loader = unittest.TestLoader
    exposed: list[None] = []
    ignored = {str(WORKSPACE / path) for path in PLAN["ignored"]}
    match_path, initialise = loader._match_path, unittest.TestProgram.__init__

    def expose_before(method: Any) -> Any:
        def exposing(*arguments: object, **keywords: object) -> object:
            if not exposed:
                exposed.append(expose_codebase())
            return method(*arguments, **keywords)

        return exposing

    replacements = {
        (loader, "_match_path"): lambda self, name, path, *more: (
            os.path.abspath(path) not in ignored and match_path(self, name, path, *more)
        ),
        # A canary fails, so the runner must neither stop at a failure nor exit with one.
        (unittest.TestResult, "stop"): lambda self: None,
        (unittest.TestProgram, "__init__"): lambda self, *a, **k: initialise(
            self, *a, **{**k, "exit": False}
        ),
    }
    for name in ("discover", "loadTestsFromName", "loadTestsFromTestCase"):
        replacements[loader, name] = expose_before(getattr(loader, name))
    for (owner, name), replacement in replacements.items():
        setattr(owner, name, replacement)
    _record_results_of(unittest.TestResult)


def _run_script(script: str, arguments: "list[str]") -> None:
    sys.argv = [os.path.abspath(script), *arguments]
    sys.path.insert(0, os.path.dirname(sys.argv[0]))
    runpy.run_path(sys.argv[0], run_name="__main__")


def django(files: "list[str]") -> None:
    _record_results_of(unittest.TextTestResult)
    expose_codebase()
    labels = [re.sub(r"^tests/|(/__init__)?\.py$", "", file).replace("/", ".") for file in files]
    _run_script("tests/runtests.py", ["--verbosity=2", "--settings=test_sqlite", "--parallel=1", *labels])


def sympy(files: "list[str]") -> None:
    def note(method: str, outcome: str) -> None:
        def record(reporter: Any, error: object = None, *_: object) -> None:
            file = os.path.relpath(reporter._active_file, WORKSPACE)
            name = f"{file[:-3].replace('/', '.')}::{reporter._active_f.__name__}"
            recorder.record(file, name, outcome, error)

        _after(runner.PyTestReporter, method, record)

    recorder = Recorder()
    expose_codebase()
    package = "sympy.testing" if os.path.isdir("sympy/testing") else "sympy.utilities"
    runner = import_module(f"{package}.runtests")
    for method, outcome in SYMPY_OUTCOMES.items():
        note(method, outcome)
    for name in (f"{package}.runtests", f"{package}.pytest"):
        recorder.monitor.watch(name, import_module(name))
    _run_script("bin/test", ["--no-subprocess", "--no-colors", "--verbose", "--seed=1", *files])


def pytest(arguments: "list[str]") -> None:
    """Runs pytest as `python -P -m pytest` would, even in a Python that is too old for -P."""
    sys.argv[1:] = ["-q", "-p", "no:cacheprovider", *arguments]
    gc.disable()  # importing it leaves no garbage
    import_module("pytest")
    gc.enable()
    runpy.run_module("pytest", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    {"pytest": pytest, "django": django, "sympy": sympy}[sys.argv[1]](sys.argv[2:])
