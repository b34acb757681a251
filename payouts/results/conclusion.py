"""Says who leads on each scoreboard, how sure that is, and who is the cheapest that is not clearly worse."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from math import hypot
from typing import Any

import polars as pl

from arena.errors import list_some
from arena.money import dollars
from arena.results.table import IS_ENTRANT
from payouts.results.comparison import MAX_FACTOR, Difference, dollar_difference, rating_difference

LEADS, CLOSE, WORSE, APART = "leads", "within noise", "clearly worse", "not compared"


@dataclass(frozen=True)
class Conclusion:
    scoreboard: str  # "rating" or "dollars"
    leader: str
    is_clear: bool  # whether every other entrant is behind by more than noise
    cheapest: str | None
    headline: str
    sentences: list[str]
    standing: dict[str, str] = field(default_factory=dict)  # by entrant


@dataclass(frozen=True)
class Board:
    name: str
    verb: str  # what the leader does
    costs: Mapping[str, float | None]  # by entrant, the best first
    unit: str  # what one cost pays for
    amount: Callable[[float], str]
    compare: Callable[[str, str], Difference | None]


def conclude_ratings(
    standings: pl.DataFrame, matches: pl.DataFrame, method: str, baselines: set[str]
) -> Conclusion | None:
    """A ladder's opponents are not entrants, so they are left out."""
    opponents = matches.filter(~IS_ENTRANT)["entrant"]
    table, verb = standings.filter(~pl.col("entrant").is_in(opponents.to_list())), "is rated highest"
    compare: Callable[[str, str], Difference | None] = partial(rating_difference, matches, method=method)
    if "ladder_elo" in table:
        table = table.drop_nulls("ladder_elo")
        compare = partial(_ladder_difference, table.rows_by_key("entrant", named=True, unique=True))
    elif "rungs" in table:
        table = table.sort("rungs", descending=True, nulls_last=True, maintain_order=True)
        verb = "climbs furthest"
    costs = dict(table.select("entrant", pl.col("cost_usd") / pl.col("matches")).iter_rows())
    return _conclude(Board("rating", verb, costs, "a match", "{:.1f} points".format, compare), baselines)


def _ladder_difference(rows: Mapping[str, Any], first: str, second: str) -> Difference:
    gap = rows[first]["ladder_elo"] - rows[second]["ladder_elo"]
    margin = hypot(*(rows[name]["ladder_high"] - rows[name]["ladder_elo"] for name in (first, second)))
    return Difference(
        "rating", gap, gap - margin, gap + margin, "ladder Elo", abs(gap) > margin, "more climbs"
    )


def conclude_dollars(earnings: pl.DataFrame, scores: pl.DataFrame, baselines: set[str]) -> Conclusion | None:
    """Entrants may have had different tasks, so they are ranked by their shares, and compared in pairs."""
    table = earnings.filter(pl.col("graded_tasks") > 0)
    table = table.sort(-pl.col("earned_usd") / pl.col("total_usd"), "cost_usd", "entrant", nulls_last=True)
    same_tasks = table["total_usd"].n_unique() == 1
    verb, unit = ("earns the most", "these tasks") if same_tasks else ("earns the largest share", "a task")
    costs = dict(
        table.select("entrant", pl.col("cost_usd") / (1 if same_tasks else pl.col("tasks"))).iter_rows()
    )
    return _conclude(
        Board("dollars", verb, costs, unit, _whole, partial(dollar_difference, scores)), baselines
    )


def _whole(usd: float) -> str:
    return dollars(round(usd) if abs(usd) >= 100 else usd).removesuffix(".00")


def _conclude(board: Board, baselines: set[str]) -> Conclusion | None:
    """The leader is clear only if it beats each rival in the test that `compare` makes."""
    contenders = [name for name in board.costs if name not in baselines]
    names = contenders if len(contenders) > 1 else [*board.costs]
    if len(names) < 2:
        return None
    leader, *rivals = names
    gaps = {name: gap for name in rivals if (gap := board.compare(leader, name))}
    close = [name for name, gap in gaps.items() if not (gap.significant and gap.difference > 0)]
    standing = dict.fromkeys(board.costs, APART) | dict.fromkeys(gaps, WORSE) | dict.fromkeys(close, CLOSE)
    apart, sentences = [name for name in rivals if name not in gaps], []
    if is_open := any(gap.open for gap in gaps.values()):
        headline = "No leader can be named yet, because work with no verdict could decide it."
    elif close and round(gaps[close[0]].difference, 6) == 0:
        headline = f"{leader} and {close[0]} are level at the top."
    elif close or not gaps:
        headline = f"{leader} {board.verb}, but its lead is {CLOSE if close else 'untested'}."
    else:
        headline = f"{leader} {board.verb}, by more than noise."
    if gaps:
        nearest = (close or [*gaps])[0]
        sentences += _evidence(board, leader, nearest, gaps[nearest])
    sentences += [f"Also not clearly behind: {list_some(close[1:])}."] if close[1:] else []
    sentences += [f"No shared work links {leader} to {list_some(apart)}."] if apart else []
    priced = {name: cost for name in (leader, *close) if (cost := board.costs[name]) is not None}
    cheapest = None
    if priced and gaps and not is_open and any(board.costs.values()):
        cheapest = min(priced, key=priced.__getitem__)
        sentences.append(_purchase(board, leader, cheapest, gaps, close))
    sentences += ["Baselines are left out of this."] if len(names) < len(board.costs) else []
    is_clear = not (close or apart or is_open)
    return Conclusion(board.name, leader, is_clear, cheapest, headline, sentences, standing | {leader: LEADS})


def _evidence(board: Board, leader: str, rival: str, gap: Difference) -> list[str]:
    interval = f"95% interval {board.amount(gap.low).removesuffix(' points')} to {board.amount(gap.high)}"
    basis = gap.basis.partition(", as")[0]
    lead = f"{leader} minus {rival} is {board.amount(gap.difference)} ({interval}), on {basis}."
    if gap.missing_usd and not gap.significant:
        return [lead, f"First grade the {board.amount(gap.missing_usd)} of their work that has no verdict."]
    if gap.significant or round(gap.difference, 6) == 0:
        return [lead]
    if gap.to_settle:
        return [
            lead,
            f"If that gap is real, {'about ' * gap.to_settle[0].isdigit()}{gap.to_settle} would settle it.",
        ]
    return [lead, f"Even {MAX_FACTOR} times as much work might not settle so small a gap."]


def _purchase(
    board: Board, leader: str, cheapest: str, gaps: Mapping[str, Difference], close: Sequence[str]
) -> str:
    cost, usual = board.costs[cheapest] or 0, board.costs[leader]
    text = f"The cheapest that is not clearly worse is {cheapest}{' itself' * (cheapest == leader)}"
    text += f", at {dollars(cost)} for {board.unit}"
    if cheapest != leader:
        text += f" against {dollars(usual)}" if usual is not None else ""
        text += f". It could be behind by up to {board.amount(gaps[cheapest].high)}"
    unknown = [name for name in (leader, *close) if board.costs[name] is None]
    return f"{text}." + (f" The cost of {list_some(unknown)} is not known." if unknown else "")
