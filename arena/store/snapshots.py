"""Stores trees of files by their content, as changes over a base tree."""

import json
import zlib
from collections.abc import Callable, Iterable
from typing import Any

from sqlmodel import Session, bindparam, col, select

from arena.files.tree import File, FileDiff, HashedTree, Manifest, Tree, changed_paths, content_id, diff_trees
from arena.store.database import insert_values, look_up
from arena.store.tables import BlobRow, SnapshotRow

BATCH = 1000  # the most blobs in one query
MAX_DIFF_BYTES = 2**19  # the lines of a larger file are not compared
STORED = select(BlobRow.id).where(col(BlobRow.id).in_(bindparam("ids", expanding=True)))


def save_blob(session: Session, data: bytes) -> str:
    insert_values(session, BlobRow, [{"id": (id := content_id(data)), "data": zlib.compress(data)}])
    return id


def load_blobs(session: Session, ids: Iterable[str]) -> dict[str, bytes]:
    wanted, found = sorted(set(ids)), dict[str, bytes]()
    for start in range(0, len(wanted), BATCH):
        query = select(BlobRow.id, BlobRow.data).where(col(BlobRow.id).in_(wanted[start : start + BATCH]))
        found |= {id: zlib.decompress(data) for id, data in session.exec(query)}
    return found


def load_json_blob(session: Session, id: str) -> Any:
    return json.loads(load_blobs(session, [id])[id])


def save_snapshot(session: Session, tree: Tree, base: Tree | None = None) -> str:
    base = HashedTree.of(base) if base else None
    manifest, id = (hashed := HashedTree.of(tree, base)).manifest, hashed.id
    if look_up(session, SnapshotRow, id) is None:
        base_id, base = (save_snapshot(session, base), base) if base else (None, {})
        # Transactions can't deadlock if they all insert in the same order.
        changed = sorted((p for p in tree if tree[p] != base.get(p)), key=lambda p: manifest[p][1])
        _save_blobs(session, {manifest[path][1]: tree[path].data for path in changed})
        changes = {path: manifest.get(path) for path in (*changed, *(base.keys() - tree.keys()))}
        insert_values(session, SnapshotRow, [{"id": id, "base_id": base_id, "changes": changes}])
    return id


def _save_blobs(session: Session, blobs: dict[str, bytes]) -> None:
    """Compresses only the blobs that are new. Two installs of a project's packages share most of theirs."""
    ids = list(blobs)
    for batch in (ids[start : start + BATCH] for start in range(0, len(ids), BATCH)):
        stored = set(session.connection().scalars(STORED, {"ids": batch}))
        level = 1 if len(ids) > BATCH else zlib.Z_DEFAULT_COMPRESSION
        rows = [{"id": id, "data": zlib.compress(blobs[id], level)} for id in batch if id not in stored]
        insert_values(session, BlobRow, rows)


def load_manifest(session: Session, id: str) -> Manifest:
    row = session.get_one(SnapshotRow, id)
    merged = {**(load_manifest(session, row.base_id) if row.base_id else {}), **row.changes}
    return {path: (entry[0], entry[1]) for path, entry in sorted(merged.items()) if entry}


def load_snapshot(session: Session, id: str) -> Tree:
    return load_files(session, load_manifest(session, id))


def load_over(session: Session, id: str, load_base: Callable[[str], HashedTree]) -> HashedTree:
    """Loads only a snapshot's own changes, and gets the rest from `load_base`, which may have it at hand."""
    row = session.get_one(SnapshotRow, id)
    base = load_base(row.base_id) if row.base_id else HashedTree({})
    own = {path: (entry[0], entry[1]) for path, entry in row.changes.items() if entry}
    files = {
        **{path: file for path, file in base.items() if path not in row.changes},
        **load_files(session, own),
    }
    tree = HashedTree(dict(sorted(files.items())), base)
    tree.id, tree.manifest = id, {path: own.get(path) or base.manifest[path] for path in tree}
    return tree


def load_files(session: Session, manifest: Manifest) -> Tree:
    blobs = load_blobs(session, (blob for _, blob in manifest.values()))
    return {path: File(blobs[blob], mode) for path, (mode, blob) in manifest.items()}


def diff_snapshots(session: Session, before_id: str, after_id: str) -> list[FileDiff]:
    return list(diff_trees(*load_changed_files(session, before_id, after_id), MAX_DIFF_BYTES))


def load_changed_files(session: Session, before_id: str, after_id: str) -> tuple[Tree, Tree]:
    """Loads two snapshots without the files that they share."""
    manifests = load_manifest(session, before_id), load_manifest(session, after_id)
    paths = changed_paths(*manifests)
    before, after = (load_files(session, {p: each[p] for p in paths if p in each}) for each in manifests)
    return before, after
