"""What holds for every kind of agent."""

from dataclasses import replace

import pytest

from arena.agents.assignment import Script
from arena.entrant import Entrant
from arena.files.tree import File
from arena.run.attempt import load_attempt
from arena.transcript import Prompt, as_text
from tests.support.attempts import ASSIGNMENT, attempt, model_entrant
from tests.support.model_server import calls, says


@pytest.fixture(params=["tool calls", "fenced blocks", "baseline", "command"])
def work(request, server, store, sandbox):
    """Makes an attempt by an agent that runs one given command."""

    def run(command, **limits):
        assignment = replace(
            ASSIGNMENT, extras={"/logs": {"b": File(b"log\n")}}, scripts={"reference": Script(command)}
        )
        entrant = (
            Entrant(name="base", baseline="reference")
            if request.param == "baseline"
            else model_entrant(server)
        )
        if request.param == "command":
            entrant = Entrant(name="agent", command=command)
        server.script(calls(command) if request.param == "tool calls" else says(f"```bash\n{command}\n```"))
        return attempt(store, sandbox, entrant, assignment, **limits)

    return run


def test_its_changes_become_the_snapshot(work):
    result = work("cat /logs/b >> a.txt; touch /tmp/scratch")
    assert (result.stop, result.files) == ("done", {"a.txt": File(b"old\nlog\n")})


def test_what_it_was_told_and_ran_is_stored(work, store):
    result = work("printf 'caf\\303\\251 \\0\\033[2J'")
    assert Prompt("user", "Improve a.txt.") in result.transcript
    assert "café \0\x1b[2J" in as_text(result.transcript)
    assert load_attempt(store, "work") == result


def test_finished_work_is_not_done_again(work):
    assert work("echo first > a.txt") == work("echo second > a.txt")


def test_when_time_is_up_the_work_so_far_counts(work):
    result = work("echo new > a.txt; sleep 100", minutes=0.03)
    assert (result.stop, result.files) == ("minutes", {"a.txt": File(b"new\n")})


def test_a_workspace_that_is_too_large_is_dropped(work):
    result = work("echo new > a.txt; head -c 17M /dev/zero > big")
    assert (result.stop, result.files) == ("unsaveable", ASSIGNMENT.files)
