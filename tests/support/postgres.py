import secrets
from contextlib import contextmanager

from sqlalchemy import NullPool, create_engine, make_url

SERVER = "PRIZEFIGHT_TEST_POSTGRES"


class Database:
    def __init__(self, server):
        server, self.name = make_url(server), f"prizefight_{secrets.token_hex(6)}"
        self.url = server.set(database=self.name).render_as_string(hide_password=False)
        self._admin = create_engine(server, isolation_level="AUTOCOMMIT", poolclass=NullPool)

    def __enter__(self):
        self._execute(f"CREATE DATABASE {self.name}")
        return self

    def __exit__(self, *_):
        self._execute(f"DROP DATABASE {self.name} WITH (FORCE)")

    def cut(self):
        self._execute(f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{self.name}'")

    @contextmanager
    def away(self):
        self._execute(f"ALTER DATABASE {self.name} ALLOW_CONNECTIONS false")
        self.cut()
        yield
        self._execute(f"ALTER DATABASE {self.name} ALLOW_CONNECTIONS true")

    def _execute(self, statement):
        with self._admin.connect() as connection:
            connection.exec_driver_sql(statement)
