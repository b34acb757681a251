"""Plans tournaments on a game that takes no time: the higher number in a file wins."""

from arena.entrant import Entrant, Limits
from arena.tournament.begun import BegunMatches
from arena.tournament.schedule import Tournament, plan_tournament
from tests.objectives.folders import refereed

GROW = "echo $(( $(cat strength) + 2 )) > strength"


def plan(folder, names, objective="arm", **settings):
    refereed(folder / "arm")
    tournament = Tournament(**{"objectives": [objective], "rounds": 1, "matches": 1, "games": 4, **settings})
    entrants = [Entrant(name=name, model="openai/scripted") for name in names]
    return plan_tournament(tournament, entrants, tournament.terms(Limits(), 1), folder, BegunMatches())
