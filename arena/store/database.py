"""Opening the database, and the few ways in which it is read and written."""

import os
import re
import sqlite3
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, Engine, Executable, Insert, Row, Select, event
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.engine import URL, make_url
from sqlalchemy.exc import ArgumentError, DatabaseError, DBAPIError, OperationalError
from sqlmodel import Column, MetaData, Session, SQLModel, String, Table, bindparam, create_engine, inspect

from arena.errors import DatabaseLost, Paused, UserError
from arena.log import log
from arena.store.postgres import postgres_engine
from arena.store.tables import Json

if TYPE_CHECKING:
    import polars as pl

HEAD = "1"  # the newest migration, known here so that a new or current database needs no alembic
VERSION = Table("alembic_version", MetaData(), Column("version_num", String(32), primary_key=True))
LOCK_SCHEMA = {"sqlite": "BEGIN IMMEDIATE", "postgresql": "SELECT pg_advisory_xact_lock(1, 1)"}
DEADLOCK = "40P01"
TRIES = 3  # for work whose transaction or sandbox fails


def data_folder() -> Path:
    return Path(os.environ.get("PRIZEFIGHT_DATA") or ".prizefight")


class Store:
    def __init__(self, folder: Path, url: str | None = None) -> None:
        self.folder = folder
        try:
            folder.mkdir(parents=True, exist_ok=True)
            default = URL.create("sqlite", database=str(folder / "results.db"))
            self.engine = _engine(_parse(url) if url else default)
            weakref.finalize(self, self.engine.dispose)  # closing moves SQLite's log into its one file
            self._migrate()
        except (OSError, ValueError, ArgumentError, DatabaseError) as error:
            place = "PRIZEFIGHT_DATABASE" if url else folder
            raise UserError(
                f"{place}: the results can't be opened: {getattr(error, 'orig', error)}"
            ) from None

    @property
    def shared(self) -> bool:
        """Whether other machines can reach it."""
        return self.engine.dialect.name == "postgresql"

    @classmethod
    def open(cls) -> "Store":
        """The store that the environment names, made if need be."""
        return cls(data_folder(), os.environ.get("PRIZEFIGHT_DATABASE"))

    @staticmethod
    def exists() -> bool:
        return bool(os.environ.get("PRIZEFIGHT_DATABASE")) or (data_folder() / "results.db").exists()

    @classmethod
    def find(cls) -> "Store":
        """Like `open`, for reading: it leaves no empty store behind."""
        if not cls.exists():
            raise UserError(f"{data_folder()}: no results yet. Type `prizefight demo`, or `prizefight run`.")
        return cls.open()

    def _migrate(self) -> None:
        with self.engine.connect() as connection:
            if _version(connection) == HEAD:
                return
            connection.exec_driver_sql(LOCK_SCHEMA[connection.dialect.name])  # others may be opening it too
            if _version(connection) is None:
                SQLModel.metadata.create_all(connection, checkfirst=False)
                VERSION.create(connection)
                connection.execute(VERSION.insert(), {"version_num": HEAD})
            else:
                from arena.store.migrations import upgrade

                upgrade(connection)
            connection.commit()

    @contextmanager
    def session(self) -> Iterator[Session]:
        """One transaction."""
        with _as_faults(), Session(self.engine, expire_on_commit=False) as session, session.begin():
            yield session

    def write(self, statement: Executable, **values: object) -> Any:
        """A transaction of one statement, for those of every step: a session costs more than they do."""
        with _as_faults(), self.engine.begin() as connection:
            result = connection.execute(statement, values)
            return result.scalar_one() if result.returns_rows else None

    def frame(self, query: Select[*tuple[Any, ...]]) -> "pl.DataFrame":
        """A query's rows, with the columns' types even when there are none."""
        import polars as pl

        kinds = {int: pl.Int64, float: pl.Float64, str: pl.String, bool: pl.Boolean}
        with self.session() as session:
            rows = [tuple(row) for row in session.connection().execute(query)]
        schema = {
            name: kinds.get(getattr(column.type, "impl", column.type).python_type)
            if not isinstance(column.type, Json)
            else None
            for name, column in query.selected_columns.items()
        }
        return pl.DataFrame(rows, schema=schema, orient="row", infer_schema_length=None)


def insert_new(session: Session, rows: Iterable[SQLModel]) -> bool:
    """Inserts rows of one table, passing over those that are there already. Says whether any was new."""
    if not (rows := list(rows)):
        return False
    session.flush()  # they may refer to rows that were added to it
    table, connection = type(rows[0]), session.connection()
    values = [{name: getattr(row, name) for name in table.model_fields} for row in rows]
    return connection.execute(_insertion(connection.dialect.name, table), values).rowcount > 0


@cache
def _insertion(dialect: str, table: type[SQLModel]) -> Insert:
    insert = postgresql.insert if dialect == "postgresql" else sqlite.insert
    return insert(table).on_conflict_do_nothing().execution_options(preserve_rowcount=True)


def look_up(session: Session, table: type[SQLModel], key: str) -> Row[Any] | None:
    """Like `session.get` for a row that is only read, at a fifth of the cost."""
    session.flush()
    return session.connection().execute(_lookup(table), {"key": key}).first()


@cache
def _lookup(table: type[SQLModel]) -> Select[*tuple[Any, ...]]:
    columns = SQLModel.metadata.tables[str(table.__tablename__)]
    [key] = columns.primary_key
    return columns.select().where(key == bindparam("key"))


def retry_write(write: Callable[[], object]) -> None:
    """Repeats a write that was cut off. It must do no harm if it was stored after all."""
    for _ in range(TRIES - 1):
        try:
            write()
            return
        except DatabaseLost as error:
            log(f"A write was cut off, and is tried again: {error}")
    write()


@contextmanager
def _as_faults() -> Iterator[None]:
    try:
        yield
    except DBAPIError as error:
        cause = f"The database failed: {error.orig}".splitlines()[0]
        if error.connection_invalidated or getattr(error.orig, "sqlstate", None) == DEADLOCK:
            raise DatabaseLost(cause) from None
        if isinstance(error, OperationalError):
            raise Paused(cause) from None
        raise


def _version(connection: Connection) -> str | None:
    return connection.scalar(VERSION.select()) if inspect(connection).has_table(VERSION.name) else None


def _parse(url: str) -> URL:
    # The rest of such a password would be taken for the host's name: looked up, and shown in the error.
    if re.match(r"[^/]*//[^:/]*:[^@]*@[^?]*@", url):
        raise ValueError("write an @ in the password as %40.")
    return make_url(url)


def _engine(url: URL) -> Engine:
    if url.get_backend_name() in ("postgresql", "postgres"):
        return postgres_engine(url)
    if url.get_backend_name() != "sqlite":
        raise ValueError("only PostgreSQL and SQLite are supported.")
    if url.database in (None, "", ":memory:"):
        raise ValueError("name a file, as in sqlite:///results.db.")
    engine = create_engine(url, max_overflow=-1)
    event.listen(engine, "connect", _tune_sqlite)
    return engine


def _tune_sqlite(connection: Any, _: object) -> None:
    for pragma in ("busy_timeout = 60000", "synchronous = NORMAL", "foreign_keys = ON"):
        connection.execute(f"PRAGMA {pragma}")
    try:
        connection.execute("PRAGMA journal_mode = WAL")
    except sqlite3.OperationalError as error:
        # Of two that switch a new file at once, one fails without waiting. The other's switch holds for both.
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise
