"""One round: two codebases play seeded pairs of games until it is decided."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

from arena.files import Tree
from arena.identity import derive_seed
from arena.sandbox.interface import Sandbox
from arena.tournament.objective import Game, Objective
from arena.tournament.stopping import Lead

FIRST_WAVE = 14  # pairs; no lead is significant before 13
SMALLEST_BATCH = 6  # pairs that make a batch worth its own sandboxes
MAX_GAMES = 100_000


@dataclass(frozen=True)
class Round:
    games: list[Game]
    invalid: list[str | None]  # for each side, why its codebase could not compete
    significant: bool = False

    @property
    def wins(self) -> list[int]:
        return [sum(game.winner == side for game in self.games) for side in range(len(self.invalid))]

    @property
    def draws(self) -> int:
        return sum(game.winner is None for game in self.games)

    @property
    def moves(self) -> int:
        return sum(game.moves for game in self.games)

    @property
    def forfeits(self) -> list[int]:
        """Games lost through a fault. An invalid codebase forfeits once: the round."""
        return [
            1 if reason else sum(game.forfeits[side] for game in self.games)
            for side, reason in enumerate(self.invalid)
        ]

    @property
    def winner(self) -> int | None:
        wins = {side: count for side, count in enumerate(self.wins) if not self.invalid[side]}
        leaders = [side for side in wins if wins[side] == max(wins.values())]
        return leaders[0] if len(leaders) == 1 else None


@dataclass(frozen=True)
class Venue:
    """Where games are played."""

    sandbox: Sandbox
    executor: Executor
    cores: int

    def play_round(
        self, objective: Objective, codebases: Sequence[Tree], seed: int, games: int, stop_early: bool = True
    ) -> Round:
        invalid = list(self.executor.map(partial(objective.check, self.sandbox), codebases))
        if any(invalid):
            return Round([], invalid)
        seeds = [derive_seed(seed, "pair", number) for number in range(games // 2)]
        played, lead = [], Lead()
        for number, pair in enumerate(self._pairs(objective, codebases, seeds, stop_early), start=1):
            played += pair
            lead = lead.after(sum((game.winner == 0) - (game.winner == 1) for game in pair) / 2)
            if stop_early and lead.decided(pairs_left=len(seeds) - number):
                break
        return Round(played, invalid, lead.significant)

    def _pairs(
        self, objective: Objective, codebases: Sequence[Tree], seeds: list[int], in_waves: bool
    ) -> Iterator[list[Game]]:
        """Pairs in seed order, so that the result is the same on any number of cores."""
        done = 0
        while wave := seeds[done : done + max(FIRST_WAVE, done // 2) if in_waves else None]:
            size = max(SMALLEST_BATCH, -(-len(wave) // self.cores))
            batches = [wave[start : start + size] for start in range(0, len(wave), size)]
            for batch in self.executor.map(partial(objective.play, self.sandbox, codebases), batches):
                yield from batch
            done += len(wave)
