"""What the failing tests are about, and the wording that they insist on, without their code."""

import ast
from dataclasses import dataclass

from payouts.fairness.texts import parsed, squeezed, strings_in
from payouts.findings.change import last_name
from payouts.mining.history import Sides
from payouts.mining.interface import Definition

LEAST_FRAGMENT = 8
EXPECTING = ("raises", "warns", "assertRaises")


@dataclass(frozen=True)
class Topic:
    title: str
    summary: str
    expects: list[str]  # exceptions and warnings


def topic(test: Definition) -> Topic:
    raised = (
        ast.unparse(call.args[0])
        for call in ast.walk(test)
        if isinstance(call, ast.Call) and call.args and last_name(call) in EXPECTING
    )
    summary = squeezed((ast.get_docstring(test) or "").partition("\n\n")[0])
    return Topic(test.name.removeprefix("test").replace("_", " ").strip(), summary, sorted({*raised}))


def wording(tests: list[Definition], sides: Sides) -> list[str]:
    """The strings that tests assert, where the fix writes a part of them, as in an f-string."""
    written: set[str] = set()
    for path in sides.changed("source"):
        old, new = ({*strings_in(parsed(path, text))} for text in sides.texts(path))
        written |= {text for text in new - old if len(text.strip()) >= LEAST_FRAGMENT and " " in text}
    checks = (
        node
        for test in tests
        for node in ast.walk(test)
        if isinstance(node, ast.Assert) or (isinstance(node, ast.keyword) and node.arg == "match")
    )
    asserted = {text for check in checks for text in strings_in(check)}
    return sorted(squeezed(text) for text in asserted if any(part in text for part in written))


def is_old(text: str, sides: Sides) -> bool:
    """Whether the source had this wording already, if only as a string that is split over lines."""
    modules = (parsed(path, sides.texts(path)[0]) for path in sides.changed("source"))
    return any(text in squeezed(old) for module in modules for old in strings_in(module))
