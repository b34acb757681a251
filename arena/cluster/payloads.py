"""Sending values to workers through the database. A task carries only a parcel's hash."""

import io
import pickle
from functools import singledispatch
from typing import Any

from sqlmodel import Session, delete

from arena.errors import Paused
from arena.files.tree import File, content_id
from arena.store.database import Store, insert_new
from arena.store.snapshots import load_blobs, save_blob
from arena.store.tables import PayloadRow

DAMAGED = "The work that was left in the database for the workers has been changed or deleted."


@singledispatch
def portable(value: object, store: Store) -> object:
    """What to send in place of a value that only this machine could read.

    It may hold the store, which arrives as the receiver's own.
    """
    return value


def send(store: Store, value: object) -> str:
    """Files go as blobs, so that each is stored once however many runs send it."""
    packer = _Packer(store, buffer := io.BytesIO())
    packer.dump(value)
    data = pickle.dumps(([*packer.blobs.values()], buffer.getvalue()))
    with store.session() as session:
        for blob in packer.blobs:
            save_blob(session, blob)
        insert_new(session, [row := PayloadRow(id=content_id(data), data=data)])
    return row.id


def receive(store: Store, id: str) -> Any:
    with store.session() as session:
        # Unpickling runs code, so being able to write to the database must not be enough.
        if (row := session.get(PayloadRow, id)) is None or content_id(row.data) != id:
            raise Paused(DAMAGED)
        ids, data = pickle.loads(row.data)
        return _Unpacker(store, load_blobs(session, ids), io.BytesIO(data)).load()


def discard_all(session: Session) -> None:
    session.exec(delete(PayloadRow))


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
