"""What the safer defaults store, and what keeps an older home as it was."""

import json
import re
import secrets

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _keep_default_zone()
    _withhold_guessed_answers()
    _keep_default_currencies()
    op.add_column("identities", sa.Column("browser_zone", sa.Text))
    _recount_activity()
    _add_verdict_codes()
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


def _keep_default_currencies() -> None:
    """Only these places had a currency of their own, and everywhere else had USD."""
    places = {
        "CNY": "Shanghai Urumqi Chongqing Harbin PRC",
        "HKD": "Hong_Kong",
        "MOP": "Macau",
        "TWD": "Taipei",
        "JPY": "Tokyo",
        "KRW": "Seoul",
        "SGD": "Singapore",
        "THB": "Bangkok",
        "MYR": "Kuala_Lumpur",
        "INR": "Kolkata",
        "GBP": "London",
        "CHF": "Zurich",
        "EUR": "Paris Berlin Madrid Rome Amsterdam Brussels Vienna Dublin Lisbon Helsinki Athens",
        "AUD": "Australia",
        "NZD": "Auckland",
        "CAD": "Toronto Vancouver Edmonton Winnipeg Halifax",
    }
    by_place = json.dumps({place: code for code, names in places.items() for place in names.split()})
    add = sa.text("INSERT INTO notes (owner, name, value) VALUES ('defaults', 'currencies', :value)")
    op.execute(add.bindparams(value=by_place))


def _add_verdict_codes() -> None:
    """Old traces keep their English reason. Those that are looked up by code are given theirs."""
    for name in ("code", "reason_zh"):
        op.add_column("traces", sa.Column(name, sa.Text, nullable=False, server_default=""))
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


def _withhold_guessed_answers() -> None:
    """Staff's answers used to be saved for everyone unless they looked personal. Those shared on purpose stay so."""
    op.add_column("lessons", sa.Column("withheld", sa.Boolean, nullable=False, server_default=sa.false()))
    db = op.get_bind()
    receipts = sa.text(
        "SELECT m.text FROM messages m JOIN traces t ON t.id = m.trace "
        "WHERE m.role = 'assistant' AND t.reason = :reason"
    )
    said = db.scalars(receipts, {"reason": "a saved answer's readers were changed"})
    chosen = {int(found[0]) for text in said if (found := re.search(r"\d+", text))}
    public = sa.text(
        "SELECT l.handoff, a.number FROM lessons l LEFT JOIN approvals a ON a.id = l.handoff WHERE l.audience = :all"
    )
    withhold = sa.text("UPDATE lessons SET withheld = true, audience = '[]' WHERE handoff = :handoff")
    for handoff, number in db.execute(public, {"all": '["everyone"]'}).all():
        if number not in chosen:
            db.execute(withhold, {"handoff": handoff})
            _remove_saved_answer_from_search(db, handoff)
    # An answer that is up for review would get its guessed audience back when staff keep it.
    reviews = "SELECT id, asker, arguments FROM approvals WHERE kind = 'handoff' AND state IN ('pending', 'approved')"
    for approval, asker, stored in db.execute(sa.text(reviews)).all():
        if (arguments := json.loads(stored)).get("earlier_audience") == ["everyone"]:
            narrowed = json.dumps(arguments | {"earlier_audience": [f"person:{asker}"] if asker else []})
            db.execute(sa.text("UPDATE approvals SET arguments = :a WHERE id = :id"), {"a": narrowed, "id": approval})


def _remove_saved_answer_from_search(db: sa.Connection, handoff: int) -> None:
    """The indexes follow the log of changes, so the removal is written there."""
    remove = sa.text("DELETE FROM entries WHERE collection = 'answers' AND parent = :parent RETURNING id")
    advance = sa.text(
        "UPDATE entry_collections SET position = position + 1, size = size - 1 "
        "WHERE name = 'answers' RETURNING position"
    )
    log = sa.text(
        "INSERT INTO entry_changes (collection, position, entry, added, stamp) "
        "VALUES ('answers', :position, :entry, false, :stamp)"
    )
    for entry in db.scalars(remove, {"parent": f"handoff:{handoff}"}).all():
        db.execute(log, {"position": db.scalars(advance).one(), "entry": entry, "stamp": secrets.randbits(31)})
