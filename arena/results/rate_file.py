"""Reads matches that were played elsewhere: an arena's battles, or Prizefight's own exported matches."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import polars as pl

from arena.errors import UserError, errors_at, file_errors
from arena.files.rows import MAX_BYTES, TITLE_LINES, keyword, read_rows, read_values, require_record
from arena.files.toml import read_text
from arena.stats.ratings import PairResult, Tally

MAX_ENTRANTS = 1000
NAMES, FLAGS = ("model_a", "model_b"), ("winner_model_a", "winner_model_b", "winner_tie")
COLUMNS = (*NAMES, "winner", *FLAGS)
SIDES = ("match_id", "entrant", "place", "run_id", "replayed")  # these are columns of the exported matches
WINNERS = {"model_a": 0, "a": 0, "left": 0, "model_b": 1, "b": 1, "right": 1}
TIES = ("tie", "draw", "tie_(bothbad)", "both_bad", "bothbad", "tie_(both_bad)", "both_good")

Cells = tuple[str, ...]
Rows = Iterable[tuple[str | int, Cells, int]]  # each row's place or line, its cells, and how often it occurs

_keyword = lru_cache(2 * MAX_ENTRANTS)(keyword)


def read_results(path: Path) -> tuple[Tally, list[str]]:
    """Returns the results, and notes on the rows that were left out."""
    with file_errors(path), path.open("rb") as file:
        start = file.read(1000).lstrip(b"\xef\xbb\xbf \r\n\t")
    if start.startswith((b"{", b"[", b"PAR1", b"\x1f\x8b")):
        records = (
            (at, require_record(at, row)) for at, row in read_values(path, "id", columns=(*COLUMNS, *SIDES))
        )
        rows = [
            (at, tuple("" if (v := row.get(c)) is None else str(v) for c in (*COLUMNS, *SIDES)))
            for at, row in records
        ]
        if rows and rows[0][1][len(COLUMNS)]:
            return _exported(path, (cells[len(COLUMNS) :] for _, cells in rows)), []
        return _tally(path, ((at, cells[: len(COLUMNS)], 1) for at, cells in rows))
    text = read_text(path, MAX_BYTES)
    if text.startswith("match_id") and "model_a" not in text.partition("\n")[0]:
        return _exported(path, (cells for _, cells in read_rows(path, SIDES[:3], SIDES[3:], text))), []
    if '"' not in text:  # then each line is a row, so equal lines need to be parsed only once
        lines = text.split("\n")
        top, rest = lines[:TITLE_LINES], Counter(lines[TITLE_LINES:])
        with suppress(UserError):  # parsing the whole text then gives the error's true line number
            return _tally(path, _csv(path, "\n".join([*top, *rest]), [*[1] * len(top), *rest.values()]))
    return _tally(path, _csv(path, text))


def _csv(path: Path, text: str, repeats: Sequence[int] = ()) -> Iterator[tuple[int, Cells, int]]:
    """`repeats` says how many matches each line stands for."""
    required = NAMES if FLAGS[0] in text[:10_000] else COLUMNS[:3]
    for line, cells in read_rows(path, required, COLUMNS[len(required) :], text):
        yield line, cells, repeats[line - 1] if repeats else 1


def _tally(path: Path, rows: Rows) -> tuple[Tally, list[str]]:
    counts, places = Counter[Cells](), dict[Cells, str | int]()
    for place, cells, count in rows:
        counts[cells] += count
        places.setdefault(cells, place)
    tally, spellings, against_itself = Counter[PairResult](), dict[str, str](), 0
    for cells, count in counts.items():
        if tuple(map(_keyword, cells[:2])) == NAMES:
            continue  # the header of a second file, joined to the first
        first, second, winner, *flags = map(_tidy, cells)
        with errors_at(f"{path}:{place}" if isinstance(place := places[cells], int) else place):
            if first and first == second:
                against_itself += count
                continue
            tally[_outcome(first, second, winner or _flagged(flags))] += count
            for name in (first, second):
                if (known := spellings.setdefault(name.casefold().rstrip("."), name)) != name:
                    raise ValueError(
                        f"{name!r} and {known!r} look like one name. Spell them the same, or rename one."
                    )
    if not tally:
        raise UserError(f"{path}: there are no matches between two entrants in it.")
    if len(spellings) > MAX_ENTRANTS:
        raise UserError(f"{path}: it names {len(spellings):,} entrants, and the limit is {MAX_ENTRANTS:,}.")
    return tally, [f"Left out, as an entrant played itself: {against_itself:,}."] if against_itself else []


@lru_cache(2 * MAX_ENTRANTS)
def _tidy(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", cell).split())


def _flagged(flags: Sequence[str]) -> str:
    """Reads the three columns of which the one that holds 1 names the winner."""
    pairs = zip((*NAMES, "tie"), flags, strict=True)
    return " and ".join(word for word, flag in pairs if flag.lower() in ("1", "1.0", "true"))


def _outcome(first: str, second: str, winner: str) -> PairResult:
    if not first or not second:
        raise ValueError("a name is missing. Fill in model_a and model_b, or remove the row.")
    if (word := _keyword(winner)) in TIES:
        return PairResult(first, second, drawn=True)
    named = (first, second).index(winner) if winner in (first, second) and word not in NAMES else None
    if (side := WINNERS.get(word) if named is None else named) is None:
        raise ValueError(f"winner is {winner!r:.60}. Write model_a, model_b or tie.")
    return PairResult(second, first) if side else PairResult(first, second)


def _exported(path: Path, rows: Iterable[Cells]) -> Tally:
    """Rates the sides of matches as the standings do. An unfinished match has no places."""
    from arena.tournament.outcomes import tally

    sides = pl.DataFrame([*rows], dict.fromkeys(SIDES, pl.String), orient="row").filter(pl.col("place") != "")
    place = pl.col("place").cast(pl.Int64, strict=False)
    replayed = pl.col("replayed").str.to_lowercase() == "true"
    sides = sides.with_columns(place, replayed, side=pl.int_range(pl.len()).over("match_id"), result=True)
    if (
        sides["place"].has_nulls()
        or sides["entrant"].n_unique() > MAX_ENTRANTS
        or not (found := tally(sides))
    ):
        raise UserError(
            f"{path}: it needs finished matches with whole places, of up to {MAX_ENTRANTS:,} entrants."
        )
    return found
