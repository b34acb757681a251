"""Keeping a second run off the same results. A lock ends with its process, however that ends."""

import errno
import fcntl
import os
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from sqlalchemy import Connection, text
from sqlalchemy.exc import DBAPIError
from sqlmodel import Session, col, select, update

from arena.cancel import CancelToken
from arena.errors import DatabaseLost, Paused, UserError
from arena.store.attempts import total_spent
from arena.store.database import Store, insert_new
from arena.store.tables import RunRow

KEY = 0x70667274  # of PostgreSQL's advisory lock
HELD = f"""SELECT count(*) > 0 FROM pg_locks JOIN pg_database ON database = pg_database.oid
WHERE locktype = 'advisory' AND classid = 0 AND objid = {KEY} AND granted AND datname = current_database()"""
TAKE = text(f"SELECT pg_try_advisory_lock({KEY})")
REPLACED = "Another run took over the database while it was away."


@contextmanager
def running_alone(store: Store, cancel: CancelToken) -> Iterator[str]:
    """Yields the run's token, which is in the database for as long as others may work for this run."""
    token = secrets.token_hex(16)
    with _advisory_lock(store) if store.shared else _file_lock(store) as connection:
        with store.session() as session:
            insert_new(session, [RunRow()])
            lock_run(session).sqlmodel_update({"token": token, "committed": total_spent(session)})
        try:
            with _keeping(connection, token, cancel) if connection else nullcontext():
                yield token
        finally:
            with suppress(Paused, DatabaseLost):
                revoke(store, token)


def lock_run(session: Session) -> RunRow:
    """Nobody else can reserve or settle money until this transaction ends."""
    return session.exec(select(RunRow).with_for_update()).one()


def current_token(store: Store) -> str | None:
    with store.session() as session:
        return session.exec(select(RunRow.token)).first()


def revoke(store: Store, token: str) -> None:
    with store.session() as session:
        session.exec(update(RunRow).where(col(RunRow.token) == token).values(token=None))


def in_use(store: Store) -> bool:
    """Whether another process is running on these results. It takes no lock."""
    if store.shared:
        with store.session() as session:
            return bool(session.scalar(text(HELD)))
    try:
        with _beside(store, "alive").open() as sign:
            os.lockf(sign.fileno(), os.F_TEST, 0)
    except OSError as error:
        return error.errno in (errno.EACCES, errno.EAGAIN)
    return False


def _beside(store: Store, ending: str) -> Path:
    """Not in the results folder: runs with folders of their own may name one database."""
    return Path(f"{os.path.realpath(str(store.engine.url.database))}.{ending}")


@contextmanager
def _file_lock(store: Store) -> Iterator[None]:
    with _beside(store, "lock").open("w") as lock, _beside(store, "alive").open("w") as sign:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UserError(
                f"{store.engine.url.database}: another run is using it. Wait, or name other results in "
                "PRIZEFIGHT_DATA or PRIZEFIGHT_DATABASE."
            ) from None
        fcntl.lockf(sign, fcntl.LOCK_EX)  # unlike a flock, this kind can be tested without taking it
        yield


@contextmanager
def _advisory_lock(store: Store) -> Iterator[Connection]:
    with store.engine.connect() as connection:
        if not _take(connection):
            raise UserError("PRIZEFIGHT_DATABASE: another run is using it. Wait, or name another database.")
        try:
            yield connection
        finally:
            connection.invalidate()


@contextmanager
def _keeping(connection: Connection, token: str, cancel: CancelToken) -> Iterator[None]:
    """The lock goes with its connection, so it is taken again after the server has been away.

    Only the token tells of another run: that may have ended already, and a lock that is still held may be
    this run's own, on a connection that the server has yet to give up.
    """

    def keep() -> None:
        while not over.wait(1):
            with suppress(DBAPIError), connection.begin():
                if connection.scalar(select(RunRow.token)) != token:
                    return cancel.set(Paused(REPLACED))
                connection.execute(TAKE)

    over, keeper = threading.Event(), threading.Thread(target=keep, daemon=True)
    keeper.start()
    try:
        yield
    finally:
        over.set()
        keeper.join()


def _take(connection: Connection) -> bool:
    with connection.begin():
        return bool(connection.scalar(TAKE))
