"""Finds the files that have changed in a folder, by their timestamps."""

import os
import time
from collections.abc import Callable

from arena.guest.trees import DELETED, Tree, read_files

Entries = dict[str, os.DirEntry[str] | None]  # None stands for a file that is as in its layer
TICK_NANOSECONDS = 20_000_000  # a file that changes twice within this time may keep its timestamp


class ChangeFinder:
    def __init__(self, list_entries: Callable[[], Entries]) -> None:
        self._list_entries = list_entries
        self._paths: set[str] = set()
        self._stamps: dict[str, tuple[int, int] | None] = {}

    def changes(self, read: bool = True) -> Tree:
        """Returns the files that may have changed since the last call. Raises Unsaveable."""
        settled, entries = time.time_ns() - TICK_NANOSECONDS, self._list_entries()
        own = {path: entry for path, entry in entries.items() if entry}
        stamps = {
            path: (entry.stat(follow_symlinks=False).st_ctime_ns, entry.inode())
            for path, entry in own.items()
        }
        changed = {path: own[path] for path in stamps if read and stamps[path] != self._stamps.get(path)}
        files = {**dict.fromkeys(self._paths - entries.keys(), DELETED), **read_files(changed)}
        self._paths = {*entries}
        self._stamps = {path: stamp if stamp[0] < settled else None for path, stamp in stamps.items()}
        return files
