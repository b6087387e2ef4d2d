"""What the safer defaults store, and what keeps an older home as it was."""

import json
from pathlib import Path

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _keep_default_zone()
    _record_released_tables()
    op.add_column("identities", sa.Column("browser_zone", sa.Text))
    op.add_column("identities", sa.Column("language", sa.Text))
    _add_company_sign_in()
    _recount_activity()
    _add_verdict_codes()
    _add_changes()
    _add_job_priorities()
    op.drop_table("processes")
    op.drop_table("leases")
    op.add_column("tool_calls", sa.Column("approval", sa.BigInteger().with_variant(sa.Integer, "sqlite")))
    op.add_column("approvals", sa.Column("translations", sa.Text))
    op.add_column("entries", sa.Column("link", sa.Text, nullable=False, server_default=""))
    op.add_column("chats", sa.Column("unconfirmed", sa.Text, nullable=False, server_default="[]"))


def _add_job_priorities() -> None:
    for name in ("background", "behind"):
        op.add_column("jobs", sa.Column(name, sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("jobs", sa.Column("planned", sa.Double, nullable=False, server_default="0"))
    op.execute(sa.text("UPDATE jobs SET planned = created, background = (lane IS NULL)"))
    op.drop_index("ix_jobs_queue_state_due", "jobs")
    op.drop_index("ix_jobs_lane_id", "jobs")
    op.create_index("ix_jobs_ready", "jobs", ["queue", "state", "behind", "background", "due"])
    op.create_index("ix_jobs_lane_state_id", "jobs", ["lane", "state", "id"])


def _add_company_sign_in() -> None:
    op.add_column("identities", sa.Column("granted", sa.Text))
    op.add_column("identities", sa.Column("departed", sa.Boolean, nullable=False, server_default=sa.false()))
    op.execute(sa.text("CREATE INDEX ix_identities_departed ON identities (identity) WHERE departed"))
    member = sa.ForeignKey("identities.identity", ondelete="CASCADE")
    op.create_table(
        "granted_members",
        sa.Column("group_name", sa.Text, primary_key=True),
        sa.Column("identity", sa.Text, member, primary_key=True, index=True),
    )
    for name, kind in (("email", sa.Text), ("totp", sa.Text), ("totp_step", sa.BigInteger)):
        op.add_column("accounts", sa.Column(name, kind))
    op.create_table(
        "sign_in_attempts",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("account", sa.Text, nullable=False, index=True),
        sa.Column("address", sa.Text, nullable=False, index=True),
        sa.Column("at", sa.Double, nullable=False, index=True),
        sqlite_autoincrement=True,
    )


def _keep_default_zone() -> None:
    """The default used to be Shanghai on every machine. This is in the database so that a restore brings it along."""
    op.execute(sa.text("INSERT INTO notes (owner, name, value) VALUES ('defaults', 'timezone', 'Asia/Shanghai')"))


def _record_released_tables() -> None:
    """Their plugins may be gone before this runs, so what is known of them is frozen here."""
    record = op.create_table(
        "plugin_tables",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("plugin", sa.Text, nullable=False),
        sa.Column("version", sa.Integer, nullable=False),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("columns", "policy", "ddl")),
    )
    released = json.loads(Path(__file__).with_name("0002_released_tables.json").read_text(encoding="utf-8"))
    rows = [each | {part: json.dumps(each[part]) for part in ("columns", "policy", "ddl")} for each in released]
    op.bulk_insert(record, [row | {"version": 0} for row in rows])


def _add_changes() -> None:
    op.create_table(
        "changes",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("identity", "chat", "turn")),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("edits", sa.Text, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_changes_identity", "changes", ["identity"])


def _add_verdict_codes() -> None:
    """The old traces that are looked up by code are given theirs."""
    op.add_column("traces", sa.Column("code", sa.Text, nullable=False, server_default=""))
    codes = {
        "it was sent before Yizhan first ran": "backlog",
        "the account's owner wrote it": "own_message",
        "it was stopped with /stop": "stopped",
        "it was a pleasantry": "small_talk",
        "the sender is blocked": "sender_blocked",
        "this chat is blocked": "chat_blocked",
        "the message has a blocked word": "word_blocked",
        "a keyword rule matched": "keyword_rule",
    }
    traces = sa.table("traces", sa.column("reason"), sa.column("code"))
    op.execute(traces.update().where(traces.c.reason.in_(codes)).values(code=sa.case(codes, value=traces.c.reason)))
    op.drop_index("ix_traces_ignored", "traces")
    op.execute(sa.text("CREATE INDEX ix_traces_ignored ON traces (code, at) WHERE verdict = 'ignored'"))


def _recount_activity() -> None:
    """Commands and unreadable messages were counted as answers, and a call with no price as free."""
    op.add_column("traces", sa.Column("counts_as", sa.Text))
    for table in ("traces", "spending"):
        op.add_column(table, sa.Column("unpriced_calls", sa.Integer, nullable=False, server_default="0"))
    for name in ("unpriced_calls", "failed", "other"):
        op.add_column("activity_hours", sa.Column(name, sa.BigInteger, nullable=False, server_default="0"))
    db = op.get_bind()
    mark = float(db.scalar(sa.text("SELECT value FROM notes WHERE owner = 'activity' AND name = 'summed until'")) or 0)
    summed = f"at >= activity_hours.start AND at < activity_hours.start + 3600 AND at < {mark!r}"
    moved = f"FROM traces WHERE {summed} AND counts_as IS NOT NULL"
    for statement in (
        "UPDATE spending SET unpriced_calls = 1 WHERE cost = 0",
        "UPDATE traces SET unpriced_calls = model_calls WHERE cost = 0 AND model_calls > 0",
        """UPDATE traces SET counts_as = 'other' WHERE verdict = 'answered' AND (
            reason LIKE '%command%' OR reason LIKE '/%' OR reason LIKE 'an owner %' OR reason LIKE '% name or time zone'
            OR reason IN ('it was a pleasantry', 'a first meeting') OR reason LIKE 'a handoff was %')""",
        """UPDATE traces SET counts_as = 'failed'
            WHERE reason IN ('it was stopped with /stop', 'what was sent could not be read')""",
        f"""UPDATE activity_hours SET
            unpriced_calls = CASE WHEN cost = 0 THEN model_calls
                ELSE (SELECT count(*) FROM spending WHERE {summed} AND spending.cost = 0) END,
            failed = (SELECT count(*) {moved} AND counts_as = 'failed'),
            other = (SELECT count(*) {moved} AND counts_as = 'other'),
            answered = answered - (SELECT count(*) {moved} AND verdict = 'answered'),
            ignored = ignored - (SELECT count(*) {moved} AND verdict = 'ignored'),
            seconds = seconds - (SELECT coalesce(sum(traces.seconds), 0) {moved} AND verdict = 'answered')""",
    ):
        op.execute(sa.text(statement))
