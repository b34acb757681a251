"""Runs git on a user's repository."""

import os
import subprocess
from collections.abc import Container, Mapping
from pathlib import Path
from typing import IO, Any

from arena.errors import UserError, list_some
from arena.files.tree import MAX_FOLDER_BYTES, File, Tree
from arena.guest.trees import MAX_FILES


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


def read_commit(clone: Path, id: str, *paths: str) -> Tree:
    """Reads those of these paths that a commit has. With none given, it reads all."""
    # `git archive` won't do. It leaves out what a project marks export-ignore, which is often its tests.
    listing = git(clone, "ls-tree", "-rlz", id, "--", *(f":(literal){path}" for path in paths))
    entries = [entry.split(b"\t", 1) for entry in listing.split(b"\0")[:-1]]
    blobs = [(path, *facts.split()) for facts, path in entries if b" blob " in facts]
    if lost := [os.fsdecode(path) for path, *_, size in blobs if not size.isdigit()]:
        raise UserError(f"{clone}: the clone lacks {list_some(lost)} of commit {id}. Clone it again.")
    if len(blobs) > MAX_FILES or sum(int(size) for *_, size in blobs) > MAX_FOLDER_BYTES:
        limit = f"{MAX_FOLDER_BYTES // 2**20} MiB or {MAX_FILES:,} files"
        raise UserError(f"{clone}: commit {id} holds more than {limit}.")
    batch = git(clone, "cat-file", "--batch=", stdin=b"".join(blob + b"\n" for *_, blob, _ in blobs))
    tree, start = {}, 1  # each object comes between two newlines
    for path, mode, _, _, size in blobs:
        tree[os.fsdecode(path)] = File(batch[start : start + int(size)], int(mode, 8))
        start += int(size) + 2
    return tree
