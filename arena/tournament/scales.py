"""Stores how each objective's scores are read. That is in no id, so human scores can be added later."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from sqlmodel import Session, col, update

from arena.errors import UserError
from arena.files.rows import MAX_BYTES, read_number, read_rows
from arena.files.toml import read_text
from arena.stats.scale import Scale
from arena.store.tables import ObjectiveRow
from arena.tournament.objective import Objective, Scored

SUMMARY_ROW = re.compile(r'\W*((grand )?total|sum|average|mean)[\s:"]*[,;\t|]', re.IGNORECASE)


def read_scales(objectives: Sequence[Objective], human_scores: Mapping[str, Path]) -> dict[str, Scale]:
    """Returns the scale of each objective that has one, by the objective's id."""
    scored = {each.name: (each.id, each.scale) for each in objectives if isinstance(each, Scored)}
    if unknown := sorted(human_scores.keys() - scored.keys()):
        raise UserError(
            f"{unknown[0]!r} is not the name of one of these objectives that has a judge. Remove it."
        )
    return {
        id: replace(scale, humans=_read_scores(human_scores[name])) if name in human_scores else scale
        for name, (id, scale) in scored.items()
    }


def _read_scores(path: Path) -> list[float]:
    text = read_text(path, MAX_BYTES)
    rows = [*read_rows(path, ["score"], ["name"], text)]
    if not rows:
        raise UserError(f"{path}: there are no scores in it.")
    if SUMMARY_ROW.match(text.split("\n")[(last := rows[-1][0]) - 1]):
        raise UserError(
            f"{path}:{last}: this row sums up the others. Remove it, or rename it if it is a team."
        )
    return [read_number(f"{path}:{line}", cell) for line, (cell, _) in rows]


def save_scales(session: Session, scales: Mapping[str, Scale]) -> None:
    for id, scale in scales.items():
        session.exec(update(ObjectiveRow).where(col(ObjectiveRow.id) == id).values(scale=asdict(scale)))
