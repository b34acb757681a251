import threading
from types import SimpleNamespace

import pytest

from arena.cancel import CancelToken
from arena.errors import SandboxError, UserError
from arena.log import open_log
from arena.models.budget import Budget
from arena.run.engine import RunSettings, start_engine
from tests.support.attempts import attempt, model_entrant
from tests.support.command import wait_until
from tests.support.model_server import fails


@pytest.fixture
def lines(tmp_path, monkeypatch):
    """Reads the log's lines, without their dates and times."""
    monkeypatch.setenv("PRIZEFIGHT_LOG", str(tmp_path / "log"))
    open_log.cache_clear()
    open_log()
    yield lambda: [line.split(" ", 2)[2] for line in (tmp_path / "log").read_text().splitlines()]
    open_log.cache_clear()


def test_each_retry_of_a_call_has_a_line_without_the_key(lines, store, sandbox, server, monkeypatch):
    monkeypatch.setenv("MY_KEY", key := "sk-0123456789abcdef0123")
    server.queue(fails(500, f"Bad day, {key}."), fails(429))
    attempt(store, sandbox, model_entrant(server, api_key_env="MY_KEY"))
    first, second = lines()
    assert first.startswith("A model call failed, and is tried again in") and "Bad day, [key]." in first
    assert "HTTP 429" in second


def test_a_lost_sandbox_has_one_line_whatever_it_printed(lines, store, sandbox):
    faults = [SandboxError("gone\n\x1b[2J")]

    def run(engine):
        if faults:
            raise faults.pop()

    with start_engine(store, sandbox, {}, RunSettings(workers=1)) as engine:
        assert engine.run([SimpleNamespace(run=run, set_error=lambda *_: None)]) == [None]
    assert lines() == [r"A sandbox was lost, so the work is tried again: gone\n\x1b[2J"]


def test_a_wait_for_the_budget_has_a_line(lines, store):
    budget, cancel = Budget(store, 1.5), CancelToken()

    def second():
        with budget.admitting("second", 10**9, cancel):
            pass

    with budget.admitting("first", 10**9, cancel):
        assert lines() == []
        (waiting := threading.Thread(target=second)).start()
        wait_until(lines)
    waiting.join()
    assert lines() == ["An attempt that could cost $1.00 waits until others leave room in the budget."]


def test_a_log_that_cannot_be_written_is_refused(lines, tmp_path, monkeypatch):
    monkeypatch.setenv("PRIZEFIGHT_LOG", str(tmp_path / "absent/log"))
    open_log.cache_clear()
    with pytest.raises(UserError, match=r"PRIZEFIGHT_LOG: .*No such file"):
        open_log()
