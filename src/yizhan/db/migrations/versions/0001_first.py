"""The first schema, in SQLite's dialect.

A new database is made straight from the tables. This makes the file that an old PostgreSQL space is backed up into.
"""

from pathlib import Path

from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    for statement in Path(__file__).with_suffix(".sql").read_text(encoding="utf-8").splitlines():
        op.execute(statement)
