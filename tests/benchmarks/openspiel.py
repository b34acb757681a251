"""How many of OpenSpiel's games pass the conformance suite: python -m tests.benchmarks.openspiel [NAME...]"""

import sys
from collections import defaultdict

import pyspiel

from arena.errors import UserError
from arena.sandbox.backends.registry import choose_sandbox
from arena.tournament.objective import find_objective
from tests.objectives import test_conformance as suite

sandbox, outcomes = choose_sandbox(), defaultdict(list)
for name in sys.argv[1:] or pyspiel.registered_names():
    try:
        objective = find_objective(f"openspiel:{name}")
        suite.test_it_reaches_a_worker_unchanged(objective)
        suite.test_the_starter_is_valid_and_an_empty_codebase_is_not(objective, sandbox)
        suite.test_a_seed_gives_the_same_fair_games_and_they_replay(objective, sandbox)
        outcome = "pass"
    except UserError as error:
        outcome = "refused: " + (
            "it needs parameters" if "does not load" in str(error) else str(error).split(", as ")[1]
        )
    except Exception as error:
        outcome = f"FAIL: {error!r:.150} at line {error.__traceback__.tb_next.tb_lineno}"
    outcomes[outcome].append(name)
    print(name, outcome, file=sys.stderr)
for outcome, names in sorted(outcomes.items()):
    print(f"{len(names)} {outcome}: {', '.join(names)}")
