"""Connecting to PostgreSQL, and outlasting its restarts."""

import time
from typing import Any

from sqlalchemy import Engine, create_engine, event
from sqlalchemy.engine import URL

from arena.errors import UserError
from arena.log import log

# Both ends notice within about a minute that the other's machine is gone, and so let go of its locks.
# Keepalives are sent only while nothing awaits an answer, so each end needs the time-out too.
KEEPALIVES = {"keepalives_idle": 15, "keepalives_interval": 5, "keepalives_count": 3}
TIMEOUT = {"tcp_user_timeout": 60_000}
DEFAULTS = {**KEEPALIVES, **TIMEOUT, "connect_timeout": 10}
SERVER_SETTINGS = {f"tcp_{name}": value for name, value in KEEPALIVES.items()} | TIMEOUT


def postgres_engine(url: URL) -> Engine:
    url = url.set(
        drivername="postgresql+psycopg", query={k: str(v) for k, v in DEFAULTS.items()} | {**url.query}
    )
    try:
        engine = create_engine(url, max_overflow=-1, pool_pre_ping=True)
    except ImportError:
        raise UserError(
            "PRIZEFIGHT_DATABASE: for PostgreSQL, install Prizefight as '.[cluster]' in its clone."
        ) from None
    event.listen(engine, "connect", _keep_alive)
    return engine


def wait_out_outages(engine: Engine, seconds: float) -> None:
    """From now on a transaction waits for a server that is away. Its threads share one such wait."""
    away_since: float | None = None

    def connect(dialect: Any, _: object, arguments: Any, options: Any) -> Any:
        nonlocal away_since
        while True:
            try:
                connection, away_since = dialect.connect(*arguments, **options), None
                return connection
            except dialect.loaded_dbapi.OperationalError:
                if away_since is None:
                    log(f"The database does not answer, and is tried again for up to {seconds:g} s.")
                away_since = since = away_since or time.monotonic()
                if time.monotonic() - since >= seconds:
                    raise
                time.sleep(0.5)

    event.listen(engine, "do_connect", connect)


def _keep_alive(connection: Any, _: object) -> None:
    connection.execute("; ".join(f"SET {name} = {value}" for name, value in SERVER_SETTINGS.items()))
    connection.commit()
