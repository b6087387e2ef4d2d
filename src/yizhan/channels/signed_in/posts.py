"""Messages as the programs list them, and how they become events."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace

from yizhan.channels.signed_in.settings import Contact
from yizhan.core.channel import Inbox
from yizhan.core.events import Attachment, Event, unreadable
from yizhan.core.frozen import frozen

MOST_UNPLACED = 20


@frozen
class Owner:
    """The signed-in person."""

    id: str
    name: str

    def without_mention(self, text: str) -> tuple[str, bool]:
        """The text without `@name`, and whether that was there. `@Li` is not a mention in `@Lisa` or `a@Li.cn`."""
        if not self.name:
            return text, False
        mention = rf"(?<![A-Za-z0-9._])@{re.escape(self.name)}(?:\([^()\n]{{0,40}}\)|(?!\w))[ \u2005]?"
        rest, found = re.subn(mention, "", text)
        return (rest.strip() if found else text), bool(found)


@frozen
class Post:
    id: str
    room: str
    """The platform's id for the chat, whether direct or a group."""
    direct: bool
    """False when in doubt: a group may be told less than a person."""
    author: str
    text: str
    at: float
    partner: str = ""
    """The other party of a direct chat, where the platform names them."""
    author_name: str = ""
    room_name: str = ""
    mentioned: bool = False
    bot: bool = False
    quoted: str = ""
    attachments: tuple[Attachment, ...] = ()
    edited: bool = False
    recalled: bool = False
    notice: bool = False
    """A sticker or a system notice, which needs no answer."""


class EventBuilder:
    """Turns one poll's posts into events. `notes` must be stored together with them."""

    def __init__(self, inbox: Inbox, owner: Owner, contacts: Sequence[Contact]) -> None:
        self._inbox = inbox
        self._owner = owner
        self._by_room = {contact.chat: contact.id for contact in contacts if contact.chat}
        self._names = {contact.id: contact.name for contact in contacts if contact.name}
        self.notes: dict[str, str] = {}

    async def events(self, post: Post) -> list[Event]:
        partner = self._by_room.get(post.room, post.partner)
        if partner == self._owner.id:
            return []  # notes to self
        if partner or not post.direct:
            return self._events(post, partner)
        # The platform does not say whom this chat is with, so what the owner writes waits until the other party does.
        room = json.loads(await self._note(f"room:{post.room}") or "{}")
        unplaced = room.get("unplaced", {})
        if "partner" in room:
            return self._events(post, room["partner"] if post.author == self._owner.id else post.author)
        if post.author == self._owner.id:
            kept = list({**unplaced, post.id: [post.text, post.at]}.items())[-MOST_UNPLACED:]
            self.notes[f"room:{post.room}"] = json.dumps({"unplaced": dict(kept)})
            return []
        self.notes[f"room:{post.room}"] = json.dumps({"partner": post.author})
        earlier = [Post(key, post.room, True, self._owner.id, text, at) for key, (text, at) in unplaced.items()]
        return [event for each in (*earlier, post) for event in self._events(each, post.author)]

    async def _note(self, name: str) -> str | None:
        return self.notes.get(name) or await self._inbox.note(name)

    def _events(self, post: Post, partner: str) -> list[Event]:
        own = post.author == self._owner.id
        text, named = self._owner.without_mention(post.text)
        event = Event(
            id=post.id,
            sender=partner or post.author,
            text=text,
            group=None if partner else post.room,
            at=post.at,
            sender_name="" if own and partner else self._names.get(post.author, post.author_name),
            group_name="" if partner else post.room_name,
            mentioned=post.mentioned or named,
            bot=post.bot,
            quoted=post.quoted,
            attachments=post.attachments,
            route={"room": post.room, "at": str(post.at)},
            own=own,
        )
        if post.recalled:
            return [replace(event, kind="recall", text="", attachments=())]
        if not text and not event.attachments and not event.mentioned:
            if own or post.bot or post.notice:
                return []
            event = replace(event, attachments=(unreadable(),))
        # An edited message may be new to us as well, and the inbox drops it if it is not.
        return [event, replace(event, kind="edit")] if post.edited else [event]
