import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlmodel import SQLModel, func, select

from arena.errors import UserError
from arena.files import EXECUTABLE, LINK, PLAIN, File, tree_id
from arena.store.database import HEAD, Store
from arena.store.migrations import configure
from arena.store.snapshots import load_snapshot, save_snapshot
from arena.store.tables import BlobRow, SnapshotRow

files = st.builds(File, st.binary(max_size=4), st.sampled_from([PLAIN, EXECUTABLE, LINK]))
trees = st.dictionaries(st.sampled_from(["a", "b/c", "é", "bad\udcff", "new\nline"]), files)


def test_the_migrations_give_exactly_the_tables(store):
    with store.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), SQLModel.metadata) == []
        assert ScriptDirectory.from_config(configure(connection)).get_current_head() == HEAD


def test_a_newer_database_is_refused(store):
    with store.engine.begin() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '999'")
    with pytest.raises(UserError, match="newer Prizefight"):
        Store(store.folder)


def test_a_file_that_is_no_database_is_refused_and_kept(tmp_path):
    (tmp_path / "results.db").write_text("my notes " * 100)
    with pytest.raises(UserError, match="can't be opened"):
        Store(tmp_path)
    assert (tmp_path / "results.db").read_text() == "my notes " * 100


def test_a_second_writer_is_refused(store):
    with store.writing(), pytest.raises(UserError, match="another run"), Store(store.folder).writing():
        pass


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
