"""Stores how each objective's scores are read. That is in no id, so human scores can be added later."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from sqlmodel import Session, col, update

from arena.errors import UserError
from arena.files.rows import read_number, read_rows
from arena.stats.scale import Scale
from arena.store.tables import ObjectiveRow
from arena.tournament.objective import Objective, Scored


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
    scores = [read_number(f"{path}:{n}", cell) for n, (cell, _) in read_rows(path, ["score"], ["name"])]
    if not scores:
        raise UserError(f"{path}: there are no scores in it.")
    return scores


def save_scales(session: Session, scales: Mapping[str, Scale]) -> None:
    for id, scale in scales.items():
        session.exec(update(ObjectiveRow).where(col(ObjectiveRow.id) == id).values(scale=asdict(scale)))
