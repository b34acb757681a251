"""Keeps large trees unpacked on disk, so that many sandboxes can see one through a copy-on-write view.

A folder of the cache is locked while a sandbox uses it, and only a folder that is not locked is ever removed.
"""

import fcntl
import os
import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock

from arena.errors import UserError
from arena.files.git import git
from arena.files.tree import LINK, HashedTree, Tree, changed_files, escaping_path, tree_size
from arena.guest.trees import write_tree
from arena.ids import identify

MIN_BYTES, MAX_CACHE_BYTES = 4 * 2**20, 10 * 2**30
# In a sandbox, only a file's size and its time of modification are as they are here.
GIT_SETTINGS = "[core]\ncheckStat = minimal\ntrustctime = false\n"
_unpacking = Lock()


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "prizefight"


def layers_for(trees: Mapping[str, Tree]) -> dict[str, HashedTree]:
    """Chooses the layers for some folders. Only a tree that has been hashed is likely to be used again."""
    hashed = {folder: tree for folder, tree in trees.items() if isinstance(tree, HashedTree)}
    return {folder: layer for folder, tree in hashed.items() if (layer := layer_for(tree))}


def layer_for(tree: HashedTree) -> HashedTree | None:
    """Chooses the layer under a tree. That is its base if little differs, and none if copying is quick."""
    if tree.base and tree_size(changed_files(tree.base, tree)) < max(MIN_BYTES, tree_size(tree.base) / 10):
        return layer_for(tree.base)
    return tree if tree_size(tree) >= MIN_BYTES and not escaping_path(tree) else None


@contextmanager
def unpacked(layer: HashedTree, with_index: bool = False) -> Iterator[list[Path]]:
    """Yields the folders that make up a layer, the upper first. Raises OSError, as when the disk is full."""
    folder = cache_folder().resolve() / "layers" / f"{_boot()}-{layer.id}-{2 * tree_size(layer)}"
    with ExitStack() as stack:
        with _unpacking:
            while not _hold(stack, folder, fcntl.LOCK_SH):
                _unpack(layer, folder)
            indexed = with_index and _add_index(layer, folder)
        yield [*[folder / "index"] * indexed, folder / "files"]


def _add_index(layer: HashedTree, folder: Path) -> bool:
    """Adds the files to a new .git, so that no sandbox has to hash them. Says whether that worked."""
    if (folder / "index").exists():
        return True
    if any("/.git/" in f"/{path.lower()}/" for path in layer):  # git would read that one's settings
        return False
    with suppress(UserError, OSError), TemporaryDirectory(dir=folder) as scratch:
        (partial := Path(scratch, "index")).mkdir()
        environment = {"PATH": os.environ.get("PATH", os.defpath), "GIT_CONFIG_NOSYSTEM": "1"}
        git(partial, "init", "-q", "-b", "main", "--template=", environment=environment)
        with (partial / ".git/config").open("a") as settings:
            settings.write(GIT_SETTINGS)
        environment |= {"GIT_DIR": str(partial / ".git"), "GIT_WORK_TREE": "."}
        git(folder / "files", "-c", "core.compression=0", "add", "-A", environment=environment)
        partial.rename(folder / "index")
    return (folder / "index").exists()


def _unpack(layer: HashedTree, folder: Path) -> None:
    root = folder.parent
    root.mkdir(0o700, parents=True, exist_ok=True)
    (root / "views").mkdir(exist_ok=True)
    _make_room(root, 2 * tree_size(layer))  # an index holds a second copy
    (partial := root / f"partial-{secrets.token_hex(8)}").mkdir()
    with ExitStack() as stack:
        if _hold(stack, partial, fcntl.LOCK_SH):
            stack.callback(shutil.rmtree, partial, ignore_errors=True)
            # The links go last, so that nothing is written through one, even where case is ignored.
            write_tree(f"{partial}/files", dict(sorted(layer.items(), key=lambda item: item[1].mode == LINK)))
            with suppress(*([OSError] if folder.exists() else [])):  # another process was quicker
                partial.rename(folder)


def _make_room(root: Path, needed: int) -> None:
    """Removes what is unfinished or older than the last boot, and the least recently used layers."""
    for folder in sorted(root.glob("*-*"), key=_last_use, reverse=True):
        is_whole = folder.name.startswith(_boot())
        needed += int(folder.name.rpartition("-")[2]) if is_whole else 0
        with ExitStack() as stack, suppress(OSError):
            if (needed > MAX_CACHE_BYTES or not is_whole) and _hold(
                stack, folder, fcntl.LOCK_EX | fcntl.LOCK_NB
            ):
                shutil.rmtree(folder.rename(root / f"removed-{secrets.token_hex(8)}"))


def _last_use(folder: Path) -> float:
    with suppress(OSError):
        return folder.stat().st_mtime
    return 0


def _hold(stack: ExitStack, folder: Path, lock: int) -> bool:
    """Locks a folder until the stack closes, and marks it as used. Says whether it is still there."""
    with suppress(FileNotFoundError):
        stack.callback(os.close, handle := os.open(folder, os.O_RDONLY))
        fcntl.flock(handle, lock)
        os.utime(handle)
        return os.path.samestat(os.fstat(handle), folder.stat())
    return False


@cache
def _boot() -> str:
    """Files are not synced, so a layer can't be trusted after the machine has gone down."""
    return identify(Path("/proc/sys/kernel/random/boot_id").read_text())[:8]
