import pytest

from arena.results.atif import to_atif
from arena.results.costs import attempts
from arena.results.matches import matches_with_costs
from arena.results.scorecard import scorecard
from arena.results.standings import standings
from arena.store.tables import AttemptRow
from payouts.results.earnings import earnings, job_results
from tests.support.attempts import spent
from tests.support.tasks import freelance

PRICED = "price = { input = 0, output = 10 }\nparams = { max_tokens = 1000 }"
REST = """
[[entrants]]
name = "idle"
baseline = "idle"
[limits]
nudges = 0
[payouts]
suites = ["suite"]
[tournament]
objectives = ["gomoku"]
rounds = 1
matches = 1
games = 2
"""
REPLY, RESERVATION = 0.0001, 0.01


def test_a_failed_call_is_spent_but_is_in_no_cost_of_the_entrants(prizefight, server, store):
    answer, failed = server.answer, set()

    def drop_each_first_try(request):
        return answer(request) if str(request) in failed else failed.add(str(request))

    server.answer = drop_each_first_try
    freelance(prizefight.folder / "suite/sums")
    prizefight.configure(server.entrant("model", PRICED) + REST)
    prizefight("run")

    def row(table):
        return table.filter(entrant="model").row(0, named=True)

    attempt = row(attempts(store, AttemptRow.steps == 1))
    assert attempt["cost_usd"] == REPLY
    assert to_atif(store, attempt["attempt_id"])["final_metrics"]["total_cost_usd"] == REPLY
    assert row(standings(matches_with_costs(store)).table)["cost_usd"] == pytest.approx(REPLY)
    assert row(earnings(job_results(store)).table)["cost_usd"] == pytest.approx(REPLY)
    card = row(scorecard(store))
    assert (card["cost_usd"], card["lost_usd"]) == pytest.approx((2 * REPLY, 2 * RESERVATION))
    assert spent(store) / 10**9 == pytest.approx(2 * (REPLY + RESERVATION))
