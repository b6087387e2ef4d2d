"""Checks a group chat listed under `people.chats` against the platform's own list of its members."""

import asyncio
import logging
from dataclasses import field, replace
from typing import ClassVar

from yizhan.config.settings import CurrentSettings, Settings
from yizhan.core.channel import ListsMembers, Members
from yizhan.core.clock import Clock
from yizhan.core.errors import Problem, describe
from yizhan.core.frozen import frozen
from yizhan.core.language import Phrase
from yizhan.db.connection import Db
from yizhan.db.store import Store
from yizhan.identity.directory import group_chat_readers, members_of, readers_of
from yizhan.identity.tables import chats, people
from yizhan.identity.tables.chats import Chat
from yizhan.jobs import work
from yizhan.jobs.job import Job
from yizhan.pipeline.channel_registry import ChannelRegistry
from yizhan.pipeline.tables.messages import Message
from yizhan.pipeline.turn import Turn
from yizhan.search.tables import entries

FRESH_SECONDS = 10
"""A turn and the sending of its reply share one check."""
CHECK_SECONDS = 15
RECHECK_SECONDS = 300
MOST_NAMED = 5

log = logging.getLogger(__name__)


@frozen
class RecheckMembers(work.JobSpec):
    """So that a chat in which nobody writes gets its groups back."""

    kind: ClassVar[str] = "recheck_members"
    chat: str

    @property
    def key(self) -> str:
        return self.chat


@frozen
class GroupMembership:
    store: Store
    settings: CurrentSettings
    clock: Clock
    channels: ChannelRegistry
    _recent: dict[str, tuple[float, Members]] = field(default_factory=dict)

    async def confirm_readers(self, turn: Turn) -> Turn:
        if not self._is_listed(turn.chat):
            return turn
        chat = await self._check(turn.chat)
        return replace(turn, chat=chat, readers=readers_of(self.settings(), chat, turn.asker))

    async def veto(self, chat: Chat, message: Message) -> str | None:
        """A draft, or a workflow's message, may go out long after anybody last wrote there."""
        if not self._is_listed(chat):
            return None
        provenance = message.provenance
        current = await self.store.read(entries.audiences, sorted(provenance.entries))
        if provenance.is_visible_to(group_chat_readers(chat, ()), current):
            return None
        chat = await self._check(chat)
        confirmed = set(self.settings().people.chats.get(chat.id, ())) - chat.unconfirmed
        if not chat.unconfirmed or provenance.is_visible_to(group_chat_readers(chat, confirmed), current):
            return None
        return Phrase(
            "the platform did not confirm that everyone in the chat is in {unconfirmed}",
            unconfirmed=", ".join(sorted(chat.unconfirmed)),
        ).en

    async def recheck(self, job: Job[RecheckMembers]) -> None:
        if self._is_listed(chat := await self.store.read(chats.get, job.work.chat)):
            await self._check(chat)

    def _is_listed(self, chat: Chat) -> bool:
        return chat.is_group and bool(self.settings().people.chats.get(chat.id))

    async def _check(self, chat: Chat) -> Chat:
        accounts = await self.store.read(_accounts_by_group, self.settings(), chat)
        try:
            members = await self._members(chat, sorted(set().union(*accounts.values())))
            doubts = {group: _doubt(chat, members, ids) for group, ids in accounts.items()} if members else {}
        except Exception as error:  # noqa: BLE001 (a channel is supervised here)
            doubts = dict.fromkeys(
                accounts, Phrase("its members could not be listed. {reason:phrase}", reason=describe(error)).en
            )
        unconfirmed = frozenset(group for group, doubt in doubts.items() if doubt)
        for group in sorted(unconfirmed - chat.unconfirmed):
            log.warning("What is for %s is no longer said in %s: %s", group, chat.id, doubts[group])
        if unconfirmed or chat.unconfirmed:
            await self.store.write(_record, chat.id, unconfirmed, self.clock.now())
        return replace(chat, unconfirmed=unconfirmed)

    async def _members(self, chat: Chat, expected: list[str]) -> Members | None:
        """None if its platform has no way to tell."""
        channel, now = self.channels.get(chat.channel), self.clock.now()
        if channel is None:
            raise Problem("The channel {channel} is not running.", channel=chat.channel)
        if not isinstance(channel, ListsMembers):
            return None
        if chat.id not in self._recent or not 0 <= now - self._recent[chat.id][0] < FRESH_SECONDS:
            async with asyncio.timeout(CHECK_SECONDS):
                self._recent[chat.id] = now, await channel.members(chat.platform_id, expected)
        return self._recent[chat.id][1]


def _accounts_by_group(db: Db, settings: Settings, chat: Chat) -> dict[str, set[str]]:
    """For each of the chat's groups, its people's ids on this platform, those of linked accounts included."""
    prefix, found = f"{chat.channel}:", {}
    for group in settings.people.chats.get(chat.id, ()):
        listed = members_of(db, settings, group)
        identities = {*listed, *(account.identity for member in listed for account in people.linked(db, member))}
        found[group] = {each.removeprefix(prefix) for each in identities if each.startswith(prefix)}
    return found


def _doubt(chat: Chat, members: Members, in_group: set[str]) -> str:
    """Empty if there is none."""
    if outsiders := sorted(set(members.ids) - in_group):
        return Phrase(
            "{outsiders} in it may not read that.",
            outsiders=", ".join(f"{chat.channel}:{each}" for each in outsiders[:MOST_NAMED]),
        ).en
    if not members.complete or not members.ids:
        return Phrase("it has members who are not in that group, or whom the platform does not name.").en
    return ""


def _record(db: Db, chat: str, unconfirmed: frozenset[str], now: float) -> None:
    chats.set_unconfirmed(db, chat, unconfirmed)
    if unconfirmed:
        work.add(db, RecheckMembers(chat), now, due=now + RECHECK_SECONDS)
