"""Gives runs names, lets several jobs share an attempt, keeps each step's files, and adds leagues."""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"

OPEN = sa.text("stop IS NULL")
NOW = "(SELECT COALESCE(MAX(started_at), CURRENT_TIMESTAMP) FROM attempt)"
SHOWN = """
SELECT id, rounds, confidence FROM "match" WHERE "current"
UNION ALL SELECT id, NULL, NULL FROM job WHERE "current"
UNION ALL SELECT id, NULL, NULL FROM inquiry WHERE "current" AND kind = 'review'"""


def upgrade() -> None:
    op.add_column("entrant", sa.Column("aliases", sa.Text))
    op.add_column("entrant", sa.Column("agent_version", sa.String))
    op.add_column("task", sa.Column("repository", sa.String))
    op.add_column("event", sa.Column("changes", sa.LargeBinary))
    op.add_column("task", sa.Column("given", sa.Text))
    op.add_column("suite", sa.Column("tasks", sa.Integer))
    op.add_column("job", sa.Column("work_id", sa.String, nullable=False, server_default=""))
    op.add_column("job", sa.Column("given_id", sa.String))
    op.add_column("job", sa.Column("grading", sa.Integer, nullable=False, server_default="1"))
    op.add_column("job", sa.Column("skipped", sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("match", sa.Column("turn", sa.Integer))
    op.add_column("match", sa.Column("cross_play", sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("match", sa.Column("rating", sa.Float))
    op.add_column("objective", sa.Column("scale", sa.Text))
    op.add_column("round", sa.Column("scores", sa.Text))
    op.add_column("side", sa.Column("source_id", sa.String))
    op.execute("UPDATE job SET work_id = id")
    op.create_index("jobs_of_a_work", "job", ["work_id"])
    op.create_index("interrupted_attempts", "attempt", ["work_id"], sqlite_where=OPEN, postgresql_where=OPEN)
    sizes = "files_changed", "files_added", "files_deleted", "lines_added", "lines_removed"
    op.create_table(
        "edit",
        sa.Column("work_id", sa.String, primary_key=True),
        *(sa.Column(name, sa.Integer, nullable=False) for name in sizes),
        sa.Column("tested", sa.Boolean),
    )
    op.create_table(
        "named_run",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.String, nullable=False, unique=True),
        sa.Column("plan_id", sa.String, nullable=False),
        sa.Column("fresh", sa.String),
        sa.Column("version", sa.String, nullable=False),
        sa.Column("started_at", sa.DateTime(timezone=True), nullable=False),
    )
    op.create_table(
        "member",
        sa.Column("run_id", sa.Integer, sa.ForeignKey("named_run.id"), primary_key=True),
        sa.Column("unit_id", sa.String, primary_key=True),
        sa.Column("rounds", sa.Integer),
        sa.Column("confidence", sa.Float),
        sa.Column("skipped", sa.Boolean),
    )
    columns = "name, plan_id, fresh, version, started_at"
    values = f"'before-upgrade', 'upgraded', NULL, '0.1.0', {NOW}"
    op.execute(f"INSERT INTO named_run ({columns}) SELECT {values} WHERE EXISTS ({SHOWN})")
    op.execute(f"INSERT INTO member SELECT named_run.id, shown.*, FALSE FROM named_run, ({SHOWN}) AS shown")
