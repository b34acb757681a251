"""Match results made elsewhere: a CSV file of model_a, model_b and winner."""

import unicodedata
from collections import Counter
from pathlib import Path

from arena.errors import UserError
from arena.spreadsheet import keyword, read_rows
from arena.tournament.ratings import Outcome, Tally

MAX_ENTRANTS = 1000
COLUMNS = ("model_a", "model_b", "winner")
TIES = ("tie", "draw", "tie_(bothbad)")

Cells = tuple[str, ...]


def read_results(path: Path) -> Tally:
    counts, lines = Counter[Cells](), dict[Cells, int]()
    for line, cells in read_rows(path, COLUMNS):
        counts[cells] += 1
        lines.setdefault(cells, line)

    tally, spellings = Counter[Outcome](), dict[str, str]()
    for cells, count in counts.items():
        if tuple(map(keyword, cells)) == COLUMNS:
            continue  # the header of a second file, joined to the first
        first, second, winner = (" ".join(unicodedata.normalize("NFKC", cell).split()) for cell in cells)
        try:
            tally[_outcome(first, second, winner)] += count
            for name in (first, second):
                if (known := spellings.setdefault(name.casefold().rstrip("."), name)) != name:
                    raise ValueError(
                        f"{name!r} and {known!r} look like one name. Spell them alike, or rename one."
                    )
        except ValueError as error:
            raise UserError(f"{path}:{lines[cells]}: {error}") from None
    if not tally:
        raise UserError(f"{path}: there are no matches below the header.")
    if len(spellings) > MAX_ENTRANTS:
        raise UserError(f"{path}: it names {len(spellings):,} entrants, and the limit is {MAX_ENTRANTS:,}.")
    return tally


def _outcome(first: str, second: str, winner: str) -> Outcome:
    if not first or not second:
        raise ValueError("a name is missing. Fill in model_a and model_b, or remove the row.")
    if first == second:
        raise ValueError(f"{first!r} plays itself. Remove the row.")
    if (word := keyword(winner)) in TIES:
        return Outcome(first, second, drawn=True)
    if word not in COLUMNS[:2]:
        raise ValueError(f"winner is {winner!r:.60}. Write model_a, model_b or tie.")
    return Outcome(first, second) if word == "model_a" else Outcome(second, first)
