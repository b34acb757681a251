"""The first schema. A new database is made from `tables.py`, so this revision is only a starting point."""

revision = "1"
down_revision = None


def upgrade() -> None:
    pass
