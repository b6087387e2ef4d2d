"""What the safer defaults store, and what keeps an older home as it was."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _keep_default_zone()


def _keep_default_zone() -> None:
    """The default used to be Shanghai on every machine. This is in the database so that a restore brings it along."""
    op.execute(sa.text("INSERT INTO notes (owner, name, value) VALUES ('defaults', 'timezone', 'Asia/Shanghai')"))
