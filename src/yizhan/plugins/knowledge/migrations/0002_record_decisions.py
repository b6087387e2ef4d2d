"""What was decided on single members of a zip, and which gaps were answered or dismissed."""

import sqlalchemy as sa
from alembic.operations import Operations


def upgrade(op: Operations) -> None:
    op.add_column("document_places", sa.Column("member", sa.Text, nullable=False, server_default=""))
    op.add_column("gaps", sa.Column("settled", sa.Boolean, nullable=False, server_default=sa.false()))
