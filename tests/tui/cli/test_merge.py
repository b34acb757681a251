"""Results that travel: merged, read-only, or exported as patches."""

import os
import shutil
import sqlite3
import subprocess
import sys
import zlib
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlmodel import SQLModel

from arena.errors import UserError
from arena.files.tree import EXECUTABLE, LINK, PLAIN, File, read_folder
from arena.guest.trees import write_tree
from arena.store.attempts import total_spent
from payouts.source.git_patch import git_patch
from tests.support.command import Command
from tests.support.judges import PAYOUTS, PRICE, SOLVED, InProcess, fees, judge, marks, writes
from tests.support.model_server import calls, says
from tests.support.tasks import manager

pytestmark = pytest.mark.slow

IDLE = '[[entrants]]\nname = "idle"\nbaseline = "idle"\n'
GOMOKU = '[tournament]\nobjectives = ["gomoku"]\nmatches = 1\ngames = 2\nrounds = 1\n'
WRONG = "def late_fee(cents, days):\n    return 0\n"


@pytest.fixture
def prizefight(tmp_path, url, monkeypatch):
    fees(tmp_path / "suite/late")
    return InProcess(tmp_path, url, monkeypatch)


@pytest.fixture
def colleague(tmp_path):
    fees(tmp_path / "theirs/suite/late")
    return Command(tmp_path / "theirs")


def work(server, command, config, code, score=3):
    server.answer = lambda request: writes(request, code) if "tools" in request else marks(request, score)
    command.configure(config)
    command("run", "--name", "study")


def contents(store):
    with store.engine.connect() as connection:
        tables = (table for table in SQLModel.metadata.tables.values() if table.name != "run")
        return {table.name: sorted(map(repr, connection.execute(table.select()))) for table in tables}


def figures(command, *run):
    return [
        command.json(name, *run) for name in ("earnings", "standings", "verdicts", "reviews", "scorecard")
    ]


def test_each_side_keeps_its_own_results_and_new_entrants_are_shown(prizefight, colleague, server, store):
    shared = server.entrant("gemma", PRICE) + IDLE + judge(server, "qwen") + GOMOKU + PAYOUTS
    work(server, prizefight, shared, SOLVED, 5)
    work(server, colleague, both := server.entrant("llama", PRICE) + shared, WRONG, 1)
    ours, theirs, count = figures(prizefight), figures(colleague), len(server.requests)
    assert "Their runs: study-2" in prizefight("merge", "theirs").stderr
    assert (figures(prizefight, "--run", "study"), figures(prizefight, "--run", "study-2")) == (ours, theirs)
    earned = {row["entrant"]: row["earned_usd"] for row in prizefight.json("earnings")}
    assert earned == {"gemma": 400, "llama": 0, "idle": 0}
    assert [row["matches"] for row in prizefight.json("standings")] == [2, 2, 2]

    before = contents(store)
    assert "Merged 0 new attempts" in prizefight("merge", "theirs/.prizefight").stderr
    assert contents(store) == before
    prizefight.configure(both)
    prizefight("run")
    assert not [request for request in server.requests[count:] if "Say OK." not in str(request)]
    assert {row["entrant"]: row["score"] for row in prizefight.json("reviews")} == {"gemma": 5, "llama": 1}


def test_merging_back_adds_only_our_own_work(prizefight, colleague, server, url):
    if url:
        pytest.skip("only SQLite can be merged from")
    config = server.entrant("gemma", PRICE) + IDLE + GOMOKU + PAYOUTS
    work(server, prizefight, config, SOLVED), work(server, colleague, config, WRONG)
    theirs = figures(colleague)
    assert "Merged 3 new" in prizefight("merge", "theirs").stderr
    assert "Merged 3 new" in colleague("merge", "..").stderr
    assert "Merged 0 new" in prizefight("merge", "theirs").stderr
    assert figures(colleague) == theirs and figures(colleague, "--run", "study-2") == figures(prizefight)


@pytest.mark.parametrize(
    "damage",
    [
        ("UPDATE blob SET data = ?", [zlib.compress(b"other")]),
        ("UPDATE event SET data = ? WHERE number = 2", ["{oops"]),
        ("UPDATE attempt SET snapshot_id = ?", ["absent"]),
        ("UPDATE alembic_version SET version_num = ?", ["99"]),
    ],
)
def test_a_merge_that_fails_changes_nothing(prizefight, colleague, server, store, damage):
    (
        work(server, prizefight, IDLE + PAYOUTS, SOLVED),
        work(server, colleague, server.entrant("a") + PAYOUTS, SOLVED),
    )
    with closing(sqlite3.connect(colleague.folder / ".prizefight/results.db")) as database, database:
        database.execute(*damage)
    before = contents(store)
    with pytest.raises(UserError, match=r"nothing was merged|newer Prizefight"):
        prizefight("merge", "theirs")
    assert contents(store) == before


def test_work_under_other_terms_is_not_added_to_an_entrant_of_ours(prizefight, colleague, server):
    fees(colleague.folder / "suite/other")
    work(server, prizefight, server.entrant("a") + PAYOUTS, SOLVED)
    work(server, colleague, f"seed = 7\n{server.entrant('a')}{server.entrant('b')}{PAYOUTS}", WRONG)
    prizefight("merge", "theirs")
    assert [row["total_usd"] for row in prizefight.json("earnings")] == [400, 800]
    assert "different limits or seeds" in prizefight("earnings").stderr


def test_a_match_that_both_continued_is_counted_and_paid_once(prizefight, colleague, server, store, url):
    if url:
        pytest.skip("it copies an SQLite file")
    config = server.entrant("a", PRICE) + IDLE + GOMOKU
    work(server, prizefight, config, SOLVED)
    shutil.copytree(prizefight.folder / ".prizefight", colleague.folder / ".prizefight")
    for command in (prizefight, colleague):
        command.configure(config.replace("rounds = 1", "rounds = 2"))
        command("run")
    prizefight("merge", "theirs")
    assert [row["matches"] for row in prizefight.json("standings")] == [1, 1]
    assert store.call(total_spent) == len(server.requests) * 2_000_000


def test_our_own_match_stays_ours_though_theirs_began_with_other_rounds(prizefight, colleague, server):
    config = server.entrant("a", PRICE) + IDLE + GOMOKU
    work(server, prizefight, config, SOLVED)
    work(server, colleague, longer := config.replace("rounds = 1", "rounds = 2"), SOLVED)
    prizefight.configure(longer)
    prizefight("run")
    before = prizefight.json("export", "match")
    prizefight("merge", "theirs")
    assert prizefight.json("export", "match") == before
    prizefight("run")
    assert prizefight.json("export", "match") == before


def test_a_read_only_folder_is_read_and_left_as_it_is(colleague, server):
    work(server, colleague, server.entrant("a") + PAYOUTS, SOLVED)
    data = colleague.folder / ".prizefight"
    wrapper = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", data, data]  # root would ignore a mode
    if not shutil.which("bwrap"):
        pytest.skip("bubblewrap is not installed")

    def run(*arguments):
        command = [*wrapper, sys.executable, "-P", "-m", "tui.cli", *arguments]
        return subprocess.run(command, cwd=colleague.folder, capture_output=True, text=True)

    for arguments in (["earnings"], ["verdicts", "--run", "study"]):
        assert "$400" in run(*arguments).stdout
    assert run("report", "r.html").returncode == run("run", "--dry-run").returncode == 0
    refused = run("run")
    assert refused.returncode == 2 and "Traceback" not in refused.stderr


def test_exported_work_is_graded_the_same(prizefight, server, tmp_path):
    manager(tmp_path / "suite/pick")
    odd = r"printf '\xff\0' > data.bin; printf 'caf\xe9\r\n' > 'la tin.txt'; ln -s fees.py l; chmod +x f*"
    server.script(calls(f"cat > fees.py <<'END'\n{SOLVED}END\n{odd}"), says("Choice: A"))
    prizefight.configure(f"{server.entrant('a')}{PAYOUTS}attempts = 2")
    prizefight("run")
    prizefight("export", "patches", "a.jsonl", "--entrant", "a")
    prizefight("grade", "suite", "a.jsonl", "--as", "b")
    first, second = (
        [{**row, "entrant": ""} for row in prizefight.json("verdicts", "--entrant", n)] for n in "ab"
    )
    for row in (*first, *second):  # only the entrant that made the choice was shown letters
        row["reason"] = row["reason"] if row["kind"] != "manager" else ""
    assert first == second and len(first) == 4 and any(row["passed"] for row in first)
    assert "2 lines" in prizefight("export", "patches", "one.jsonl", "--entrant", "a", "--attempt", 1).stderr


NAMES = st.sampled_from(["a", "b c", "d/e", 'q"\\', "é\n", os.fsdecode(b"\xff"), "g", "g2/h"])
TEXTS = st.lists(
    st.sampled_from([b"x", b"\n", b"\r\n", b"\0", b"\xff", b"-- a", b"\x0c", b"\xe2\x80\xa8"])
).map(b"".join)
FILES = st.builds(File, TEXTS, st.sampled_from([PLAIN, EXECUTABLE])) | st.just(File(b"a", LINK))


@settings(deadline=None, max_examples=150, derandomize=True)
@given(before=st.dictionaries(NAMES, FILES), after=st.dictionaries(NAMES, FILES))
def test_git_applies_any_patch_exactly(tmp_path_factory, before, after):
    folder = tmp_path_factory.mktemp("patched")
    write_tree(str(folder), before)
    command = ["git", "apply", "--allow-empty", "--whitespace=nowarn"]
    subprocess.run(command, input=git_patch(before, after).encode(), cwd=folder, check=True)
    assert read_folder(folder) == after


@pytest.mark.parametrize(
    ("limit", "message"), [("MAX_ATTEMPTS", "3: late has more"), ("MAX_JOBS", "it has more")]
)
def test_grade_refuses_too_many_attempts(prizefight, tmp_path, monkeypatch, limit, message):
    monkeypatch.setattr(f"payouts.jobs.outside.{limit}", 2)
    (tmp_path / "many.jsonl").write_text('{"task_id": "late", "patch": ""}\n' * 3)
    with pytest.raises(UserError, match=f"{message} than the limit of 2 attempts"):
        prizefight("grade", "suite", "many.jsonl", "--as", "b")
