"""Writes a match as a bare git repository. Git reads a stream, so no entrant's file is checked out."""

import os
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryFile

from arena.errors import UserError
from arena.files.git import git
from arena.results.matches import codebases_after, objective_of
from arena.store.database import Store
from arena.store.snapshots import load_blobs, load_manifest
from arena.store.tables import AttemptRow
from tui.export.files import new_folder
from tui.results import Results
from tui.text import plain
from tui.views.columns import RESULTS
from tui.views.view import Row

STARTER = "starter"
MAX_BRANCH_BYTES = 200  # a branch is a file, whose name may have 255 bytes
# Names that git acts on or that lead out of a checkout, in each spelling that some file system accepts.
RESERVED = re.compile(r"(\.git|\.gitmodules|git~1|gitmod~\d|gi7eba~\d|\.*)[. ]*(:.*)?", re.I | re.S)


def find_match(results: Results, start: str) -> str:
    found: list[str] = [id for id in set(results.stored_matches["match_id"]) if id.startswith(start.lower())]
    if len(found) != 1:
        raise UserError(
            f"{len(found) or 'No'} matches have an id that starts with {start!r}. "
            "`prizefight export match` lists the ids, and `prizefight browse` shows them."
        )
    return found[0]


def export_match(results: Results, match_id: str, folder: Path) -> tuple[list[str], set[str]]:
    """Return the entrants' branches, and the paths that were left out."""
    branches = _branches(results.sides(match_id)["entrant"].to_list())
    starter_id = objective_of(results.store, match_id).starter_id
    with new_folder(folder) as draft, TemporaryFile() as stream:
        history = CommitWriter(results.store)
        stream.writelines(history.commit(STARTER, "Prizefight", 0, "The starter", starter_id))
        for branch in branches:
            stream.write(f"reset refs/heads/{branch}\nfrom refs/heads/{STARTER}\n".encode())
        came_with = codebases_after(results.store, match_id, 0, len(branches))
        for branch, brought in zip(branches, came_with, strict=True):
            if brought != starter_id:
                stream.writelines(history.commit(branch, "Prizefight", 0, "The code it came with", brought))
        for row in results.rounds(match_id).drop_nulls("snapshot_id").to_dicts():
            ended = results.store.get(AttemptRow, row["attempt_id"]).ended_at
            when, branch = int(ended.timestamp()) if ended else 0, branches[row["side"]]
            stream.writelines(history.commit(branch, row["entrant"], when, _message(row), row["snapshot_id"]))
        stream.seek(0)
        # The user's own settings could point git at another repository, so it gets none of them.
        clean = {"PATH": os.environ.get("PATH", ""), "GIT_DIR": str(draft), "GIT_CONFIG_NOSYSTEM": "1"}
        git(draft, "init", "--bare", "--template=", f"--initial-branch={STARTER}", environment=clean)
        git(draft, "fast-import", stdin=stream, environment=clean)
    return branches, history.left_out


def _branches(names: list[str]) -> list[str]:
    """Give each entrant a branch that is distinct even if the file system ignores case and Unicode form."""
    taken, branches = {_folded(STARTER), _folded("HEAD")}, {}
    for name in sorted(names, key=lambda name: _spelt_for_git(name) != name):  # nobody takes another's name
        branch = _spelt_for_git(name)
        while _folded(branch) in taken or _folded(branch).endswith(".lock"):
            branch += "-2"
        taken.add(_folded(branch))
        branches[name] = branch
    return [branches[name] for name in names]


def _spelt_for_git(name: str) -> str:
    """Git allows everything outside ASCII."""
    start = name.encode()[:MAX_BRANCH_BYTES].decode(errors="ignore")
    return re.sub(r"[^\w.\x80-\U0010ffff]+|\.\.+", "-", start).strip("-.") or "entrant"


def _folded(branch: str) -> str:
    return unicodedata.normalize("NFD", branch).casefold()


def _message(row: Row) -> str:
    score = f", {row['wins']} of {row['games']} games" if row["games"] else ""
    subject = f"Round {row['round']}: {RESULTS[row['result']]}{score}"
    return f"{subject}\n\nIt could not compete:\n{row['invalid']}" if row["invalid"] else subject


def _reserved(path: str) -> bool:
    visible = "".join(letter for letter in path if unicodedata.category(letter) != "Cf")
    return any(RESERVED.fullmatch(part) for part in re.split(r"[/\\]", visible))


class CommitWriter:
    """Writes commits in the language of `git fast-import`, and each file's content once."""

    def __init__(self, store: Store) -> None:
        self._store, self._marks = store, dict[str, int]()
        self.left_out = set[str]()

    def commit(self, branch: str, author: str, when: int, message: str, snapshot_id: str) -> Iterator[bytes]:
        files = self._store.call(load_manifest, snapshot_id)
        if refused := sorted(filter(_reserved, files)):
            self.left_out.update(refused)
            files = {path: files[path] for path in files.keys() - refused}
            message += f"\n\nLeft out, as git would act on them: {', '.join(map(ascii, refused[:20]))}"
        unwritten = {id for _, id in files.values()} - self._marks.keys()
        for id, data in self._store.call(load_blobs, unwritten).items():
            self._marks[id] = len(self._marks) + 1
            yield b"blob\nmark :%d\n%b" % (self._marks[id], _data(data))
        name = re.sub("[<>\n]", "", plain(author))
        yield f"commit refs/heads/{branch}\ncommitter {name} <> {when} +0000\n".encode()
        yield _data(f"{plain(message)}\n".encode()) + b"deleteall\n"
        for path, (mode, id) in files.items():
            quoted = b"".join(b"\\%03o" % byte for byte in path.encode(errors="surrogateescape"))
            yield b'M %o :%d "%b"\n' % (mode, self._marks[id], quoted)


def _data(data: bytes) -> bytes:
    return b"data %d\n%b\n" % (len(data), data)
