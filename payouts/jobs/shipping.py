"""A cluster's workers have no clone, so a commit reaches them as a snapshot."""

from dataclasses import dataclass

from arena.cluster.payloads import portable
from arena.files.tree import Tree
from arena.ids import identify
from arena.store.database import Store, insert_new
from arena.store.snapshots import load_snapshot, save_snapshot
from arena.store.tables import PreparationRow
from payouts.tasks.sources import Commit


@dataclass(frozen=True)
class StoredCommit:
    id: str
    snapshot_id: str
    store: Store

    def read(self) -> Tree:
        with self.store.session() as session:
            return load_snapshot(session, self.snapshot_id)


@portable.register
def _(commit: Commit, store: Store) -> StoredCommit:
    with store.session() as session:
        if (row := session.get(PreparationRow, id := identify("commit", commit.id))) is None:
            row = PreparationRow(id=id, data={"snapshot": save_snapshot(session, commit.read())})
            insert_new(session, [row])
    return StoredCommit(commit.id, row.data["snapshot"], store)
