"""Runs git on a user's repository, and applies git's rules for ignored files to a tree."""

import os
import re
import subprocess
from collections.abc import Container, Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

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
        # Each rule has its folder, its pattern, and whether it is only for folders. The last match decides.
        self._rules: list[tuple[str, GitIgnoreSpecPattern, bool]] = []
        for path in sorted((path for path in tree if path.rpartition("/")[2] == ".gitignore"), key=len):
            for line in tree[path].data.decode("utf-8-sig", "replace").splitlines():
                only_folders = line.rstrip().endswith("/")
                with suppress(ValueError, re.error):  # git skips a pattern that it can't read
                    pattern = GitIgnoreSpecPattern(line.rstrip()[:-1] if only_folders else line)
                    self._rules.append((path.removesuffix(".gitignore"), pattern, only_folders))

    def __contains__(self, path: str) -> bool:
        # Git does not look inside an ignored folder, so no rule can bring one of its files back.
        return any(self._excludes(folder, True) for folder in parents(path)) or self._excludes(path, False)

    def _excludes(self, path: str, is_folder: bool) -> bool:
        for at, pattern, only_folders in reversed(self._rules):
            if pattern.regex and path.startswith(at) and (is_folder or not only_folders):
                found = pattern.regex.search(path.removeprefix(at))
                if found and not found.lastgroup:  # the group is set if it names only a folder above the path
                    return bool(pattern.include)
        return False
