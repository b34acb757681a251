"""Sends a commit to a cluster's workers as a snapshot, because they have no clone."""

from dataclasses import dataclass

from arena.cluster.payloads import portable
from arena.files.tree import HashedTree
from arena.ids import identify
from arena.store.cache import load_shared, once
from arena.store.database import Store
from arena.store.snapshots import save_snapshot
from payouts.tasks.sources import Commit


@dataclass(frozen=True)
class StoredCommit:
    id: str
    snapshot_id: str
    store: Store

    def read(self) -> HashedTree:
        return load_shared(self.store, self.snapshot_id)


@portable.register
def _(commit: Commit, store: Store) -> StoredCommit:
    key = identify("commit", commit.id)
    saved = once(
        store, key, lambda: {"snapshot": store.call(save_snapshot, tree := commit.read(), tree.base)}
    )
    return StoredCommit(commit.id, saved["snapshot"], store)
