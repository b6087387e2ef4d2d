"""What the safer defaults store, and what keeps an older home as it was."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _keep_default_zone()
    _add_copy_detection()
    _add_evaluations()
    op.add_column("chats", sa.Column("unconfirmed", sa.Text, nullable=False, server_default="[]"))


def _keep_default_zone() -> None:
    """The default used to be Shanghai on every machine. This is in the database so that a restore brings it along."""
    op.execute(sa.text("INSERT INTO notes (owner, name, value) VALUES ('defaults', 'timezone', 'Asia/Shanghai')"))


def _add_copy_detection() -> None:
    op.create_table(
        "document_shingles",
        sa.Column("source", sa.Text, primary_key=True),
        sa.Column("current", sa.Boolean, primary_key=True),
        sa.Column("title", sa.Text, primary_key=True),
        sa.Column("audience", sa.Text, nullable=False),
        sa.Column("hashes", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "document_quarantines",
        sa.Column("source", sa.Text, primary_key=True),
        sa.Column("audience", sa.Text, nullable=False),
        sa.Column("original", sa.Text, nullable=False),
    )


def _add_evaluations() -> None:
    number = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    op.create_table(
        "evaluation_questions",
        sa.Column("id", number, primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("question", "expected", "source", "asker")),
        sa.Column("result", sa.Text),
        sa.Column("previous", sa.Text),
        sa.Column("cited", sa.Text, nullable=False, server_default=""),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "evaluation_runs",
        sa.Column("id", number, primary_key=True),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("counts", sa.Text, nullable=False),
        sqlite_autoincrement=True,
    )
