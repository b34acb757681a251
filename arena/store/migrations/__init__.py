"""Alembic migrations. They run, in one transaction, whenever an older database is opened."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import Connection

from arena.errors import UserError


def configure(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    return config


def upgrade(connection: Connection) -> None:
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN IMMEDIATE")  # the driver starts none for schema changes
    else:
        connection.exec_driver_sql("SELECT pg_advisory_xact_lock(1, 1)")  # others may be opening it too
    try:
        command.upgrade(configure(connection), "head")
    except CommandError:
        raise UserError("These results were written by a newer Prizefight. Upgrade to open them.") from None
    connection.commit()
