"""One row for each chat. Its id is `<channel id>:<platform id>`, so a direct chat's id is its person's identity."""

from sqlalchemy import Boolean, Column, Double, Index, Integer, Table, Text, bindparam, func, select, update

from yizhan.core.events import Route
from yizhan.core.frozen import frozen
from yizhan.core.language import Language
from yizhan.core.readers import Audience, chat_audience
from yizhan.db.columns import JsonText, Labels, metadata, upsert
from yizhan.db.connection import Db
from yizhan.db.locks import under_lock

chats = Table(
    "chats",
    metadata,
    Column("id", Text, primary_key=True),
    Column("is_group", Boolean, nullable=False),
    Column("name", Text, nullable=False, server_default=""),
    Column("route", JsonText),
    Column("language", Text),
    Column("conversation", Integer, nullable=False, server_default="1"),
    Column("last_at", Double, nullable=False),
    Column("unconfirmed", Labels, nullable=False, server_default="[]"),
    Index(None, "last_at"),
)


@frozen
class Chat:
    id: str
    is_group: bool
    name: str = ""
    route: Route | None = None
    language: Language | None = None
    conversation: int = 1
    """The thread of exchanges that the model is shown now."""
    last_at: float = 0.0
    unconfirmed: frozenset[str] = frozenset()
    """Its groups under `people.chats` that the platform's member list last failed to bear out."""

    @property
    def channel(self) -> str:
        return self.id.partition(":")[0]

    @property
    def platform_id(self) -> str:
        return self.id.partition(":")[2]

    @property
    def audience(self) -> Audience:
        """That of whatever is said here."""
        return chat_audience(self.id, group=self.is_group)


_new = upsert(chats)
_touch = _new.on_conflict_do_update(
    index_elements=["id"],
    set_={
        "name": func.coalesce(func.nullif(_new.excluded.name, ""), chats.c.name),
        "route": func.coalesce(_new.excluded.route, chats.c.route),
        "last_at": _new.excluded.last_at,
    },
)
_TOUCH = under_lock(_touch, by="id")
_GET = select(chats).where(chats.c.id == bindparam("chat"))
_this = update(chats).where(chats.c.id == bindparam("chat"))
_SET_LANGUAGE = under_lock(_this.values(language=bindparam("language")), by="chat")
_SET_UNCONFIRMED = _this.values(unconfirmed=bindparam("groups"))
_SET_CONVERSATION = _this.values(conversation=bindparam("conversation"))


def touch(db: Db, chat: str, *, is_group: bool, at: float, name: str = "", route: Route | None = None) -> None:
    """Create the chat or note its latest message. An empty name or route keeps the one it had."""
    db.send(_TOUCH, id=chat, is_group=is_group, name=name, route=dict(route) if route else None, last_at=at)


def get(db: Db, chat: str) -> Chat:
    """One that never wrote to us is taken for a direct chat."""
    row = db.first(_GET, chat=chat)
    return Chat(*row) if row else Chat(chat, is_group=False)


def ids_beginning(db: Db, start: str) -> list[str]:
    return [row.id for row in db.all(select(chats.c.id).where(func.substr(chats.c.id, 1, len(start)) == start))]


def set_language(db: Db, chat: str, language: Language) -> None:
    db.send(_SET_LANGUAGE, chat=chat, language=language)


def set_conversation(db: Db, chat: str, conversation: int) -> None:
    db.run(_SET_CONVERSATION, chat=chat, conversation=conversation)


def set_unconfirmed(db: Db, chat: str, groups: frozenset[str]) -> None:
    db.run(_SET_UNCONFIRMED, chat=chat, groups=groups)
