"""A part of Markdown, turned into HTML."""

import re
from collections.abc import Iterator
from html import escape
from itertools import takewhile

FENCE = "```"
HEADING = re.compile(r"(#{1,6}) +(.+)")
INLINE = [
    (re.compile(r"`([^`]+)`"), r"<code>\1</code>"),
    (re.compile(r"\[([^\]]+)\]\(([^)\s]+)\)"), r'<a href="\2">\1</a>'),
    (re.compile(r"\*\*(.+?)\*\*"), r"<strong>\1</strong>"),
    (re.compile(r"\*(.+?)\*"), r"<em>\1</em>"),
    (re.compile(r"_(.+?)_"), r"<em>\1</em>"),
]


def inline(text: str) -> str:
    html = escape(text)
    for pattern, replacement in INLINE:
        html = pattern.sub(replacement, html)
    return html


def _prose(lines: list[str]) -> Iterator[str]:
    if not lines:
        return
    if all(line.startswith("- ") for line in lines):
        yield "<ul>" + "".join(f"<li>{inline(line[2:])}</li>" for line in lines) + "</ul>"
    else:
        yield f"<p>{inline(' '.join(lines))}</p>"


def _blocks(lines: Iterator[str]) -> Iterator[str]:
    pending: list[str] = []
    for line in lines:
        heading = HEADING.fullmatch(line)
        if line.strip() and not heading and not line.startswith(FENCE):
            pending.append(line)
            continue
        yield from _prose(pending)
        pending = []
        if heading:
            level = len(heading[1])
            yield f"<h{level}>{inline(heading[2])}</h{level}>"
        elif line.startswith(FENCE):
            code = "\n".join(takewhile(lambda inner: inner != FENCE, lines))
            yield f"<pre><code>{escape(code)}</code></pre>"
    yield from _prose(pending)


def to_html(text: str) -> str:
    return "\n".join(_blocks(iter(text.split("\n"))))
