"""What the console shows of a chat. By itself only to owners; plugins let staff in, and add takeover and search."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from yizhan.config.settings import Settings
from yizhan.core.errors import Problem
from yizhan.core.frozen import frozen
from yizhan.core.language import Phrase
from yizhan.core.readers import OPERATOR, Person, Readers
from yizhan.core.sources import Entry
from yizhan.db.connection import Db
from yizhan.identity.tables import chats
from yizhan.identity.tables.chats import Chat
from yizhan.pipeline.tables import messages
from yizhan.pipeline.tables.messages import END, Message

WRITTEN_BY = "staff"
"""The detail that names the member of staff who wrote a reply."""
NO_TAKEOVER = Phrase("Stepping into a chat needs the handoff plugin, which is not running.")


@dataclass(frozen=True)
class ChatView:
    """One person's view of one chat, within one transaction."""

    db: Db
    person: Person
    chat: Chat
    now: float

    @classmethod
    def of(cls, db: Db, person: Person, chat_id: str, now: float) -> "ChatView | None":
        """None if the chat is not theirs to see."""
        return cls(db, person, chats.get(db, chat_id), now) if person.owner else None

    @property
    def readers(self) -> Readers:
        return OPERATOR if self.person.owner else self.person.readers

    @property
    def taken_over(self) -> bool:
        return False

    @property
    def taken_until(self) -> float | None:
        """Of a takeover that this person may end."""
        return None

    def latest(self, most: int, before: int = END) -> list[Message]:
        """Oldest first. Some may still not be theirs to read."""
        return messages.latest(self.db, self.chat.id, most, before=before)

    def may_read(self, message: Message) -> bool:
        return self.person.owner

    def may_explain(self, message: Message) -> bool:
        return self.person.owner

    def take_over(self, settings: Settings) -> None:
        raise Problem(NO_TAKEOVER, next_step="See `yizhan plugin list`.")

    def end_takeover(self, settings: Settings) -> None:
        """There is none to end."""

    def reply(self, settings: Settings, text: str, key: str) -> None:
        self.take_over(settings)


@frozen
class ChatAccess:
    view: Callable[[Db, Person, str, float], ChatView | None] = ChatView.of
    staff_chats: Callable[[Db, Person, float], set[str]] = lambda *_: set()
    """Those that somebody who is not an owner may open."""


@frozen
class ChatHistory:
    collection: str
    """Where its messages are indexed, each with its chat as parent."""
    message_ids: Callable[[Db, list[int]], Mapping[int, int]]
    """By their entries' ids."""
    summaries: Callable[[Db, str, int], Sequence[Entry]] = lambda *_: ()
    """The latest of a chat, at most so many."""
    for_authors: bool = False
    """An entry's audience is its author, who finds it even in a chat that they may no longer open."""
