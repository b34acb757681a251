"""Sends a commit to a cluster's workers as a snapshot, because they have no clone."""

from dataclasses import dataclass

from arena.cluster.payloads import portable
from arena.files.tree import Tree
from arena.ids import identify
from arena.store.cache import once
from arena.store.database import Store
from arena.store.snapshots import load_snapshot, save_snapshot
from payouts.tasks.sources import Commit


@dataclass(frozen=True)
class StoredCommit:
    id: str
    snapshot_id: str
    store: Store

    def read(self) -> Tree:
        return self.store.call(load_snapshot, self.snapshot_id)


@portable.register
def _(commit: Commit, store: Store) -> StoredCommit:
    key = identify("commit", commit.id)
    saved = once(store, key, lambda: {"snapshot": store.call(save_snapshot, commit.read())})
    return StoredCommit(commit.id, saved["snapshot"], store)
