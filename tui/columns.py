"""How result rows are worded for people, in the terminal and everywhere else."""

from collections.abc import Callable, Mapping
from typing import Any

from arena.money import dollars

Row = Mapping[str, Any]
Columns = Mapping[str, Callable[[Row], str]]  # by heading


def money(usd: float | None) -> str:
    return "unknown" if usd is None else dollars(usd)


def _ranks(row: Row) -> str:
    best, worst = row["best_rank"], row["worst_rank"]
    return str(best) if best == worst else f"{best}–{worst}"


def standings_columns(method: str = "trueskill", costs: bool = True) -> Columns:
    digits = 0 if method == "elo" else 1
    return {
        "Entrant": lambda row: row["entrant"],
        "Elo" if method == "elo" else "TrueSkill": lambda row: f"{row['mu']:.{digits}f}",
        "95% interval": lambda row: f"{row['low']:.{digits}f} to {row['high']:.{digits}f}",
        "Rank": _ranks,
        "W–D–L": lambda row: f"{row['wins']}–{row['draws']}–{row['losses']}",
        **({"Cost": lambda row: money(row["cost_usd"])} if costs else {}),
    }
