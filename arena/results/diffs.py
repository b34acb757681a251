"""What differs between two snapshots."""

from dataclasses import dataclass
from difflib import unified_diff

from arena.files.tree import EXECUTABLE, LINK, PLAIN
from arena.store.database import Store
from arena.store.snapshots import load_blobs, load_manifest

MAX_BYTES = 2**19  # of a file whose lines are compared
MODES = {PLAIN: "a plain file", EXECUTABLE: "executable", LINK: "a link"}


@dataclass(frozen=True)
class FileDiff:
    path: str
    remarks: list[str]  # whatever its lines can't tell
    lines: list[str]  # the hunks of a unified diff

    def count(self, sign: str) -> int:
        return sum(line.startswith(sign) for line in self.lines)


def changes(store: Store, before_id: str, after_id: str) -> list[FileDiff]:
    with store.session() as session:
        before, after = load_manifest(session, before_id), load_manifest(session, after_id)
        paths = sorted(path for path in before.keys() | after.keys() if before.get(path) != after.get(path))
        blobs = load_blobs(session, (tree[p][1] for tree in (before, after) for p in paths if p in tree))
    found = []
    for path in paths:
        old, new = (blobs[tree[path][1]] if path in tree else b"" for tree in (before, after))
        remarks = ["new"] if path not in before else ["deleted"] if path not in after else []
        if path in after and after[path][0] != before.get(path, (PLAIN,))[0]:
            remarks.append(MODES[after[path][0]])
        if b"\0" in old or b"\0" in new or max(len(old), len(new)) > MAX_BYTES:
            found.append(FileDiff(path, [*remarks, f"not compared: {len(old):,} → {len(new):,} bytes"], []))
        else:
            found.append(FileDiff(path, remarks, _hunks(old, new)))
    return found


def _hunks(old: bytes, new: bytes) -> list[str]:
    texts = [
        [line.decode(errors="replace") for line in data.splitlines(keepends=True)] for data in (old, new)
    ]
    return [line.rstrip("\r\n") for line in unified_diff(texts[0], texts[1])][2:]
