"""Picks a few failing cases from tests that are not Python. Each new row of a test's table is one case."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest
from textwrap import dedent
from typing import NamedTuple

from tree_sitter import Node

from arena.testrun.report import error_in
from payouts.mining.examples import MAX_EXAMPLES, MAX_LINES, Example, Topic
from payouts.mining.history import ChangeTrees
from payouts.mining.validation import Proof
from payouts.source.syntax import below, field, parse, source_of, strings
from payouts.source.text import squeezed

FUNCTIONS = ("function_declaration", "function_item", "method_declaration")
TABLES = ("literal_value", "array", "array_expression", "array_initializer")


class Test(NamedTuple):
    """A function with a name, or a call such as `it("…")`. The tests inside it are not part of it."""

    title: str
    node: Node
    rows: list[Node]  # its new rows, if it has a table
    failures: list[str]  # the name and the message of each of its failing tests


def tree_examples(sides: ChangeTrees, proof: Proof) -> list[Example]:
    """Picks at most half of the cases, taking the tests in turn."""
    tests = [*_changed_tests(sides, proof)]
    cases: list[list[tuple[int, Node | None]]] = [
        [(n, row) for row in _failing_rows(test)] or [(n, None)] for n, test in enumerate(tests)
    ]
    showable = [
        own
        for own, test in zip(cases, tests, strict=True)
        if _code(test, test.rows[:1]).count("\n") < MAX_LINES
    ]
    shown = [*filter(None, chain(*zip_longest(*showable)))][: min(sum(map(len, cases)) // 2, MAX_EXAMPLES)]
    found = []
    for number in sorted({number for number, _ in shown}):
        test, rows = tests[number], [row for n, row in shown if n == number and row]
        # The failure of a table would name its hidden rows too.
        message = "" if rows or len(test.failures) > 1 else test.failures[0].partition("\n")[2]
        found.append(
            Example(test.title, _code(test, rows), [error_in(message)[:200]] if message.strip() else [])
        )
    return found


def tree_topics(sides: ChangeTrees, proof: Proof, shown: Sequence[Example]) -> list[Topic]:
    titles = (
        test.title for test in _changed_tests(sides, proof) if all(test.title != each.name for each in shown)
    )
    return [Topic(title, "", []) for title in dict.fromkeys(titles)]


def _changed_tests(sides: ChangeTrees, proof: Proof) -> Iterator[Test]:
    for path, (old, new) in sides.versions("test").items():
        earlier = [node for node in below(parse(old, path)) if _title(node)]
        unchanged = {squeezed(_without(node, _inner(node))) for node in earlier}
        for node in (node for node in below(parse(new, path)) if _title(node)):
            title = _title(node)
            longest = max(re.split(r"%\w|\$\{.*?\}|\$\w+", title), key=len).strip()
            is_named = re.compile(rf"(?<!\w){re.escape(longest)}(?!\w)").search
            failures = [f"{name}\n{message}" for name, message in proof.failures.items() if is_named(name)]
            inner = _inner(node)
            if failures and squeezed(_without(node, inner)) not in unchanged and (_rows(node) or not inner):
                known = {squeezed(source_of(row)) for e in earlier if _title(e) == title for row in _rows(e)}
                rows = [row for row in _rows(node) if squeezed(source_of(row)) not in known]
                yield Test(title, node, rows, failures)


def _title(node: Node) -> str:
    if node.type in FUNCTIONS:
        return source_of(field(node, "name")) if not _in_loop(node) else ""
    arguments = field(node, "arguments") if node.type == "call_expression" else None
    if not (arguments and re.match(r"(describe|suite|it|test)\b", source_of(node))) or _in_loop(node):
        return ""
    parts = arguments.named_children
    return source_of(parts[0])[1:-1] if len(parts) > 1 and parts[0].type.endswith("string") else ""


def _in_loop(node: Node) -> bool:
    """Says whether a test is made once for each row of a table, and so belongs to the test around it."""
    while node := node.parent:  # type: ignore[assignment]
        if node.type.startswith("for_") or source_of(field(node, "function")).endswith(".forEach"):
            return True
    return False


def _inner(test: Node) -> list[Node]:
    return [node for node in below(test, stop=_title) if _title(node)]


def _rows(test: Node) -> list[Node]:
    """Lists the rows of a test's longest table. A table has each of its rows on a new line."""
    nodes = below(test, stop=lambda node: _title(node) or node.type in TABLES)
    tables = (node for node in nodes if node.type in TABLES)
    each = ([row for row in table.named_children if "comment" not in row.type] for table in tables)
    lined = (rows for rows in each if len({row.start_point.row for row in rows}) == len(rows) > 1)
    return max((rows for rows in lined if re.search(r"[{\[(]", source_of(rows[0]))), key=len, default=[])


def _failing_rows(test: Test) -> list[Node]:
    """Returns the new rows that the failures quote. If they quote none, any new row may fail."""
    said = "\n".join(test.failures)
    quoted = [sum(text in said for text in strings(row) if text) for row in test.rows]
    return [row for row, count in zip(test.rows, quoted, strict=True) if count >= min(max(quoted), 2)]


def _code(test: Test, shown: Sequence[Node]) -> str:
    hidden = [row for row in _rows(test.node) if row not in shown] if test.rows else []
    comments = [
        each for row in hidden[:1] if row.parent for each in row.parent.children if "comment" in each.type
    ]
    text = _without(test.node, [*hidden, *comments, *_inner(test.node)])
    return dedent(
        " " * test.node.start_point.column + re.sub(r"\n(\s*[,;]?[ \t]*\n)+", "\n", text).expandtabs(4)
    )


def _without(node: Node, parts: Sequence[Node]) -> str:
    text, start = node.text or b"", node.start_byte
    for part in sorted(parts, key=lambda part: -part.start_byte):
        text = text[: part.start_byte - start] + text[part.end_byte - start :]
    return text.decode(errors="replace")
