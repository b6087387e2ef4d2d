"""The people who have a direct chat with us, a page at a time."""

from sqlalchemy import or_, select

from yizhan.db.connection import Db
from yizhan.identity.tables.chats import Chat, chats
from yizhan.identity.tables.people import identities


def latest(db: Db, *, before: tuple[float, str] | None, most: int, named: str = "") -> list[Chat]:
    """The last to write first. `before` is a chat's time and id, and `named` any part of a name or an identity."""
    query = select(chats).where(~chats.c.is_group).order_by(chats.c.last_at.desc(), chats.c.id.desc()).limit(most)
    if before:
        query = query.where(chats.c.last_at <= before[0], (chats.c.last_at < before[0]) | (chats.c.id < before[1]))
    if named:
        names = (chats.c.id, chats.c.name, identities.c.name)
        query = query.outerjoin(identities, identities.c.identity == chats.c.id)
        query = query.where(or_(*(name.icontains(named, autoescape=True) for name in names)))
    return [Chat(*row) for row in db.all(query)]
