"""A bot's sandbox is used again only for the same codebase, and only if nothing in it has changed."""

import pytest

from arena.files.tree import text_file
from arena.guest.channel import METHOD
from objectives import bot_game
from objectives.gomoku import gomoku

# A sandbox numbers its processes from 1, so the bot's number says how many have run in it before.
TELLS_ITS_PID = "import os\n{before}\nraise ValueError(os.getpid())"


@pytest.fixture(autouse=True)
def nothing_idle():
    bot_game._pool.close()


def pid(sandbox, before=""):
    reason = gomoku.check(sandbox, {"main.py": text_file(TELLS_ITS_PID.format(before=before))})
    return int(reason.rpartition(" ")[2])


def test_a_sandbox_is_kept_for_its_own_codebase(sandbox):
    assert [pid(sandbox), pid(sandbox, "# another"), pid(sandbox)] == [2, 2, 3]


def test_a_sandbox_that_was_written_to_is_not_kept(sandbox):
    assert [pid(sandbox, "open('/tmp/mark', 'x')") for _ in range(2)] == [2, 2]


@pytest.mark.parametrize(
    "remembers",
    [
        "import mmap\nfile = open('book', 'r+b')\nbook = mmap.mmap(file.fileno(), 0)\n"
        "book[0] += 1\nraise ValueError(book[0])",
        "import ctypes, os\n"
        "raise ValueError(ctypes.CDLL(None).mq_open(b'/q', os.O_CREAT | os.O_EXCL, 0o600, None))",
    ],
    ids=["memory map", "message queue"],
)
def test_what_leaves_no_time_on_a_file_does_not_carry_over_either(sandbox, remembers):
    first, second = (
        gomoku.check(sandbox, {"main.py": text_file(remembers), "book": text_file("0")}) for _ in range(2)
    )
    assert "ValueError" in first and first == second


def test_only_the_latest_are_kept(sandbox, monkeypatch):
    monkeypatch.setattr(bot_game._pool, "max_idle", 1)
    assert [pid(sandbox, f"# {name}") for name in "abba"] == [2, 2, 3, 2]


def test_a_large_codebase_is_not_kept(sandbox, monkeypatch):
    monkeypatch.setattr(bot_game, "MAX_IDLE_BYTES", 10)
    assert [pid(sandbox), pid(sandbox)] == [2, 2]


def test_a_sandbox_that_ended_while_idle_is_replaced(sandbox):
    pid(sandbox)
    for connection in bot_game._pool._idle:
        connection._channel.send(METHOD, b"not a request")
    assert pid(sandbox) == 2
