"""Lists the files of a folder that is to be saved, and does not look into what is still as in its layer."""

import os

from arena.guest.changes import Entries
from arena.guest.leftovers import Leftovers, Rule
from arena.guest.trees import list_files


class Lister:
    def __init__(
        self,
        folder: str,
        max_bytes: int,
        ignored: list[str],
        old_sizes: dict[str, int],
        leftovers: tuple[list[Rule], list[str]] | None,
        layer_time: int,  # if the folder has a layer, its files were all written before this
        is_given: bool = False,  # whether `old_sizes` lists the files that the folder began with
    ) -> None:
        self._folder, self._max_bytes, self._ignored, self._old_sizes = (
            folder,
            max_bytes,
            {*ignored},
            old_sizes,
        )
        self._leftovers, self._layer_time = leftovers and Leftovers(*leftovers), layer_time
        self._below: dict[str, list[str]] = {}  # the old files below each folder
        for path in old_sizes if is_given and layer_time else ():
            if self._ignored.isdisjoint(path.split("/")):
                for up in range(1, path.count("/") + 1):
                    self._below.setdefault(path.rsplit("/", up)[0], []).append(path)

    def __call__(self) -> Entries:
        """Raises Unsaveable."""
        is_leftover, start = self._leftovers and self._leftovers.finder(self._peek), len(self._folder) + 1
        kept: list[str] = []

        def skip(entry: os.DirEntry[str]) -> bool:
            path, is_folder = entry.path[start:], entry.is_dir(follow_symlinks=False)
            if is_leftover and is_leftover(path, is_folder):
                return True
            # Changing a file copies every folder above it out of the layer, which gives each a new time.
            if is_kept := is_folder and path in self._below and self._is_old(entry):
                kept.extend(self._below[path])
            return is_kept

        mounts = bool(self._layer_time)  # a layer's files are on another device than their folders
        found = list_files(self._folder, self._max_bytes, self._ignored, mounts, skip, self._old_sizes, kept)
        return dict.fromkeys(kept) | {
            path: None if self._is_old(each) else each for path, each in found.items()
        }

    def _is_old(self, entry: os.DirEntry[str]) -> bool:
        return bool(self._layer_time) and entry.stat(follow_symlinks=False).st_ctime_ns < self._layer_time

    def _peek(self, path: str) -> bytes | None:
        path = os.path.join(self._folder, path)
        if not os.path.isfile(path):
            return None
        if os.path.islink(path) or not os.access(path, os.R_OK):
            return b""
        with open(path, "rb") as file:
            return file.read(8)
