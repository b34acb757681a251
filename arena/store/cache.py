"""Computes a value once and keeps it in the store, so that every run and every worker agrees on it."""

import threading
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any
from weakref import WeakValueDictionary

from arena.errors import InfrastructureError
from arena.files.tree import HashedTree
from arena.ids import identify
from arena.sandbox.backends.images import Image
from arena.store.database import Store, insert_new, look_up
from arena.store.snapshots import load_over
from arena.store.tables import PreparationRow

_locks: dict[str, threading.Lock] = {}
_in_memory = WeakValueDictionary[str, HashedTree]()
_latest = deque[HashedTree](maxlen=6)  # these stay in memory even if nobody holds them


def once(store: Store, key: str, compute: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """Returns the JSON value under this key. If two workers compute it, the first to store it wins."""
    with _locks.setdefault(key, threading.Lock()):
        if row := store.call(look_up, PreparationRow, key):
            return dict(row.data)
        data = compute()
        with store.session() as session:
            first = insert_new(session, [PreparationRow(id=key, data=data)])
            return data if first else session.get_one(PreparationRow, key).data


def load_shared(store: Store, id: str) -> HashedTree:
    """Loads a snapshot, and shares it among those who use it at about the same time."""
    known = _in_memory.get(id)
    return remember(store.call(load_over, id, partial(load_shared, store)) if known is None else known)


def remember(tree: HashedTree) -> HashedTree:
    _latest.append(tree)
    return _in_memory.setdefault(tree.id, tree)


def pin_image(store: Store, subject: str, image: Image) -> None:
    """Raises InfrastructureError if a task or an objective began in another image of the same name.

    The image's id is not part of the subject's id, because the machine that plans a run need not have the
    image, and because results must outlive an image that is deleted to make room.
    """
    if "@" in image.name:  # a name with a digest always means the same image
        return
    current = image.id.removeprefix("sha256:")
    first = once(store, identify("image", subject, image.name), lambda: {"image": current})["image"]
    if first != current:
        raise InfrastructureError(
            f"{image.name} is now the image {current[:12]}, and this work began in {first[:12]}. "
            "To resume, give the name back to the old image. To start again, give the new image another name."
        )
