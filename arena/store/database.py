"""Opens the database, and provides the few ways in which it is read and written."""

import os
import re
import sqlite3
import time
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar

from sqlalchemy import Connection, Engine, Executable, Insert, Row, Select, event
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.engine import URL, make_url
from sqlalchemy.exc import ArgumentError, DatabaseError, DBAPIError, OperationalError
from sqlmodel import Column, MetaData, Session, SQLModel, String, Table, bindparam, create_engine, inspect

from arena.errors import DatabaseLost, Paused, UserError
from arena.log import log
from arena.store.tables import Json

if TYPE_CHECKING:
    import polars as pl

P = ParamSpec("P")
T = TypeVar("T")
HEAD = "2"  # the newest migration; knowing it saves importing alembic for a new or current database
VERSION = Table("alembic_version", MetaData(), Column("version_num", String(32), primary_key=True))
LOCK_SCHEMA = {"sqlite": "BEGIN IMMEDIATE", "postgresql": "SELECT pg_advisory_xact_lock(1, 1)"}
DEADLOCK = "40P01"
TRIES = 3  # how many times work is tried if its transaction or its sandbox fails
# With these, PostgreSQL and its client each notice within about a minute that the other is gone, and release
# its locks. Keepalives are sent only while no answer is awaited, so each needs the timeout too.
KEEPALIVES = {"keepalives_idle": 15, "keepalives_interval": 5, "keepalives_count": 3}
TIMEOUT = {"tcp_user_timeout": 60_000}
CLIENT_SETTINGS = {**KEEPALIVES, **TIMEOUT, "connect_timeout": 10}
SERVER_SETTINGS = {f"tcp_{name}": value for name, value in KEEPALIVES.items()} | TIMEOUT


def data_folder() -> Path:
    return Path(os.environ.get("PRIZEFIGHT_DATA") or ".prizefight")


class Store:
    run: str | None = None  # the earlier run that it shows, if any

    def __init__(self, folder: Path, url: str | None = None) -> None:
        self.folder = folder
        try:
            folder.mkdir(parents=True, exist_ok=True)
            default = URL.create("sqlite", database=str(folder / "results.db"))
            self.engine = _engine(_parse(url) if url else default)
            weakref.finalize(self, self.engine.dispose)  # closing merges SQLite's log into its file
            self._migrate()
        except (OSError, ValueError, ArgumentError, DatabaseError) as error:
            place = "PRIZEFIGHT_DATABASE" if url else folder
            cause = getattr(error, "orig", error)
            raise UserError(f"{place}: the results can't be opened: {cause}") from None

    @property
    def shared(self) -> bool:
        """Says whether other machines can reach the database."""
        return self.engine.dialect.name == "postgresql"

    @classmethod
    def open(cls) -> "Store":
        """Opens the store that the environment names, and creates it if it does not exist."""
        return cls(data_folder(), os.environ.get("PRIZEFIGHT_DATABASE"))

    @staticmethod
    def exists() -> bool:
        return bool(os.environ.get("PRIZEFIGHT_DATABASE")) or (data_folder() / "results.db").exists()

    @classmethod
    def find(cls) -> "Store":
        """Opens the store for reading. Unlike `open`, it never creates an empty one."""
        if not cls.exists():
            raise UserError(f"{data_folder()}: no results yet. Type `prizefight demo`, or `prizefight run`.")
        return cls.open() if os.environ.get("PRIZEFIGHT_DATABASE") else cls.in_folder(data_folder())

    @classmethod
    def find_any(cls) -> "Store | None":
        return cls.find() if cls.exists() else None

    @classmethod
    def in_folder(cls, folder: Path, copy: bool = False) -> "Store":
        """Opens a folder's results for reading. Even that writes, so a read-only folder is copied first."""
        file = folder / "results.db"
        if not os.path.exists(file):
            raise UserError(f"{folder}: there is no results.db in it. Name a folder such as .prizefight.")
        writable = os.access(folder, os.W_OK) and os.access(file, os.W_OK)
        if writable and not copy:
            return cls(folder)
        scratch = TemporaryDirectory(prefix="prizefight-")
        # SQLite can't make its log in a read-only folder. If there is none, the file holds everything.
        mode = "mode=ro" if Path(f"{file}-wal").exists() else "mode=rw" if writable else "immutable=1"
        try:
            with (
                closing(sqlite3.connect(f"{file.resolve().as_uri()}?{mode}", uri=True)) as source,
                closing(sqlite3.connect(Path(scratch.name, file.name))) as target,
            ):
                source.backup(target)
        except sqlite3.Error as error:
            scratch.cleanup()
            raise UserError(f"{folder}: the results can't be opened: {error}") from None
        store = cls(Path(scratch.name))
        weakref.finalize(store, scratch.cleanup)
        return store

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
        """Yields a session that is one transaction."""
        with _translate_errors(), Session(self.engine, expire_on_commit=False) as session, session.begin():
            yield session

    def call(self, function: Callable[Concatenate[Session, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Calls a function that takes a session, such as `load_transcript`, in a transaction of its own."""
        with self.session() as session:
            return function(session, *args, **kwargs)

    def get(self, table: type[T], key: object) -> T:
        return self.call(lambda session: session.get_one(table, key))

    def rows(self, query: Any) -> list[Any]:
        """Returns a query's rows, or its values if it has one column."""
        return self.call(lambda session: list(session.exec(query)))

    def write(self, statement: Executable, **values: object) -> Any:
        """Runs one statement as a transaction. It is faster than a session, so each agent step uses it."""
        with _translate_errors(), self.engine.begin() as connection:
            result = connection.execute(statement, values)
            return result.scalar_one() if result.returns_rows else None

    def frame(self, query: Select[*tuple[Any, ...]]) -> "pl.DataFrame":
        """Returns a query's rows as a frame. The columns have their types even if there are no rows."""
        import polars as pl

        kinds = {int: pl.Int64, float: pl.Float64, str: pl.String, bool: pl.Boolean}
        with self.session() as session:
            rows = [tuple(row) for row in session.connection().execute(query)]
        types = {name: column.type for name, column in query.selected_columns.items()}
        schema = {
            name: None if isinstance(sql, Json) else kinds.get(getattr(sql, "impl", sql).python_type)
            for name, sql in types.items()
        }
        return pl.DataFrame(rows, schema=schema, orient="row", infer_schema_length=None)


def insert_new(session: Session, rows: Iterable[SQLModel]) -> bool:
    """Inserts rows of one table, skipping those that already exist. Says whether any row was new."""
    if not (rows := list(rows)):
        return False
    table = type(rows[0])
    return insert_values(
        session, table, [{name: getattr(row, name) for name in table.model_fields} for row in rows]
    )


def insert_values(session: Session, table: type[SQLModel], values: list[dict[str, Any]]) -> bool:
    """Does the same with each row's columns. That is several times faster than making the rows."""
    session.flush()  # the rows may refer to others that were added to the session
    connection = session.connection()
    return (
        bool(values) and connection.execute(_insertion(connection.dialect.name, table), values).rowcount > 0
    )


@cache
def _insertion(dialect: str, table: type[SQLModel]) -> Insert:
    insert = postgresql.insert if dialect == "postgresql" else sqlite.insert
    return insert(table).on_conflict_do_nothing().execution_options(preserve_rowcount=True)


def look_up(session: Session, table: type[SQLModel], key: str) -> Row[Any] | None:
    """Returns a read-only row by its key. It is five times as fast as `session.get`."""
    session.flush()
    return session.connection().execute(_lookup(table), {"key": key}).first()


@cache
def _lookup(table: type[SQLModel]) -> Select[*tuple[Any, ...]]:
    columns = SQLModel.metadata.tables[str(table.__tablename__)]
    [key] = columns.primary_key
    return columns.select().where(key == bindparam("key"))


def retry_write(write: Callable[[], object]) -> None:
    """Repeats a write that was cut off. The write must be safe to repeat, as it may have been stored."""
    for _ in range(TRIES - 1):
        try:
            write()
            return
        except DatabaseLost as error:
            log(f"A write was cut off, and is tried again: {error}")
    write()


@contextmanager
def _translate_errors() -> Iterator[None]:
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
    # The rest of such a password would be read as the host's name, looked up, and shown in the error.
    if re.match(r"[^/]*//[^:/]*:[^@]*@[^?]*@", url):
        raise ValueError("write an @ in the password as %40.")
    return make_url(url)


def _engine(url: URL) -> Engine:
    if url.get_backend_name() in ("postgresql", "postgres"):
        return _postgres_engine(url)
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
        # If two processes switch a new file together, one fails without waiting. One switch is enough.
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise


def _postgres_engine(url: URL) -> Engine:
    query = {name: str(value) for name, value in CLIENT_SETTINGS.items()} | {**url.query}
    url = url.set(drivername="postgresql+psycopg", query=query)
    try:
        engine = create_engine(url, max_overflow=-1, pool_pre_ping=True)
    except ImportError:
        hint = "install Prizefight as '.[cluster]' in its clone"
        raise UserError(f"PRIZEFIGHT_DATABASE: for PostgreSQL, {hint}.") from None
    event.listen(engine, "connect", _keep_alive)
    return engine


def wait_out_outages(engine: Engine, seconds: float) -> None:
    """Makes transactions wait up to `seconds` for a server that is down. All threads share one wait."""
    down_since: float | None = None

    def connect(dialect: Any, _: object, arguments: Any, options: Any) -> Any:
        nonlocal down_since
        while True:
            try:
                connection, down_since = dialect.connect(*arguments, **options), None
                return connection
            except dialect.loaded_dbapi.OperationalError:
                if down_since is None:
                    log(f"The database does not answer, and is tried again for up to {seconds:g} s.")
                down_since = since = down_since or time.monotonic()
                if time.monotonic() - since >= seconds:
                    raise
                time.sleep(0.5)

    event.listen(engine, "do_connect", connect)


def _keep_alive(connection: Any, _: object) -> None:
    connection.execute("; ".join(f"SET {name} = {value}" for name, value in SERVER_SETTINGS.items()))
    connection.commit()
