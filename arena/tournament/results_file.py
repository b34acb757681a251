"""Match results made elsewhere: a CSV file of model_a, model_b and winner."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from arena.errors import UserError
from arena.settings import read_text
from arena.tournament.ratings import Outcome, Tally

MAX_BYTES, MAX_ENTRANTS = 256 * 2**20, 1000
COLUMNS = ("model_a", "model_b", "winner")
TITLE_LINES = 20  # how far down the header may stand
TIES = ("tie", "draw", "tie_(bothbad)")

Cells = tuple[str, ...]


def read_results(path: Path) -> Tally:
    text = read_text(path, MAX_BYTES)
    counts, lines = Counter[Cells](), dict[Cells, int]()
    for line, cells in _rows(path, text):
        counts[cells] += 1
        lines.setdefault(cells, line)

    tally, spellings = Counter[Outcome](), dict[str, str]()
    for cells, count in counts.items():
        first, second, winner = (" ".join(unicodedata.normalize("NFC", cell).split()) for cell in cells)
        if (_keyword(first), _keyword(second), _keyword(winner)) in (("", "", ""), COLUMNS):
            continue  # an empty row, or the header of a second file joined to the first
        try:
            tally[_outcome(first, second, winner)] += count
            for name in (first, second):
                if (known := spellings.setdefault(name.casefold(), name)) != name:
                    raise ValueError(
                        f"{name!r} and {known!r} differ only in case. Spell them alike, or rename one."
                    )
        except ValueError as error:
            raise UserError(f"{path}:{lines[cells]}: {error}") from None
    if not tally:
        raise UserError(f"{path}: there are no matches below the header.")
    if len(spellings) > MAX_ENTRANTS:
        raise UserError(f"{path}: it names {len(spellings):,} entrants, and the limit is {MAX_ENTRANTS:,}.")
    return tally


def _keyword(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.strip().lower())


def _rows(path: Path, text: str) -> Iterator[tuple[int, Cells]]:
    """The three cells of each row below the header, with its line. The header tells the delimiter."""
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        try:
            headers = ([*map(_keyword, row)] for row in islice(reader, TITLE_LINES))
            if (header := next((row for row in headers if {*COLUMNS} <= {*row}), None)) is None:
                continue
            if twice := [name for name in COLUMNS if header.count(name) > 1]:
                raise UserError(f"{path}:{reader.line_num}: two columns are called {twice[0]}. Remove one.")
            a, b, winner = map(header.index, COLUMNS)
            for row in reader:
                if len(row) != len(header):
                    row += [""] * (len(header) - len(row))
                    if "".join(row[len(header) :]).strip():
                        raise csv.Error(
                            f"more cells than the header has. Quote any name with {delimiter!r} in it"
                        )
                yield reader.line_num, (row[a], row[b], row[winner])
            return
        except csv.Error as error:
            raise UserError(f"{path}:{reader.line_num}: {error}.") from None
    raise UserError(f"{path}: no header found. The first line should be: {','.join(COLUMNS)}")


def _outcome(first: str, second: str, winner: str) -> Outcome:
    if not first or not second:
        raise ValueError("a name is missing. Fill in model_a and model_b, or remove the row.")
    if first == second:
        raise ValueError(f"{first!r} plays itself. Remove the row.")
    if (keyword := _keyword(winner)) in TIES:
        return Outcome(first, second, drawn=True)
    if keyword not in COLUMNS[:2]:
        raise ValueError(f"winner is {winner!r:.60}. Write model_a, model_b or tie.")
    return Outcome(first, second) if keyword == "model_a" else Outcome(second, first)
