"""The state that is kept on a person in each group, for their export."""

from sqlalchemy import select

from yizhan.core.json import Json
from yizhan.plugin import Context, Db
from yizhan.plugins.groups.tables import streams


def export(_: Context, db: Db, identities: frozenset[str]) -> Json:
    rows = db.all(select(streams).where(streams.c.sender.in_(identities)))
    return {"manners": [{"chat": row.chat, **row.state} for row in rows]}
