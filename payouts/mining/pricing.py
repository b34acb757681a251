"""Prices a mined task, from the user's own list or by an estimate from the size of its fix."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from arena.errors import UserError
from arena.files.rows import read_rows
from arena.money import dollars, usd_at
from payouts.mining.history import Change

USUAL_RATE, BASE_MINUTES, MINUTES_PER_LINE = 100.0, 30, 3
RULE = f"{BASE_MINUTES} minutes plus {MINUTES_PER_LINE} for each changed line of source"
SPREADSHEET_NUMBER = re.compile(r"\d([.,]\d+)?e\+\d+|[\d.,]*[.,]\d+")


class ListedPrice(NamedTuple):
    place: str
    usd: float


@dataclass(frozen=True)
class PriceList:
    rows: Mapping[str, ListedPrice]  # by the start of a commit's hash, or by # and a pull request's number

    @classmethod
    def read(cls, path: Path) -> "PriceList":
        rows: dict[str, ListedPrice] = {}
        for line, (commit, *prices) in read_rows(path, ["commit"], ["price_usd", "price", "price_(usd)"]):
            place, price = f"{path}:{line}", next(filter(str.strip, prices), "")
            key = commit.strip().lower().lstrip("'")
            if not price or re.match(r"(grand )?totals?\b", key):
                continue
            row = ListedPrice(place, usd_at(place, price))
            if not key and abs(row.usd - sum(each.usd for each in rows.values())) < 0.005:
                continue  # a total with no label
            if (other := rows.setdefault(_key(key, place), row)).usd != row.usd:
                raise UserError(f"{place}: {key} has another price at {other.place}. Remove one.")
        if not rows:
            raise UserError(f"{path}: it has no prices. It needs the columns commit and price_usd.")
        return cls(rows)

    def by_change(self, history: list[Change]) -> dict[str, float]:
        """Returns the price of each change. A row must name exactly one, or a task would get an estimate."""
        owners: dict[str, set[str]] = {key: set() for key in self.rows}
        lengths, ids = {len(key) for key in self.rows}, {change.id for change in history}
        for change in history:
            merged = [c for c in change.commits if c not in ids] if len(change.parents) > 1 else []
            names = [commit[:length] for commit in (change.id, *merged) for length in lengths]
            for key in owners.keys() & {*names, f"#{change.pull_request}"}:
                owners[key].add(change.id)
        prices: dict[str, ListedPrice] = {}
        for key, row in self.rows.items():
            if not owners[key]:
                raise UserError(f"{row.place}: {key} names no commit of this branch. Fix or remove the row.")
            if len(owners[key]) > 1:
                raise UserError(f"{row.place}: {key} names several commits. Write the whole hash.")
            if (other := prices.setdefault(min(owners[key]), row)).usd != row.usd:
                raise UserError(f"{row.place}: {key} is the same change as {other.place}. Give it one price.")
        return {id: row.usd for id, row in prices.items()}


def _key(cell: str, place: str) -> str:
    # A hash may be given as the end of a link, or as the start of a task's name.
    if found := re.fullmatch(r"(?:.*/commit/)?([\da-f]{7,64})(?:-.*)?", cell):
        return found[1]
    if found := re.fullmatch(r"(?:[#!]|.*/(?:pull|merge_requests)/)(\d+)", cell):
        return f"#{found[1]}"
    hint = "Write at least 7 characters of a hash, or a pull request as #123."
    if SPREADSHEET_NUMBER.fullmatch(cell) or cell.isdigit():
        hint += " A spreadsheet may have taken it for a number: format the column as text."
    raise UserError(f"{place}: commit is {cell!r:.60}. {hint}")


def estimate(lines: int, rate: float) -> float:
    return max(round((BASE_MINUTES + MINUTES_PER_LINE * lines) / 60 * rate, 2), 0.01)


def price_note(rates: list[float | None]) -> str:
    """Says where the prices come from. Each task has an hourly rate, or None if the user gave its price."""
    if not (used := [rate for rate in rates if rate is not None]):
        return "Its prices were given by its author."
    which = "Its prices are" if len(used) == len(rates) else f"{len(used)} of its {len(rates)} prices are"
    hourly = " or ".join(dollars(rate).removesuffix(".00") for rate in sorted({*used}))
    return f"{which} estimates, not money that was paid: {RULE}, at {hourly} an hour."
