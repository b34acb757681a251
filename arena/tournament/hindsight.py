"""Checks whether a codebase really improved, by playing its last round against each earlier one."""

from collections.abc import Iterator
from typing import Any

from arena.errors import UserError
from arena.ids import derive_seed
from arena.store.database import Store
from arena.store.snapshots import load_snapshot
from arena.store.tables import MatchRow, RoundRow
from arena.tournament.objective import Objective
from arena.tournament.round import Round, RoundRunner


def play_earlier(
    store: Store, round_runner: RoundRunner, objective: Objective, match_id: str, side: int, games: int
) -> Iterator[dict[str, Any]]:
    """Yields a row for each earlier round of a finished match. The games are not stored or rated."""
    with store.session() as session:
        match = session.get_one(MatchRow, match_id)
        rounds = (session.get_one(RoundRow, (match_id, number)) for number in range(match.rounds + 1))
        *earlier, last = (round.snapshots[side] for round in rounds)
    if objective.id != match.objective_id:
        raise UserError(f"{objective.name} has changed since this match. Restore it as it was then.")
    if 2 not in objective.players:
        raise UserError(f"{objective.name} can't be played one against one.")
    results = {last: Round([], [None, None])}
    for number, snapshot_id in enumerate(earlier):
        if snapshot_id not in results:
            codebases = [store.call(load_snapshot, id) for id in (last, snapshot_id)]
            seed = derive_seed(match_id, "hindsight", number)
            result = round_runner.play_round(objective, codebases, seed, games, until_significant=True)
            results[snapshot_id] = result
        result = results[snapshot_id]
        yield {
            "round": number,
            "wins": result.wins[0],
            "draws": result.draws,
            "losses": result.wins[1],
            "verdict": "same code" if snapshot_id == last else _verdict(result),
        }


def _verdict(result: Round) -> str:
    if result.invalid[0]:
        return "the last can't compete"
    if result.invalid[1]:
        return "the earlier can't compete"
    return "no clear change" if not result.significant else "better" if result.winner == 0 else "worse"
