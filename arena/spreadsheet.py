"""Reading CSV files as spreadsheets save them."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from operator import itemgetter
from pathlib import Path

from arena.errors import UserError
from arena.settings import read_text

MAX_BYTES = 256 * 2**20
TITLE_LINES = 20  # how far down the header may stand


def keyword(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.strip().lower())


def read_rows(
    path: Path, required: Sequence[str], optional: Sequence[str] = (), text: str | None = None
) -> Iterator[tuple[int, tuple[str, ...]]]:
    """Each row below the header: its first line, and these cells. The header tells the delimiter."""
    text = read_text(path, MAX_BYTES) if text is None else text
    csv.field_size_limit(MAX_BYTES)
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        titles = ([*map(keyword, row)] for row in islice(reader, TITLE_LINES))
        if (header := next((row for row in titles if {*required} <= {*row}), None)) is None:
            continue
        if twice := [name for name in required if header.count(name) > 1]:
            raise UserError(f"{path}:{reader.line_num}: two columns are called {twice[0]}. Remove one.")
        width, line = len(header), reader.line_num + 1
        pick = itemgetter(
            *(header.index(name) if name in header else width for name in (*required, *optional))
        )
        for row in reader:
            if len(row) > width and "".join(row[width:]).strip():
                raise UserError(
                    f"{path}:{line}: more cells than the header has. Quote any text with {delimiter!r} in it."
                )
            if "".join(row).strip():
                yield line, pick(row + [""] * (width + 1 - len(row)))
            line = reader.line_num + 1
        return
    raise UserError(f"{path}: no header found. The first line must name the columns {', '.join(required)}.")
