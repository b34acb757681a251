import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from arena.agents.build import build_agent
from arena.cancel import CancelToken
from arena.entrant import Limits, Price
from arena.errors import Paused
from arena.models.budget import Budget
from arena.models.model import CHAT
from arena.run.attempt import AttemptRunner, Work, load_attempt
from arena.store.attempts import save_entrants, total_settled
from tests.support.attempts import ASSIGNMENT, attempt, attempt_context, charges, model_entrant, spent
from tests.support.command import wait_until
from tests.support.model_server import calls, says, step

# A cent for the longest reply.
DEAR = {"price": Price(input=0, output=10), "params": {"max_tokens": 1000}}
CENT = 10**7


def run_all(store, sandbox, entrant, count, budget_usd, **limits):
    """Runs attempts in parallel, and says whether each one finished."""
    with store.session() as session:
        save_entrants(session, [entrant])
    attempt_runner = AttemptRunner(
        store, sandbox, Limits(nudges=0, **limits), Budget(store, budget_usd), CancelToken()
    )
    agent = build_agent(entrant, True, 60)
    with ThreadPoolExecutor(count) as pool:
        futures = [
            pool.submit(attempt_runner.attempt, Work(f"w{n}", entrant), agent, ASSIGNMENT)
            for n in range(count)
        ]
    assert {type(future.exception()) for future in futures} <= {Paused, type(None)}
    return [load_attempt(store, f"w{n}") is not None for n in range(count)]


def test_with_64_attempts_in_flight_spend_never_passes_the_budget(server, store, sandbox):
    together, billed, on_record = threading.Barrier(64, timeout=300), [], []

    def answer(request):
        if step(request) == 0:
            together.wait()
        billed.append(request["max_tokens"])
        on_record.append(spent(store))
        return calls("true", usage=(100, request["max_tokens"]))

    server.answer = answer
    assert run_all(store, sandbox, model_entrant(server, **DEAR), 64, budget_usd=1.005) == [False] * 64
    assert billed == [1000] * 100
    assert max(on_record) == spent(store) == 100 * CENT


def test_calls_wait_for_reservations_in_flight_and_none_is_shortened(server, store, sandbox):
    server.answer = lambda request: says("Done.", usage=(100, 10))
    assert all(run_all(store, sandbox, model_entrant(server, **DEAR), 6, budget_usd=0.011))
    assert {request["max_tokens"] for request in server.requests} == {1000}


def test_a_pause_cuts_few_attempts_short_and_no_call_is_paid_twice(server, store, sandbox):
    server.answer = lambda request: calls("true", usage=(100, 1000))
    entrant = model_entrant(server, **DEAR)
    assert sum(run_all(store, sandbox, entrant, 5, budget_usd=0.07, usd=0.03)) == 2
    assert all(run_all(store, sandbox, entrant, 5, budget_usd=1.0, usd=0.03))
    assert spent(store) == 5 * 3 * CENT


def test_a_budget_below_one_call_says_what_is_needed(server, store, sandbox):
    with pytest.raises(Paused, match=r"\$0.00 is spent, and the next call could cost \$0.01"):
        attempt(store, sandbox, model_entrant(server, **DEAR), budget_usd=0.005)
    assert not server.requests


def test_a_server_that_passes_its_bound_is_reserved_more_for(server, store):
    server.answer = lambda request: says("Done.", usage=(100, 5000))
    entrant = model_entrant(server, **DEAR)
    client, work = build_agent(entrant, True, 0).client, attempt_context(store, entrant, Budget(store, 0.09))
    client.ask(work, CHAT, {"messages": []})
    with pytest.raises(Paused):
        client.ask(work, CHAT, {"messages": []})
    assert spent(store) == 5 * CENT


@pytest.mark.slow
def test_a_kill_in_mid_call_counts_as_spent(prizefight, server, store):
    released = threading.Event()
    server.answer = lambda request: released.wait(300) and None
    prizefight.configure(
        "budget_usd = 0.015\n"
        + server.entrant("model", "price = { input = 0, output = 10 }\nparams = { max_tokens = 1000 }")
        + '[[entrants]]\nname = "idle"\nbaseline = "idle"\n'
        + '[tournament]\nobjectives = ["gomoku"]\nrounds = 1\nmatches = 1\ngames = 2\n'
    )
    run = prizefight.start("run")
    wait_until(lambda: server.requests)
    with store.session() as session:
        assert total_settled(session) == 0
    run.kill()
    run.communicate()
    released.set()
    assert [(charge.basis, charge.nanos) for charge in charges(store)] == [("reserved", CENT)]
    assert "$0.01 is spent" in prizefight("run", exit=1).stderr
    assert len(server.requests) == 1
