"""How often each bot beats the one below: python -m tests.benchmarks.ladders [GAMES] [OBJECTIVE...]"""

import sys
from itertools import pairwise

from arena.tournament.objective import find_objective
from arena.tournament.round import open_round_runner

if __name__ == "__main__":
    games = int(sys.argv[1]) if sys.argv[1:] else 100
    with open_round_runner([]) as round_runner:
        for name in sys.argv[2:] or ["gomoku", "battlesnake", "lightcycles"]:
            objective = find_objective(name)
            for (_, weaker), (bot, stronger) in pairwise(objective.ladder.items()):
                result = round_runner.play_round(objective, [stronger, weaker], 1, games, stop_early=False)
                (won, lost), faults = result.wins, sum(any(game.faults) for game in result.games)
                record = f"{won}–{result.draws}–{lost}, {won / (won + lost):.0%}"
                print(f"{name} {bot}: {record}, {faults} with a fault", flush=True)
