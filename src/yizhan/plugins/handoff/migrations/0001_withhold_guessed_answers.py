"""Staff's answers used to be saved for everyone unless they looked personal. Those shared on purpose stay so."""

import json
import re
import secrets

import sqlalchemy as sa
from alembic.operations import Operations


def upgrade(op: Operations) -> None:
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
