"""Personal accounts: channels that speak in their owner's name, and give way to them."""

from typing import cast

from yizhan.config.settings import CurrentSettings
from yizhan.core.channel import KnowsReadState
from yizhan.core.events import Reply
from yizhan.core.frozen import frozen
from yizhan.core.verdict import Verdict
from yizhan.db.tables import key_value
from yizhan.identity.tables.chats import Chat
from yizhan.jobs import work as jobs
from yizhan.pipeline.channel_registry import ChannelRegistry, speaks_as_person
from yizhan.pipeline.hooks import Arrival
from yizhan.pipeline.inbox import TakeTurn
from yizhan.pipeline.tables import messages
from yizhan.pipeline.tables.messages import Message
from yizhan.plugin import Context, Db, Turn
from yizhan.plugins.drafts import takeover
from yizhan.plugins.drafts.config import DraftSettings

OWNER_WROTE = "owner-wrote"


@frozen
class PersonalAccounts:
    settings: CurrentSettings
    channels: ChannelRegistry

    def holds(self, chat: str) -> bool:
        return speaks_as_person(self.settings(), self.channels, chat)

    def note_owner(self, db: Db, arrival: Arrival) -> None:
        """The owner wrote. A turn in progress starts again, and this time the screen ends it."""
        at = arrival.now if arrival.event.at is None else min(arrival.event.at, arrival.now)
        key_value.put(db, OWNER_WROTE, arrival.chat, repr(max(at, owner_wrote(db, arrival.chat) or at)))
        if messages.waiting(db, arrival.chat):
            jobs.restart(db, TakeTurn(arrival.chat), arrival.now)

    def screen(self, db: Db, turn: Turn) -> Verdict | None:
        if not self.holds(turn.chat.id):
            return None
        if turn.command:
            return takeover.NO_COMMANDS
        return self.taken_over(db, turn.chat.id, turn.messages[-1].at, turn.now)

    def taken_over(self, db: Db, chat: str, asked: float, now: float) -> Verdict | None:
        active_for = self.settings().section(DraftSettings).owner_active
        return takeover.taken_over(asked=asked, owner_wrote=owner_wrote(db, chat), now=now, active_for=active_for)

    async def unless_read(self, turn: Turn) -> Verdict | None:
        return takeover.HAS_READ if await self.has_read(turn.chat, turn.messages[-1]) else None

    async def has_read(self, chat: Chat, message: Message) -> bool:
        channel = self.channels.get(chat.channel) if self.settings().section(DraftSettings).silent_when_read else None
        if not hasattr(channel, "owner_has_read") or not self.holds(chat.id):
            return False
        about = Reply(message.key, chat.platform_id, group=chat.is_group, route=message.route or chat.route or {})
        return bool(await cast(KnowsReadState, channel).owner_has_read(about))


def owner_wrote(db: Db, chat: str) -> float | None:
    noted = key_value.get(db, OWNER_WROTE, chat)
    return None if noted is None else float(noted)


def erase(_: Context, db: Db, identities: frozenset[str]) -> None:
    for identity in identities:
        key_value.remove(db, OWNER_WROTE, identity)
