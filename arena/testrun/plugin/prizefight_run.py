"""Runs a project's own test runner under a RunnerMonitor: prizefight_run.py pytest|django|sympy ARGUMENT...

Django's and SymPy's runners write no JUnit XML, so it is written here from the calls that they make to
record each result. What they print is ignored.
"""

import os
import re
import runpy
import sys
import traceback
import unittest
from collections.abc import Callable
from importlib import import_module
from typing import Any
from xml.etree import ElementTree

ASSERTION_METHODS = re.compile(r"(assert|fail)\w*|run|__call__|_callTestMethod")
NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
SYMPY_OUTCOMES = {
    "test_pass": None,
    "test_fail": "failure",
    "test_exception": "error",
    **dict.fromkeys(("test_skip", "test_xfail", "test_xpass"), "skipped"),
}


class Recorder:
    def __init__(self) -> None:
        import prizefight_monitor as monitoring  # type: ignore[import-not-found]

        self.report, self.monitoring = ElementTree.Element("testsuite"), monitoring
        monitoring.expose_codebase()
        self.monitor = monitoring.RunnerMonitor()

    def record(self, file: str, owner: str, name: str, fault: "str | None", error: Any = None) -> None:
        case = ElementTree.SubElement(self.report, "testcase", classname=owner, name=name)
        if fault:
            text = "".join(traceback.format_exception(*error)) if isinstance(error, tuple) else ""
            ElementTree.SubElement(case, fault).text = NOT_XML.sub("?", text)
        if name not in self.monitoring.PLAN["canaries"]:
            self.monitor.test_files.add(os.path.relpath(file, self.monitoring.WORKSPACE))
        self.monitor.check()

    def record_case(self, test: Any, fault: "str | None", error: Any = None) -> None:
        test = getattr(test, "test_case", test)  # a subtest counts as its parent test
        kind, name = type(test), getattr(test, "_testMethodName", "setUpClass")
        owner = f"tests.{kind.__module__}.{kind.__qualname__}"
        self.monitor.titles[f"{owner}::{name}"] = test.shortDescription() or name
        # Django's assertions are part of the codebase, so they are not yet loaded when the monitor starts.
        for base in kind.__mro__:
            for key in filter(ASSERTION_METHODS.fullmatch, vars(base)):
                origin = self.monitoring.origin(vars(base)[key])
                self.monitor.changes.add(f"{base.__name__}.{key} in {origin}")
        self.record(getattr(sys.modules.get(kind.__module__), "__file__", "?"), owner, name, fault, error)

    def run(self, script: str, arguments: "list[str]") -> None:
        sys.argv = [os.path.abspath(script), *arguments]
        sys.path.insert(0, os.path.dirname(sys.argv[0]))
        pid, report = os.getpid(), os.environ["JUNIT_XML"]
        try:
            runpy.run_path(sys.argv[0], run_name="__main__")
        finally:
            if os.getpid() == pid:  # and not a process that a test forked
                ElementTree.ElementTree(self.report).write(report)
                self.monitor.check()
                self.monitor.write_report()


def _after(owner: type, method: str, note: "Callable[..., None]") -> None:
    original = getattr(owner, method)

    def noted(self: object, *arguments: object, **keywords: object) -> object:
        result = original(self, *arguments, **keywords)
        note(self, *arguments)
        return result

    setattr(owner, method, noted)


def django(files: "list[str]") -> None:
    def note(method: str, fault: "str | None") -> None:
        _after(unittest.TextTestResult, method, lambda _, test, *why: recorder.record_case(test, fault, *why))

    def note_subtest(_: object, test: object, __: object, error: object) -> None:
        if error:
            recorder.record_case(test, "failure", error)

    note("addSuccess", None)
    for method in ("addFailure", "addError", "addUnexpectedSuccess"):
        note(method, "failure")
    for method in ("addSkip", "addExpectedFailure"):
        note(method, "skipped")
    _after(unittest.TextTestResult, "addSubTest", note_subtest)
    recorder = Recorder()
    labels = [re.sub(r"^tests/|(/__init__)?\.py$", "", file).replace("/", ".") for file in files]
    recorder.run("tests/runtests.py", ["--verbosity=2", "--settings=test_sqlite", "--parallel=1", *labels])


def sympy(files: "list[str]") -> None:
    def note(method: str, fault: "str | None") -> None:
        def record(reporter: Any, error: object = None, *_: object) -> None:
            file = os.path.relpath(reporter._active_file, recorder.monitoring.WORKSPACE)
            recorder.record(file, file[:-3].replace("/", "."), reporter._active_f.__name__, fault, error)

        _after(runner.PyTestReporter, method, record)

    recorder = Recorder()
    package = "sympy.testing" if os.path.isdir("sympy/testing") else "sympy.utilities"
    runner = import_module(f"{package}.runtests")
    for method, fault in SYMPY_OUTCOMES.items():
        note(method, fault)
    for name in (f"{package}.runtests", f"{package}.pytest"):
        recorder.monitor.watch(name, import_module(name))
    recorder.run("bin/test", ["--no-subprocess", "--no-colors", "--verbose", "--seed=1", *files])


def pytest(arguments: "list[str]") -> None:
    """Runs pytest as `python -P -m pytest` would, even in a Python that is too old for -P."""
    options = ["-q", "--tb=short", "-p", "no:cacheprovider", f"--junitxml={os.environ['JUNIT_XML']}"]
    sys.argv[1:] = [*options, *arguments]
    runpy.run_module("pytest", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    {"pytest": pytest, "django": django, "sympy": sympy}[sys.argv[1]](sys.argv[2:])
