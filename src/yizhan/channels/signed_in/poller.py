"""What the signed-in channels share: polling from a stored cursor, and sending without hearing our own echo."""

import asyncio
import logging
import tempfile
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from yizhan.channels.checking import MALFORMED
from yizhan.channels.context import ChannelContext
from yizhan.channels.markup import render
from yizhan.channels.signed_in.clis import CliRefused
from yizhan.channels.signed_in.echoes import EchoFilter
from yizhan.channels.signed_in.posts import EventBuilder, Owner, Post
from yizhan.channels.signed_in.program import NotStarted
from yizhan.channels.signed_in.settings import SignedInSettings
from yizhan.channels.wire import too_large
from yizhan.core.channel import Limits, SendLater, Undeliverable
from yizhan.core.clock import DAY
from yizhan.core.errors import Problem, describe
from yizhan.core.events import Attachment, Reply
from yizhan.core.json import Json

OVERLAP = 180.0
"""Each poll reads this far behind the cursor, as a message can reach a platform's search late."""
SKEW = 60.0
FURTHEST_BACK = 7 * DAY - 3600
"""WeCom answers a request for anything older than seven days with an empty list."""
BATCH = 50

log = logging.getLogger(__name__)


class SignedInChannel(ABC):
    """A platform supplies `limits`, `whoami`, `read`, `write` and `save`."""

    limits: Limits

    def __init__(self, settings: SignedInSettings, context: ChannelContext) -> None:
        self.settings = settings
        self.echoes = EchoFilter(context.inbox)
        self._inbox = context.inbox
        self._clock = context.clock
        self._unreadable: list[str] = []

    @abstractmethod
    async def whoami(self) -> Owner: ...

    @abstractmethod
    async def read(self, owner: Owner, start: float, end: float) -> list[Post]:
        """Everything between two times, each chat's oldest first. Of two posts with one id, the later is kept."""

    @abstractmethod
    async def write(self, reply: Reply, text: str) -> str | None: ...

    @abstractmethod
    async def save(self, attachment: Attachment, folder: Path) -> None:
        """Put the attachment's file in an empty folder."""

    async def check(self) -> str:
        owner = await self.whoami()
        return owner.name or owner.id

    async def listen(self) -> None:
        owner = await self.whoami()
        began, cursor = await self._position()
        seen: set[Post] = set()
        while True:
            now = self._clock.now()
            start = max(min(cursor, now) - OVERLAP, now - FURTHEST_BACK)
            cursor = min(now, start + DAY + OVERLAP)
            posts = {post.id: post for post in await self._poll(owner, start, cursor + SKEW)}
            fresh = sorted((post for post in posts.values() if post not in seen), key=lambda post: post.at)
            # The next read waits for the store, so a flood slows the polling and fills no queue.
            for first in range(0, len(fresh), BATCH):
                await self._store(owner, fresh[first : first + BATCH], began)
            await self._inbox.accept([], notes={"cursor": str(cursor)})
            seen = set(posts.values())
            self._inbox.connected()
            if cursor == now:
                await asyncio.sleep(self.settings.poll_interval)

    async def send(self, reply: Reply) -> str | None:
        if reply.file:
            raise Undeliverable("A signed-in channel cannot send files.")
        text, now = render(reply.text, self.limits.dialect), self._clock.now()
        cursor = float(await self._inbox.note("cursor") or now)
        await self.echoes.expect(reply.chat, text, now, unread_from=max(cursor - OVERLAP, now - FURTHEST_BACK))
        try:
            return await self.write(reply, text)
        except NotStarted as error:
            raise SendLater(str(error)) from None
        except CliRefused as error:
            raise (SendLater if error.passing else Undeliverable)(str(error)) from None

    async def download(self, attachment: Attachment, *, max_bytes: int) -> bytes:
        with tempfile.TemporaryDirectory(prefix="yizhan-") as folder:
            await self.save(attachment, Path(folder))
            return await asyncio.to_thread(_only_file, Path(folder), max_bytes)

    def room_of(self, reply: Reply) -> str | None:
        """The platform's id for the reply's chat; None for a person who must be addressed by their own id."""
        if reply.group:
            return reply.chat
        listed = (contact.chat for contact in self.settings.contacts if contact.id == reply.chat)
        return reply.route.get("room") or next(listed, None) or None

    def readable(self, messages: Iterable[Json], as_post: Callable[[Json], Post]) -> Iterator[Post]:
        for message in messages:
            try:
                yield as_post(message)
            except MALFORMED as error:
                self._unreadable.append(describe(error))

    async def _poll(self, owner: Owner, start: float, end: float) -> list[Post]:
        """One odd message is skipped. If all are odd the program has changed, and the cursor must not pass them."""
        self._unreadable = []
        posts = await self.read(owner, start, end)
        if self._unreadable and not posts:
            raise Problem(
                "None of the messages that the program lists can be read ({unreadable}).",
                next_step="If it was just updated, go back to the earlier version. The messages are read again then.",
                unreadable=self._unreadable[0],
            )
        for cause in self._unreadable:
            log.warning("%s: skipped a message that cannot be read (%s).", self.settings.id, cause)
        return posts

    async def _position(self) -> tuple[float, float]:
        """When we first started, and the time up to which everything is stored."""
        if began := await self._inbox.note("began"):
            return float(began), float(await self._inbox.note("cursor") or began)
        now = self._clock.now()
        await self._inbox.accept([], notes={"began": str(now), "cursor": str(now - DAY)})
        return now, now - DAY

    async def _store(self, owner: Owner, posts: list[Post], began: float) -> None:
        placing = EventBuilder(self._inbox, owner, self.settings.contacts)
        events = await self.echoes.remove_from([event for post in posts for event in await placing.events(post)])
        # A whole minute, because Feishu's times are cut to the minute, which makes a new message look old.
        old_before = (began - SKEW) // 60 * 60
        dated = [replace(event, backlog=(event.at or began) < old_before) for event in events]
        await self._inbox.accept(dated, notes=placing.notes)


async def pages(
    fetch: Callable[[str | None], Awaitable[Json]], *, more: str = "has_more", token: str
) -> AsyncIterator[Json]:
    """Every page of a listing. It raises rather than stop early, which would move the cursor past unread messages."""
    used: list[str | None] = [None]
    while True:
        page = await fetch(used[-1]) or {}
        yield page
        if not page.get(more):
            return
        following = str(page.get(token) or "")
        if not following or following in used:
            raise Problem("The platform has more messages but gave no way to their page.")
        used.append(following)


def _only_file(folder: Path, max_bytes: int) -> bytes:
    path = next((path for path in folder.rglob("*") if path.is_file() and not path.is_symlink()), None)
    if path is None:
        raise Problem("The platform no longer has that file.", next_step="Send it again.")
    if path.stat().st_size > max_bytes:
        raise too_large(max_bytes)
    return path.read_bytes()
