"""Reads each test's result from JUnit XML reports."""

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple
from xml.etree import ElementTree

OUTCOMES = {"failure": "failed", "error": "failed", "skipped": "skipped"}
MAX_MESSAGE = 2000
XFAIL_MESSAGE = "expected test failure"


class TestResult(NamedTuple):
    outcome: str  # passed, failed, skipped, or missing from the report
    message: str = ""


EXPECTED_FAILURE = TestResult("skipped", "It is marked as expected to fail.")


def junit_name(test: str) -> str:
    """Converts a pytest id to its JUnit name: `a/b.py::C::t[1]` becomes `a.b.C::t[1]`. Others are kept."""
    address, bracket, parameters = test.partition("[")
    path, *names = address.split("::")
    if not names or not path.endswith((".py", ".txt", ".rst", ".md")):
        return test
    classname = ".".join([path.removesuffix(".py").replace("/", "."), *names[:-1]])
    return f"{classname}::{names[-1]}{bracket}{parameters}"


def function_of(name: str) -> str:
    """Returns a test's name without its parameters."""
    return name.partition("[")[0]


def is_in_file(name: str, path: str) -> bool:
    module = path.removesuffix(".py").replace("/", ".")
    return name == module or name.startswith((f"{module}::", f"{module}."))


def read_reports(reports: Iterable[bytes]) -> dict[str, TestResult]:
    """Returns each test's result. A test that is reported twice passes only if it passed both times."""
    results: dict[str, TestResult] = {}
    for report in reports:
        with suppress(ElementTree.ParseError, LookupError, ValueError):  # its tests count as missing
            for case in ElementTree.fromstring(report).iter("testcase"):
                name = "::".join(filter(None, (case.get("classname"), case.get("name"))))
                results.setdefault(name, TestResult("passed"))
                for detail in (child for child in case if child.tag in OUTCOMES):
                    message = (detail.text or detail.get("message", ""))[-MAX_MESSAGE:]
                    results[name] = TestResult(OUTCOMES[detail.tag], message)
                    if detail.get("type") == "pytest.xfail" or detail.get("message") == XFAIL_MESSAGE:
                        results[name] = EXPECTED_FAILURE
    return results
