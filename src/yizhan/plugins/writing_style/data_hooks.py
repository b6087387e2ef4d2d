"""A person's messages that are kept as examples, for their export."""

from sqlalchemy import select

from yizhan.core.json import Json
from yizhan.pipeline.tables.messages import messages
from yizhan.plugin import Context, Db
from yizhan.plugins.writing_style.tables import examples


def export(_: Context, db: Db, identities: frozenset[str]) -> Json:
    theirs = select(messages.c.chat, messages.c.at, messages.c.text).where(messages.c.sender.in_(identities))
    return {
        "style_examples": [row._asdict() for row in db.all(theirs.join(examples, examples.c.question == messages.c.id))]
    }
