"""Makes sure that text from users, models and bots stays text, wherever it is shown."""

import re
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import polars as pl

# Control characters, lone surrogates, and the marks that reorder or break a line.
UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str) -> str:
    """Replace every character that a terminal could take as a command."""
    return UNSAFE.sub("\ufffd", text.replace("\r\n", "\n"))


def say(*messages: str) -> None:
    """Print each message on standard error, which is for everything but results."""
    for message in messages:
        print(plain(message), file=sys.stderr)


def markdown_cell(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", plain(text).replace("\n", " "))


def to_csv(frame: "pl.DataFrame") -> str:
    """Text that a spreadsheet would take for a formula gets an apostrophe before it."""
    import polars as pl

    return plain(frame.with_columns(pl.col(pl.String).str.replace(r"^\s*[=+\-@]", "'$0")).write_csv())
