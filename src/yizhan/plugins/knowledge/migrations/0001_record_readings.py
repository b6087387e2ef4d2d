"""What was left out of each document, and which readers read it. Those that are already in count as outdated."""

import sqlalchemy as sa
from alembic.operations import Operations


def upgrade(op: Operations) -> None:
    op.add_column("documents", sa.Column("left_out", sa.Text, nullable=False, server_default="[]"))
    op.add_column("documents", sa.Column("reader_version", sa.Integer, nullable=False, server_default="0"))
