"""In a round, codebases play each seed from every seating until the result is decided."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import combinations
from pathlib import Path
from statistics import fmean

from arena.files.tree import Tree, tree_id
from arena.ids import derive_seed, identify
from arena.processes import available_cores, process_pool
from arena.sandbox.backends.registry import choose_sandbox
from arena.sandbox.interface import Sandbox
from arena.stats.scale import CaseScores
from arena.stats.stopping import Lead
from arena.tournament.objective import Game, Objective, Scored

MIN_AHEAD = 14  # seeds to play ahead; no lead is significant before 13
MIN_BATCH = 4  # a batch needs this many seeds to be worth its own sandboxes
ANCHORED_CASES = 4
MAX_GAMES = 100_000
MAX_REPEATS = 20  # after this many seeds in a row that only repeat games, no new ones are expected

_valid: set[tuple[Sandbox, str, str]] = set()  # the objectives and trees that have passed their check


@dataclass(frozen=True)
class Round:
    games: list[Game]
    invalid: list[str | None]  # for each side, why its codebase could not compete
    significant: bool = False

    def scores(self, side: int) -> list[float | None]:
        return [game.score(side) for game in self.games]

    @property
    def wins(self) -> list[int]:
        return [sum(game.winner == side for game in self.games) for side in range(len(self.invalid))]

    @property
    def draws(self) -> int:
        return sum(game.winner is None for game in self.games)

    @property
    def repeats(self) -> int:
        """Counts the games that can't be told from an earlier one."""
        return len(self.games) - len({_fingerprint([game]) for game in self.games})

    @property
    def moves(self) -> int:
        return sum(game.moves for game in self.games)

    @property
    def forfeits(self) -> list[int]:
        """Counts each side's games lost through a fault. An invalid codebase counts as one forfeit."""
        return [
            1 if reason else sum(game.forfeits[side] for game in self.games)
            for side, reason in enumerate(self.invalid)
        ]

    @cached_property
    def places(self) -> list[int]:
        """Returns, for each side, how many sides finished ahead of it."""
        sides = range(len(self.invalid))
        return [sum(self._beats(rival, side) for rival in sides if rival != side) for side in sides]

    def _beats(self, side: int, rival: int) -> bool:
        if self.invalid[side] or self.invalid[rival]:
            return not self.invalid[side]
        lead = Lead(sides=self.invalid.count(None))
        for game in self.games:
            lead = lead.after(game.margin(side, rival), game.is_close(side, rival))
        return lead.total > 0 and lead.decided(pairs_left=0)

    @property
    def winner(self) -> int | None:
        return self.places.index(0) if self.places.count(0) == 1 else None

    def result(self, side: int) -> str:
        return "lost" if self.places[side] else "drew" if self.winner is None else "won"


@dataclass(frozen=True)
class RoundRunner:
    """Plays rounds, using a sandbox and a pool of processes."""

    sandbox: Sandbox
    executor: Executor
    cores: int

    def play_round(
        self,
        objective: Objective,
        codebases: Sequence[Tree],
        seed: int,
        games: int,
        stop_early: bool = True,
        until_significant: bool = False,
    ) -> Round:
        """Plays a round. With `until_significant`, a lead that just can't be caught does not end it."""
        invalid = self._check(objective, codebases)
        sides = [side for side, reason in enumerate(invalid) if not reason]
        if len(sides) not in objective.players:
            return Round([], invalid)
        count = max(1, objective.max_games(games) // objective.seatings(len(sides)))
        seeds = _seeds(seed, count)
        played: list[Game] = []
        leads = dict.fromkeys(combinations(range(len(sides)), 2), Lead(sides=len(sides)))
        valid, distinct, seen, last_new = [codebases[side] for side in sides], leads, set[str](), 0
        for number, group in enumerate(self._groups(objective, valid, seeds, stop_early), start=1):
            played += (_renumber(game, sides, len(codebases)) for game in group)
            leads, known = _after(leads, group), _fingerprint(group) in seen
            seen.add(_fingerprint(group))
            # Without a record of the moves, equal results need not be equal games, unless all of them are.
            if not known or (len(seen) > 1 and not any(map(_moves, group))):
                distinct, last_new = _after(distinct, group), number
            left = count if until_significant else count - number
            only_repeats = number - last_new >= MAX_REPEATS
            if stop_early and all(
                lead.decided(left) if only_repeats or distinct[two].significant else lead.out_of_reach(left)
                for two, lead in leads.items()
            ):
                break
        agree = (lead.significant and lead.total * leads[two].total > 0 for two, lead in distinct.items())
        return Round(played, invalid, all(agree))

    def scores(self, objective: Objective, round: Round, seed: int) -> CaseScores | None:
        """Collects a round's scores. The starter and the reference run its first cases, to give the scale."""
        if not isinstance(objective, Scored):
            return None
        anchors: list[list[Game]] = []
        if reference := objective.reference:
            seeds = _seeds(seed, min(ANCHORED_CASES, len(round.games)))
            play = partial(objective.play, self.sandbox, [objective.starter, reference])
            anchors = [games for [games] in self.executor.map(play, ([each] for each in seeds))]
        starter, best = ([game.score(side) for [game] in anchors] for side in (0, 1))
        return {
            "sides": [*map(round.scores, range(len(round.invalid)))],
            "starter": starter,
            "reference": best,
        }

    def _check(self, objective: Objective, codebases: Sequence[Tree]) -> list[str | None]:
        keys = [(self.sandbox, objective.id, tree_id(codebase)) for codebase in codebases]
        new = {key: codebase for key, codebase in zip(keys, codebases, strict=True) if key not in _valid}
        answers = self.executor.map(partial(objective.check, self.sandbox), new.values())
        reasons = dict(zip(new, answers, strict=True))
        _valid.update(key for key, reason in reasons.items() if not reason)
        return [reasons.get(key) for key in keys]

    def _groups(
        self, objective: Objective, codebases: Sequence[Tree], seeds: list[int], may_stop: bool
    ) -> Iterator[list[Game]]:
        """Yields each seed's games in seed order, so the result is the same on any number of cores."""
        pending, asked, done = deque[Future[list[list[Game]]]](), 0, 0
        try:
            while done < len(seeds):
                # Games past the decision are wasted, so it queues only enough to keep the cores busy.
                horizon = min(done + max(MIN_AHEAD, done // 2), len(seeds)) if may_stop else len(seeds)
                size = max(MIN_BATCH, done // 10 if may_stop else -(-len(seeds) // self.cores))
                running = [future for future in pending if not future.done()]
                if pending and pending[0] not in running:
                    groups = pending.popleft().result()
                    yield from groups
                    done += len(groups)
                elif asked < horizon and len(running) < self.cores:
                    batch, asked = seeds[asked : asked + size], asked + size
                    pending.append(self.executor.submit(objective.play, self.sandbox, codebases, batch))
                else:
                    wait(running, return_when=FIRST_COMPLETED)
        finally:
            for future in pending:
                future.cancel()


@contextmanager
def open_round_runner(hidden: Iterable[Path]) -> Iterator[RoundRunner]:
    """Yields a runner on every core, for rounds that are not stored. Sandboxes never show `hidden`."""
    cores = available_cores()
    with process_pool(cores) as pool:
        yield RoundRunner(choose_sandbox(hidden), pool, cores)


def _seeds(seed: int, count: int) -> list[int]:
    return [derive_seed(seed, "pair", number) for number in range(count)]


def _after(leads: dict[tuple[int, int], Lead], group: list[Game]) -> dict[tuple[int, int], Lead]:
    return {
        two: lead.after(fmean(g.margin(*two) for g in group), any(g.is_close(*two) for g in group))
        for two, lead in leads.items()
    }


def _moves(game: Game) -> object:
    """Returns the game's record without its pictures, which may show how long each side took."""
    if not isinstance(game.record, dict):
        return game.record
    return {key: part for key, part in game.record.items() if part and key != "frames"}


def _fingerprint(games: Iterable[Game]) -> str:
    return identify([(game.seats, game.winner, game.ending, _moves(game)) for game in games])


def _renumber(game: Game, sides: list[int], count: int) -> Game:
    """Renumbers a game that only `sides` could play, so that it refers to all `count` sides."""
    if len(sides) == count:
        return game
    players = [sides.index(side) if side in sides else None for side in range(count)]
    return replace(
        game,
        seats=[sides[player] for player in game.seats],
        winner=None if game.winner is None else sides[game.winner],
        faults=[None if player is None else game.faults[player] for player in players],
        forfeits=[player is not None and game.forfeits[player] for player in players],
        points=game.points and [-1 if player is None else game.points[player] for player in players],
        close=[[sides[player] for player in two] for two in game.close],
    )
