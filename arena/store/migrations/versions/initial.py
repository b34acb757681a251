"""This revision is only a starting point for migrations. A new database is made from `tables.py`."""

revision = "1"
down_revision = None


def upgrade() -> None:
    pass
