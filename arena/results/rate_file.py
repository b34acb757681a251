"""Reads matches that were played elsewhere from a CSV file of model_a, model_b and winner."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from arena.errors import UserError, errors_at
from arena.files.rows import MAX_BYTES, TITLE_LINES, keyword, read_rows
from arena.files.toml import read_text
from arena.stats.ratings import PairResult, Tally

MAX_ENTRANTS = 1000
COLUMNS = ("model_a", "model_b", "winner")
TIES = ("tie", "draw", "tie_(bothbad)")

Cells = tuple[str, ...]

_keyword = lru_cache(2 * MAX_ENTRANTS)(keyword)


def read_results(path: Path) -> Tally:
    text = read_text(path, MAX_BYTES)
    if '"' not in text:  # then each line is a row, so equal lines need to be parsed only once
        lines = text.split("\n")
        top, rest = lines[:TITLE_LINES], Counter(lines[TITLE_LINES:])
        with suppress(UserError):  # parsing the whole text then gives the error's true line number
            return _tally(path, "\n".join([*top, *rest]), [*[1] * len(top), *rest.values()])
    return _tally(path, text)


def _tally(path: Path, text: str, repeats: Sequence[int] = ()) -> Tally:
    """`repeats` says how many matches each line stands for."""
    found = dict[Cells, list[int]]()  # each distinct row's count and first line
    for line, cells in read_rows(path, COLUMNS, text=text):
        found.setdefault(cells, [0, line])[0] += repeats[line - 1] if repeats else 1

    tally, spellings = Counter[PairResult](), dict[str, str]()
    for cells, (count, line) in found.items():
        if tuple(map(_keyword, cells)) == COLUMNS:
            continue  # the header of a second file, joined to the first
        first, second, winner = map(_tidy, cells)
        with errors_at(f"{path}:{line}"):
            tally[_outcome(first, second, winner)] += count
            for name in (first, second):
                if (known := spellings.setdefault(name.casefold().rstrip("."), name)) != name:
                    raise ValueError(
                        f"{name!r} and {known!r} look like one name. Spell them the same, or rename one."
                    )
    if not tally:
        raise UserError(f"{path}: there are no matches below the header.")
    if len(spellings) > MAX_ENTRANTS:
        raise UserError(f"{path}: it names {len(spellings):,} entrants, and the limit is {MAX_ENTRANTS:,}.")
    return tally


@lru_cache(2 * MAX_ENTRANTS)
def _tidy(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", cell).split())


def _outcome(first: str, second: str, winner: str) -> PairResult:
    if not first or not second:
        raise ValueError("a name is missing. Fill in model_a and model_b, or remove the row.")
    if first == second:
        raise ValueError(f"{first!r} plays itself. Remove the row.")
    if (word := _keyword(winner)) in TIES:
        return PairResult(first, second, drawn=True)
    if word not in COLUMNS[:2]:
        raise ValueError(f"winner is {winner!r:.60}. Write model_a, model_b or tie.")
    return PairResult(first, second) if word == "model_a" else PairResult(second, first)
