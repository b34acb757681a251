"""Opening the database, and the few ways in which it is read and written."""

import errno
import fcntl
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import Select, create_engine, event, inspect, make_url
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.engine import URL
from sqlalchemy.exc import ArgumentError, DatabaseError, OperationalError
from sqlmodel import Session, SQLModel

from arena.errors import Paused, UserError

if TYPE_CHECKING:
    import polars as pl

HEAD = "1"  # the newest migration, known here so that opening a current database needs no alembic


def data_folder() -> Path:
    return Path(os.environ.get("PRIZEFIGHT_DATA") or ".prizefight")


class Store:
    def __init__(self, folder: Path, url: str | None = None) -> None:
        self.folder = folder
        try:
            folder.mkdir(parents=True, exist_ok=True)
            default = URL.create("sqlite", database=str(folder / "results.db"))
            self.engine = create_engine(make_url(url) if url else default, max_overflow=-1)
            if self.engine.dialect.name == "sqlite":
                event.listen(self.engine, "connect", _tune_sqlite)
            self._migrate()
        except (OSError, ArgumentError, ImportError, DatabaseError) as error:
            place = "PRIZEFIGHT_DATABASE" if url else folder
            raise UserError(
                f"{place}: the results can't be opened: {getattr(error, 'orig', error)}"
            ) from None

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
            versioned = inspect(connection).has_table("alembic_version")
            if versioned and connection.exec_driver_sql("SELECT * FROM alembic_version").scalar() == HEAD:
                return
            from arena.store.migrations import upgrade

            upgrade(connection)

    @contextmanager
    def session(self) -> Iterator[Session]:
        """One transaction."""
        try:
            with Session(self.engine, expire_on_commit=False) as session, session.begin():
                yield session
        except OperationalError as error:
            raise Paused(f"The database failed: {error.orig}") from None

    def frame(self, query: Select[*tuple[Any, ...]]) -> "pl.DataFrame":
        """A query's rows, with the columns' types even when there are none."""
        import polars as pl

        kinds = {int: pl.Int64, float: pl.Float64, str: pl.String, bool: pl.Boolean}
        with self.session() as session:
            rows = [tuple(row) for row in session.connection().execute(query)]
        schema = {
            name: kinds.get(getattr(column.type, "impl", column.type).python_type)
            for name, column in query.selected_columns.items()
        }
        return pl.DataFrame(rows, schema=schema, orient="row", infer_schema_length=None)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Keeps a second run off the same results. The lock ends with the process, however that ends."""
        with (self.folder / "run.lock").open("w") as lock, (self.folder / "run.alive").open("w") as sign:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise UserError(
                    f"{self.folder}: another run is using it. Wait, or set PRIZEFIGHT_DATA to another folder."
                ) from None
            fcntl.lockf(sign, fcntl.LOCK_EX)  # unlike a flock, this kind can be tested without taking it
            yield

    def in_use(self) -> bool:
        """Whether another process is running on these results. It takes no lock."""
        try:
            with (self.folder / "run.alive").open() as sign:
                os.lockf(sign.fileno(), os.F_TEST, 0)
        except OSError as error:
            return error.errno in (errno.EACCES, errno.EAGAIN)
        return False


def insert_new(session: Session, rows: Iterable[SQLModel]) -> None:
    """Inserts rows of one table, passing over those that are there already."""
    if rows := list(rows):
        insert = postgresql.insert if session.get_bind().dialect.name == "postgresql" else sqlite.insert
        values = [{name: getattr(row, name) for name in type(row).model_fields} for row in rows]
        session.connection().execute(insert(type(rows[0])).on_conflict_do_nothing(), values)


def _tune_sqlite(connection: Any, _: object) -> None:
    for pragma in ("busy_timeout = 60000", "journal_mode = WAL", "synchronous = NORMAL", "foreign_keys = ON"):
        connection.execute(f"PRAGMA {pragma}")
