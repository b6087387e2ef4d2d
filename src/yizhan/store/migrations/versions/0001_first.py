"""The first schema. No database is older, and a new one is made straight from the tables, so there is nothing to do."""

revision = "0001"
down_revision = None


def upgrade() -> None:
    pass
