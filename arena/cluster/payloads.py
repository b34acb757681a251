"""Sends values to workers through the database. A Dask task carries only the hash of its payload."""

import io
import pickle
from functools import singledispatch
from typing import Any

from arena.errors import Paused
from arena.files.tree import File, content_id
from arena.store.database import Store, insert_new
from arena.store.snapshots import load_blobs, save_blob
from arena.store.tables import PayloadRow

DAMAGED = "The work that was left in the database for the workers has been changed or deleted."


@singledispatch
def portable(value: object, store: Store) -> object:
    """Returns what to send instead of a value that only this machine could read.

    The result may hold the store, which the receiver replaces with its own.
    """
    return value


def send(store: Store, value: object) -> str:
    """Stores a value and returns its id. Files become blobs, so each is stored once for all runs."""
    buffer = io.BytesIO()
    packer = _Packer(store, buffer)
    packer.dump(value)
    data = pickle.dumps(([*packer.blobs.values()], buffer.getvalue()))
    with store.session() as session:
        for blob in packer.blobs:
            save_blob(session, blob)
        row = PayloadRow(id=content_id(data), data=data)
        insert_new(session, [row])
    return row.id


def receive(store: Store, id: str) -> Any:
    with store.session() as session:
        # Unpickling runs code, so the hash is checked. Write access to the database must not be enough.
        if (row := session.get(PayloadRow, id)) is None or content_id(row.data) != id:
            raise Paused(DAMAGED)
        ids, data = pickle.loads(row.data)
        return _Unpacker(store, load_blobs(session, ids), io.BytesIO(data)).load()


class _Packer(pickle.Pickler):
    def __init__(self, store: Store, buffer: io.BytesIO) -> None:
        super().__init__(buffer)
        self._store, self.blobs = store, dict[bytes, str]()

    def persistent_id(self, value: object) -> tuple[str, int] | str | None:
        if isinstance(value, Store):
            return "store"
        if not isinstance(value, File):
            return None
        if value.data not in self.blobs:
            self.blobs[value.data] = content_id(value.data)
        return self.blobs[value.data], value.mode

    def reducer_override(self, value: object) -> Any:
        other = portable(value, self._store)
        return NotImplemented if other is value else other.__reduce__()


class _Unpacker(pickle.Unpickler):
    def __init__(self, store: Store, blobs: dict[str, bytes], buffer: io.BytesIO) -> None:
        super().__init__(buffer)
        self._store, self._blobs = store, blobs

    def persistent_load(self, reference: tuple[str, int] | str) -> File | Store:
        return self._store if isinstance(reference, str) else File(self._blobs[reference[0]], reference[1])
