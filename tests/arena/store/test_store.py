import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlmodel import SQLModel, func, select

from arena.cancel import CancelToken
from arena.entrant import Entrant
from arena.errors import UserError
from arena.files.tree import EXECUTABLE, LINK, PLAIN, File, tree_id
from arena.store.attempts import load_transcript
from arena.store.database import HEAD, VERSION, Store
from arena.store.locks import current_token, in_use, run_lock
from arena.store.snapshots import load_snapshot, save_snapshot
from arena.store.tables import AttemptRow, BlobRow, ChargeRow, SnapshotRow
from arena.transcript import Call, Reply
from tests.support.attempts import attempt_context
from tests.support.command import wait_until

files = st.builds(File, st.binary(max_size=4), st.sampled_from([PLAIN, EXECUTABLE, LINK]))
trees = st.dictionaries(st.sampled_from(["a", "b/c", "é", "bad\udcff", "new\nline"]), files)


def test_many_can_open_a_new_database_at_once(store, url):
    with store.engine.begin() as connection:
        SQLModel.metadata.drop_all(connection)
        VERSION.drop(connection)
    with ThreadPoolExecutor(4) as pool:
        stores = list(pool.map(lambda _: Store(store.folder, url), range(4)))
    with stores[0].session() as session:
        assert session.scalars(VERSION.select()).all() == [HEAD]


def test_a_new_file_is_waited_for_while_another_switches_it_to_wal(tmp_path):
    with ThreadPoolExecutor(1) as pool, closing(sqlite3.connect(tmp_path / "results.db")) as other:
        other.execute("BEGIN IMMEDIATE")  # the lock that the switch takes
        wait([opening := pool.submit(Store, tmp_path)], timeout=0.2)
        other.rollback()
        (engine := opening.result().engine).dispose()
    with engine.connect() as connection:
        assert connection.scalar(VERSION.select()) == HEAD
        assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"


def test_a_newer_database_is_refused(store, url):
    with store.engine.begin() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '999'")
    with pytest.raises(UserError, match="newer Prizefight"):
        Store(store.folder, url)


def test_a_file_that_is_no_database_is_refused_and_kept(tmp_path):
    (tmp_path / "results.db").write_text("my notes " * 100)
    with pytest.raises(UserError, match="can't be opened"):
        Store(tmp_path)
    assert (tmp_path / "results.db").read_text() == "my notes " * 100


def test_a_second_run_is_refused_until_the_first_ends(store, url):
    other = Store(store.folder, url)
    with run_lock(store, CancelToken()) as token:
        with pytest.raises(UserError, match="another run"), run_lock(other, CancelToken()):
            pass
        assert current_token(other) == token
    assert current_token(other) is None
    wait_until(lambda: not in_use(other))
    with run_lock(other, CancelToken()) as second:
        assert current_token(store) == second != token


def test_many_may_open_a_new_database_at_once(tmp_path, url):
    program = "import sys, pathlib as p, arena.store.database as d; d.Store(p.Path(sys.argv[1]), sys.argv[2])"
    openers = [subprocess.Popen([sys.executable, "-c", program, tmp_path, url or ""]) for _ in range(3)]
    assert [opener.wait() for opener in openers] == [0, 0, 0]


def test_whatever_a_model_writes_comes_back(store):
    work = attempt_context(store, Entrant(name="é'; --", baseline="idle"))
    arguments = {"nul": "a\0b", "half": "\ud83d", "huge": 10**30, "infinite": float("inf")}
    work.record(reply := Reply("\0\udcff", (Call("1", "ls", arguments=arguments),)))
    with work.budget.calling(work.attempt_id, 10**15, work.cancel) as charge:
        charge.input_tokens = 2**40
    with store.session() as session:
        assert load_transcript(session, work.attempt_id) == [reply]
        assert session.get(AttemptRow, work.attempt_id).started_at.utcoffset().total_seconds() == 0
    assert store.frame(select(func.sum(ChargeRow.nanos), func.sum(ChargeRow.input_tokens))).rows() == [
        (10**15, 2**40)
    ]


@pytest.mark.parametrize(
    "bad", ["mysql://me:hunter2@localhost/x", "postgres://me:hunter2@/x?host=/none", "hunter2"]
)
def test_a_bad_url_is_refused_without_its_password(tmp_path, bad):
    with pytest.raises(UserError, match="PRIZEFIGHT_DATABASE") as refusal:
        Store(tmp_path, bad)
    assert "hunter2" not in str(refusal.value)


def test_any_tree_comes_back_whole_over_any_base(store):
    @settings(derandomize=True, deadline=None, database=None)
    @given(trees, trees)
    def check(tree, base):
        with store.session() as session:
            id = save_snapshot(session, tree, base)
        with store.session() as session:
            assert load_snapshot(session, id) == tree
        assert id == tree_id(tree)

    check()


def test_a_snapshot_stores_only_what_changed(store):
    base = {f"file{number}": File(b"%d" % number) for number in range(50)}
    tree = {**base, "file0": File(b"new")}
    del tree["file1"]
    with store.session() as session:
        id = save_snapshot(session, tree, base)
        assert set(session.get(SnapshotRow, id).changes) == {"file0", "file1"}
        assert session.exec(select(func.count()).select_from(BlobRow)).one() == 51
