"""Plans a tournament: reads its settings, and makes the schedule of its format."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import combinations
from math import comb
from pathlib import Path
from typing import Literal

from pydantic import Field

from arena.entrant import Entrant, Limits, by_first_name
from arena.errors import BadKey, UserError
from arena.files.toml import Settings
from arena.stats.league import CROSS_PLAY
from arena.tournament.begun import BegunMatches
from arena.tournament.find_best import FindBest, chosen_before
from arena.tournament.formats import Schedule
from arena.tournament.ladder import Ladder, ladder_matches
from arena.tournament.league import League, league_matches
from arena.tournament.match import Match, Terms
from arena.tournament.objective import MAX_PLAYERS, HasBots, Objective, describe_players, find_objective
from arena.tournament.opponents import read_opponents, read_ratings
from arena.tournament.round import MAX_GAMES
from arena.tournament.scales import read_scales
from arena.tournament.sides import Opponent

FORMATS_OF_KEY = {
    "opponents": ["ladder"],
    "ratings": ["ladder"],
    "confidence": ["find_best"],
    "max_matches": ["find_best"],
    "cross_play": ["league", "find_best"],
    "stop_when_decided": ["round_robin", "league", "find_best"],
}
MAX_MATCHES = 100_000


class Tournament(Settings):
    objectives: list[str] = Field(min_length=1)
    rounds: int = Field(15, gt=0, le=1000)
    matches: int = Field(10, gt=0, le=MAX_MATCHES)  # on each objective, for each group or a league's entrant
    games: int = Field(1000, ge=2, le=MAX_GAMES)  # the most games in one round
    players: int = Field(2, ge=2, le=MAX_PLAYERS)  # how many entrants meet in one match
    transparent: bool = False
    format: Literal["round_robin", "league", "ladder", "find_best"] = "round_robin"
    opponents: str | None = None  # the folder or the git repository that holds a ladder's opponents
    ratings: str | None = None  # the file of their published ratings
    human_scores: dict[str, str] = Field(default_factory=dict)  # a file for each of these objectives
    confidence: float = Field(0.95, gt=0.5, le=0.999)  # find_best stops at this confidence
    max_matches: int | None = Field(None, gt=0, le=MAX_MATCHES)  # find_best gives up after these
    cross_play: int = Field(CROSS_PLAY, ge=0, le=1000)  # how many earlier runs each run plays
    stop_when_decided: bool = False

    def terms(self, limits: Limits, seed: int, fresh: str | None = None) -> Terms:
        return Terms(seed, self.rounds, self.games, limits, self.transparent, fresh, self.stop_when_decided)


def round_robin(
    tournament: Tournament, objectives: list[Objective], entrants: Sequence[Entrant], terms: Terms
) -> list[Match]:
    """Lists the matches. Every group plays once before any plays twice, so a paused run is balanced."""
    return [
        Match(objective, group, number, terms)
        for number in range(1, tournament.matches + 1)
        for objective in objectives
        for group in combinations(by_first_name(entrants).values(), tournament.players)
    ]


def plan_tournament(
    tournament: Tournament, entrants: Sequence[Entrant], terms: Terms, base: Path, begun: BegunMatches
) -> Schedule:
    """Plans a tournament, with paths relative to `base`. Raises BadKey, or UserError for the section."""
    for key in sorted(tournament.model_fields_set & FORMATS_OF_KEY.keys()):
        if tournament.format not in FORMATS_OF_KEY[key]:
            formats = " or ".join(f'"{name}"' for name in FORMATS_OF_KEY[key])
            raise BadKey(key, f"this key needs format = {formats}. Add that, or remove the key.")
    if tournament.format != "round_robin" and tournament.players != 2:
        raise BadKey("players", f"{tournament.format} plays one against one. Remove this key.")
    objectives = _objectives(tournament, base)
    with _blamed_on("human_scores"):
        scales = read_scales(
            objectives, {name: base / path for name, path in tournament.human_scores.items()}
        )
    return replace(_schedule(tournament, objectives, entrants, terms, base, begun), scales=scales)


def _schedule(
    tournament: Tournament,
    objectives: list[Objective],
    entrants: Sequence[Entrant],
    terms: Terms,
    base: Path,
    begun: BegunMatches,
) -> Schedule:
    secrets = [folder for objective in objectives for folder in objective.secrets]
    if tournament.format == "ladder":
        opponents = _ladder_opponents(tournament, objectives[0], entrants, base)
        _check_match_count(len(entrants) * len(opponents) * tournament.matches)
        matches = list(ladder_matches(objectives[0], entrants, opponents, tournament.matches, terms, begun))
        secrets += [base / tournament.opponents] if tournament.opponents else []
        return Ladder(matches, secrets, opponents)

    if len(entrants) < tournament.players:
        count = "two" if tournament.players == 2 else tournament.players
        raise UserError(f"it needs {count} entrants. Add another [[entrants]] table.")
    per_run = tournament.cross_play and tournament.cross_play + len(entrants) - 2  # at most
    if tournament.format == "league":
        _check_match_count(len(entrants) * len(objectives) * tournament.matches * (1 + per_run))
        matches = league_matches(objectives, entrants, tournament.matches, terms, begun)
        return League(matches, secrets, tournament.cross_play)
    each_once = comb(len(entrants), tournament.players) * len(objectives)
    total = tournament.max_matches or each_once * tournament.matches
    _check_match_count(total)
    repeated = tournament.model_copy(update={"matches": -(-total // each_once)})
    matches = [*map(begun.continued, round_robin(repeated, objectives, entrants, terms)[:total])]
    if tournament.format == "round_robin":
        return Schedule(matches, secrets)
    if total < len(entrants) - 1:
        raise BadKey("max_matches", f"it takes {len(entrants) - 1} matches for everyone to play. Raise it.")
    named = by_first_name(entrants)
    stored = chosen_before(begun, objectives, entrants, terms)
    matches = [*{match.id: match for match in (*stored, *matches)}.values()][:total]
    return FindBest(matches, secrets, objectives, named, terms, tournament.confidence, tournament.cross_play)


@contextmanager
def _blamed_on(key: str) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise BadKey(key, str(error)) from None


def _check_match_count(total: int) -> None:
    if total > MAX_MATCHES:
        raise BadKey("matches", f"that makes {total:,} in all, and the limit is {MAX_MATCHES:,}.")


def _objectives(tournament: Tournament, base: Path) -> list[Objective]:
    found: dict[str, Objective] = {}
    for name in tournament.objectives:
        with _blamed_on("objectives"):
            objective = find_objective(name, base)
        if objective.name in found:
            raise BadKey("objectives", f"{objective.name!r} is listed twice. Remove one.")
        if tournament.players not in objective.players:
            takes = f"{objective.name} is played by {describe_players(objective)}"
            raise BadKey("players", f"{takes}, not {tournament.players}. Change one or the other.")
        if tournament.games < (min_games := objective.seatings(tournament.players)):
            raise BadKey("games", f"it takes {min_games} games for everyone to play every seat. Raise it.")
        found[objective.name] = objective
    return list(found.values())


def _ladder_opponents(
    tournament: Tournament, objective: Objective, entrants: Sequence[Entrant], base: Path
) -> list[Opponent]:
    if len(tournament.objectives) > 1:
        raise BadKey("objectives", "a ladder's opponents play one objective. List only that.")
    if tournament.opponents:
        with _blamed_on("ratings"):
            ratings = read_ratings(base / tournament.ratings) if tournament.ratings else None
        with _blamed_on("opponents"):
            opponents = read_opponents(base / tournament.opponents, ratings)
    elif tournament.ratings or not (isinstance(objective, HasBots) and objective.ladder):
        raise BadKey(
            "format", 'this ladder needs opponents = "FOLDER", with a folder in it for each opponent.'
        )
    else:
        opponents = [Opponent(name, files) for name, files in objective.ladder.items()]
    if both := {entrant.name for entrant in entrants} & {opponent.name for opponent in opponents}:
        raise BadKey("opponents", f"{min(both)!r} is also an entrant's name. Rename the folder.")
    ladder = (base / tournament.opponents).resolve().name if tournament.opponents else "/"
    if any(f"/{ladder}/{o.name}/" in f"/{path}" for path in objective.starter for o in opponents):
        raise BadKey("opponents", "entrants would get this folder with the starting codebase. Move it out.")
    return opponents
