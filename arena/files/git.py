"""Runs git on a user's repository."""

import os
import subprocess
from collections.abc import Container, Iterator, Mapping
from itertools import accumulate, groupby
from pathlib import Path
from typing import IO, Any

from arena.errors import UserError, list_some
from arena.files.tree import MAX_FOLDER_BYTES, File, Tree
from arena.guest.trees import MAX_FILES

BATCH_BYTES = 8 * 2**20
Blobs = dict[bytes, bytes]  # the contents of files, by their ids in git


def git(
    folder: Path,
    *arguments: str,
    stdin: bytes | IO[bytes] = b"",
    environment: Mapping[str, str] = os.environ,
    ok: Container[int] = (0,),
) -> bytes:
    """Returns what git prints. Never run it in a folder that an entrant wrote, as git obeys files there."""
    command = ["git", "-c", "core.fsmonitor=", "-C", str(folder), *arguments]
    env = {**environment, "GIT_TERMINAL_PROMPT": "0"}
    source: dict[str, Any] = {"input" if isinstance(stdin, bytes) else "stdin": stdin}
    try:
        done = subprocess.run(command, capture_output=True, env=env, **source)
    except FileNotFoundError:
        raise UserError("git is not installed.") from None
    if done.returncode not in ok:
        raise UserError(f"{folder}: git {arguments[0]}: {done.stderr.decode(errors='replace').strip()}")
    return bytes(done.stdout)


def read_commit(clone: Path, id: str, *paths: str, known: Blobs | None = None) -> Tree:
    """Reads those of these paths that a commit has. With none given, it reads all.

    The files in `known` are not read again. Afterwards it holds this commit's files.
    """
    # `git archive` won't do. It leaves out what a project marks export-ignore, which is often its tests.
    listing = git(clone, "ls-tree", "-rlz", id, "--", *(f":(literal){path}" for path in paths))
    entries = [entry.split(b"\t", 1) for entry in listing.split(b"\0")[:-1]]
    blobs = [(path, *facts.split()) for facts, path in entries if b" blob " in facts]
    if lost := [os.fsdecode(path) for path, *_, size in blobs if not size.isdigit()]:
        raise UserError(f"{clone}: the clone lacks {list_some(lost)} of commit {id}. Clone it again.")
    if len(blobs) > MAX_FILES or sum(int(size) for *_, size in blobs) > MAX_FOLDER_BYTES:
        limit = f"{MAX_FOLDER_BYTES // 2**20} MiB or {MAX_FILES:,} files"
        raise UserError(f"{clone}: commit {id} holds more than {limit}.")
    known = {} if known is None else known
    missing = {blob: int(size) for *_, blob, size in blobs if blob not in known}
    for unused in known.keys() - {blob for *_, blob, _ in blobs}:
        del known[unused]
    known |= _read_blobs(clone, missing)
    return {os.fsdecode(path): File(known[blob], int(mode, 8)) for path, mode, _, blob, _ in blobs}


def _read_blobs(clone: Path, sizes: Mapping[bytes, int]) -> Iterator[tuple[bytes, bytes]]:
    """Reads in batches, so that a large commit is never in memory twice."""
    batch_of = dict(zip(sizes, (total // BATCH_BYTES for total in accumulate(sizes.values())), strict=True))
    for ids in ([*batch] for _, batch in groupby(sizes, batch_of.get)):
        printed = git(clone, "cat-file", "--batch=", stdin=b"".join(id + b"\n" for id in ids))
        start = 1  # each object comes between two newlines
        for id in ids:
            yield id, printed[start : start + sizes[id]]
            start += sizes[id] + 2
