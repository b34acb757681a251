"""What differs between two stored snapshots."""

from arena.files.diff import FileDiff, changed_paths, diff_trees
from arena.store.database import Store
from arena.store.snapshots import load_files, load_manifest

MAX_BYTES = 2**19  # the lines of a larger file are not compared


def changes(store: Store, before_id: str, after_id: str) -> list[FileDiff]:
    """Only the files that changed are loaded."""
    with store.session() as session:
        manifests = load_manifest(session, before_id), load_manifest(session, after_id)
        paths = changed_paths(*manifests)
        before, after = (load_files(session, {p: each[p] for p in paths if p in each}) for each in manifests)
    return list(diff_trees(before, after, MAX_BYTES))
