"""The formats of a tournament: which match is played next, given the results so far."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import comb
from pathlib import Path
from typing import TYPE_CHECKING

from arena.entrant import Entrant, Limits
from arena.errors import BadKey, UserError
from arena.ids import derive_seed
from arena.store.database import Store
from arena.tournament.match import Match, Terms
from arena.tournament.objective import Objective, describe_players, find_objective
from arena.tournament.opponents import Opponent, read_opponents
from arena.tournament.schedule import MAX_MATCHES, Tournament, enter, round_robin

if TYPE_CHECKING:
    import polars as pl  # it and scipy take 50 MiB, which a round robin does without

FORMAT_OF_KEY = {"opponents": "ladder", "confidence": "find_best", "max_matches": "find_best"}
MAX_RUNGS = 200


@dataclass(frozen=True)
class Schedule:
    """A round robin, and what every format has."""

    matches: list[Match]  # all that may be played
    secrets: list[Path]  # host folders that no sandbox may show

    def waves(self, store: Store) -> Iterator[list[Match]]:
        """Enters and yields unfinished matches. Run each wave before asking for the next."""
        yield enter(store, self.matches)

    def describe(self, first_wave: Sequence[Match]) -> str:
        """What there is to do."""
        return f"{len(first_wave)} of {len(self.matches)} matches"


@dataclass(frozen=True)
class Adaptive(Schedule):
    def describe(self, first_wave: Sequence[Match]) -> str:
        return f"{len(first_wave)} matches to begin with, of at most {len(self.matches)}"


@dataclass(frozen=True)
class Ladder(Adaptive):
    def waves(self, store: Store) -> Iterator[list[Match]]:
        from arena.tournament.outcomes import match_results

        tried: set[str] = set()  # one that met a fault waits for the next run, while other climbs go on
        while True:
            won = set(match_results(store).filter(side=0, result="win")["match_id"])
            reached = [match for match in self.matches if match.after is None or match.after.id in won]
            if not (wave := [match for match in enter(store, reached) if match.id not in tried]):
                return
            tried.update(match.id for match in wave)
            yield wave


@dataclass(frozen=True)
class FindBest(Adaptive):
    """`matches` only stands in for those that will be chosen: there are as many at most."""

    objectives: Sequence[Objective]
    entrants: dict[str, Entrant]
    terms: Terms
    confidence: float

    def waves(self, store: Store) -> Iterator[list[Match]]:
        """Each wave depends only on the waves before it, so resuming retraces the same choices."""
        import polars as pl

        from arena.stats.find_best import leader, next_pairs
        from arena.tournament.outcomes import match_results, tally

        chosen, met, stored = list[Match](), Counter[tuple[str, str]](), match_results(store)
        while len(chosen) < len(self.matches):
            results = tally(stored.filter(pl.col("match_id").is_in([match.id for match in chosen])))
            if results and leader(results)[1] >= self.confidence:
                break
            for first, second in next_pairs(list(self.entrants), results)[: len(self.matches) - len(chosen)]:
                # A pair takes the objectives in turn, and pairs do not all begin with the same one.
                number = met[first, second] // len(self.objectives)
                turn = (met[first, second] + derive_seed(first, second)) % len(self.objectives)
                met[first, second] += 1
                pair = self.entrants[first], self.entrants[second]
                chosen.append(Match(self.objectives[turn], pair, number + 1, self.terms))
            if not _finished(chosen, stored):
                yield enter(store, chosen, self.confidence)
                if not _finished(chosen, stored := match_results(store)):
                    return
        enter(store, chosen, self.confidence)


def _finished(matches: Sequence[Match], stored: "pl.DataFrame") -> bool:
    return {match.id for match in matches} <= set(stored.drop_nulls("result")["match_id"])


def plan_tournament(
    tournament: Tournament, entrants: Sequence[Entrant], limits: Limits, seed: int, base: Path
) -> Schedule:
    """Paths count from `base`. Raises BadKey, or UserError for a fault of the whole section."""
    for key in sorted(tournament.model_fields_set & FORMAT_OF_KEY.keys()):
        if tournament.format != FORMAT_OF_KEY[key]:
            raise BadKey(key, f'this key needs format = "{FORMAT_OF_KEY[key]}". Add that, or remove the key.')
    if tournament.format != "round_robin" and tournament.players != 2:
        raise BadKey("players", f"{tournament.format} plays one against one. Remove this key.")
    objectives = _objectives(tournament, base)
    secrets = [folder for objective in objectives for folder in objective.secrets]
    terms = tournament.terms(limits, seed)
    if tournament.format == "ladder":
        opponents = _opponents(tournament, objectives[0], entrants, base)
        _within_limit(len(entrants) * len(opponents) * tournament.matches)
        climbs = _climbs(objectives[0], entrants, opponents, tournament.matches, terms)
        return Ladder(list(climbs), [*secrets, base / str(tournament.opponents)])

    if len(entrants) < tournament.players:
        count = "two" if tournament.players == 2 else tournament.players
        raise UserError(f"it needs {count} entrants. Add another [[entrants]] table.")
    each_once = comb(len(entrants), tournament.players) * len(objectives)
    total = tournament.max_matches or each_once * tournament.matches
    _within_limit(total)
    repeated = tournament.model_copy(update={"matches": -(-total // each_once)})
    matches = round_robin(repeated, objectives, entrants, limits, seed)[:total]
    if tournament.format == "round_robin":
        return Schedule(matches, secrets)
    if total < len(entrants) - 1:
        raise BadKey("max_matches", f"it takes {len(entrants) - 1} for everyone to play. Raise it.")
    named = {entrant.name: entrant for entrant in entrants}
    return FindBest(matches, secrets, objectives, named, terms, tournament.confidence)


def _within_limit(total: int) -> None:
    if total > MAX_MATCHES:
        raise BadKey("matches", f"that makes {total:,} in all, and the limit is {MAX_MATCHES:,}.")


def _objectives(tournament: Tournament, base: Path) -> list[Objective]:
    found: dict[str, Objective] = {}
    for name in tournament.objectives:
        try:
            objective = find_objective(name, base)
        except UserError as error:
            raise BadKey("objectives", str(error)) from None
        if objective.name in found:
            raise BadKey("objectives", f"{objective.name!r} is listed twice. Remove one.")
        if tournament.players not in objective.players:
            takes = f"{objective.name} is played by {describe_players(objective)}"
            raise BadKey("players", f"{takes}, not {tournament.players}. Change one or the other.")
        if tournament.games < (fewest := objective.seatings(tournament.players)):
            raise BadKey("games", f"it takes {fewest} for everyone to play from every seat. Raise it.")
        found[objective.name] = objective
    return list(found.values())


def _opponents(
    tournament: Tournament, objective: Objective, entrants: Sequence[Entrant], base: Path
) -> list[Opponent]:
    if tournament.opponents is None:
        raise BadKey("format", 'a ladder needs opponents = "FOLDER", with a folder in it for each.')
    if len(tournament.objectives) > 1:
        raise BadKey("objectives", "a ladder's opponents play one objective. List only that.")
    try:
        opponents = read_opponents(base / tournament.opponents)
    except UserError as error:
        raise BadKey("opponents", str(error)) from None
    if len(opponents) > MAX_RUNGS:
        raise BadKey("opponents", f"there are {len(opponents):,}, and the limit is {MAX_RUNGS}.")
    if both := {entrant.name for entrant in entrants} & {opponent.name for opponent in opponents}:
        raise BadKey("opponents", f"{min(both)!r} is also an entrant's name. Rename the folder.")
    ladder = (base / tournament.opponents).resolve().name
    if any(f"/{ladder}/{o.name}/" in f"/{path}" for path in objective.starter for o in opponents):
        raise BadKey("opponents", "entrants would get this folder with the starting codebase. Move it out.")
    return opponents


def _climbs(
    objective: Objective, entrants: Sequence[Entrant], opponents: list[Opponent], count: int, terms: Terms
) -> Iterator[Match]:
    for number in range(1, count + 1):
        for entrant in entrants:
            below = None
            for opponent in opponents:
                yield (below := Match(objective, (entrant,), number, terms, opponent, below))
