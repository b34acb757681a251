"""Runs git on a user's repository, and applies git's rules for ignored files to a tree."""

import os
import re
import subprocess
from collections.abc import Container, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from pathspec import GitIgnoreSpec

from arena.errors import UserError
from arena.files.tree import Tree, parents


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


class GitIgnore:
    """Reads a tree's .gitignore files. `path in ignored` is true if git would ignore a new file there."""

    def __init__(self, tree: Tree) -> None:
        # The deepest file comes first, because its rules override those of the folders above it.
        paths = sorted((path for path in tree if path.rpartition("/")[2] == ".gitignore"), key=len)[::-1]
        texts = {path: tree[path].data.decode("utf-8-sig", "replace") for path in paths}
        rules = {path.removesuffix(".gitignore"): text.splitlines() for path, text in texts.items()}
        self._for_files = {at: _spec(lines) for at, lines in rules.items()}
        self._for_folders = {at: _spec(line.rstrip("/") for line in lines) for at, lines in rules.items()}

    def __contains__(self, path: str) -> bool:
        # Git does not look inside an ignored folder, so no rule can bring one of its files back.
        in_ignored_folder = any(_excludes(self._for_folders, folder) for folder in parents(path))
        return in_ignored_folder or _excludes(self._for_files, path)


def _excludes(specs: Mapping[str, GitIgnoreSpec], path: str) -> bool:
    answers = (spec.check_file(path[len(at) :]).include for at, spec in specs.items() if path.startswith(at))
    return next((answer for answer in answers if answer is not None), False)


def _spec(lines: Iterable[str]) -> GitIgnoreSpec:
    spec = GitIgnoreSpec([])
    for line in lines:
        with suppress(ValueError, re.error):  # git skips a pattern that it can't read
            spec += GitIgnoreSpec.from_lines([line])
    return spec
