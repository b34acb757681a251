from dataclasses import replace

from arena.entrant import Entrant
from arena.run.attempt import attempt_counts
from arena.transcript import count_nudges
from tests.support.attempts import ASSIGNMENT, attempt, model_entrant
from tests.support.model_server import calls, says


def test_a_nudge_gets_an_agent_going(server, store, sandbox):
    server.script(says("I will now edit it."), calls("rm a.txt"))
    result = attempt(store, sandbox, model_entrant(server), nudges=2)
    assert (result.stop, result.files, count_nudges(result.transcript)) == ("done", {}, 1)
    assert "nothing to submit" in server.requests[1]["messages"][-1]["content"]


def test_no_change_needed_is_no_fault(server, store, sandbox):
    result = attempt(store, sandbox, model_entrant(server), nudges=2)
    assert (result.stop, result.files, len(server.requests)) == ("done", ASSIGNMENT.files, 3)


def test_there_is_no_nudge_without_a_reply_left_to_answer_it(server, store, sandbox):
    result = attempt(store, sandbox, model_entrant(server), nudges=2, steps=1)
    assert (result.stop, count_nudges(result.transcript)) == ("done", 0)


def test_the_assignment_says_what_is_usable(server, store, sandbox):
    server.script(calls("rm a.txt"), says("Hmm."), says("B"))
    assignment = replace(ASSIGNMENT, usable=lambda files, transcript: transcript[-1].text == "B")
    assert count_nudges(attempt(store, sandbox, model_entrant(server), assignment, nudges=5).transcript) == 1


def test_a_command_agent_is_started_again_with_the_same_nudge(store, sandbox):
    entrant = Entrant(name="a", command="[ $PRIZEFIGHT_NUDGES = 1 ] && cp $PRIZEFIGHT_BRIEF a.txt")
    result = attempt(store, sandbox, entrant, nudges=3)
    assert count_nudges(result.transcript) == 1
    assert b"Improve a.txt.\nYou stopped with nothing to submit" in result.files["a.txt"].data


def test_a_baseline_is_not_nudged(store, sandbox):
    assert not count_nudges(attempt(store, sandbox, Entrant(name="a", baseline="idle"), nudges=1).transcript)


def test_stumbles_are_counted(server, store, sandbox):
    turns = (
        "cat a.txt",
        "false",
        "cat a.txt",
        "echo new > a.txt",
        "cat a.txt",
        {"name": "ls", "arguments": "{}"},
    )
    server.script(*map(calls, turns))
    counts = attempt_counts(attempt(store, sandbox, model_entrant(server)).transcript)
    assert counts == dict(steps=7, nudges=0, commands=6, failed_commands=2, loops=1, cut_replies=0)
