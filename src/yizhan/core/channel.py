"""What a channel must do and may do. It only translates: storing, access, splitting, pacing and retries are shared."""

from collections.abc import Mapping, Sequence
from dataclasses import field
from typing import Any, Literal, Protocol, runtime_checkable

from yizhan.core.errors import Problem
from yizhan.core.events import Attachment, Event, MediaKind, Reply
from yizhan.core.frozen import frozen
from yizhan.core.language import Phrase

Dialect = Literal["plain", "inert", "markdown", "telegram", "dingtalk", "feishu", "wecom", "slack", "discord"]

LONGEST_WAIT = 3600.0


@frozen
class Limits:
    max_length: int
    """Of one message, once rendered in `dialect`."""
    unit: Literal["chars", "utf16", "bytes"] = "chars"
    dialect: Dialect = "plain"
    max_tables: int | None = None
    sends_per_second: float = 0
    """For the whole channel; 0 is unpaced. The operator's `sends_per_second` replaces it."""
    chat_interval: float = 0
    """Seconds between messages to one direct chat."""
    group_interval: float = 0
    idempotent: bool = False
    """The platform drops a second send with the same `Reply.key`."""
    files: frozenset[MediaKind] = frozenset()
    """The kinds of file it can send."""
    as_person: bool = False
    """It speaks in the name of a signed-in person, not of a bot."""
    voice_format: Literal["mp3", "opus"] = "mp3"
    """What it plays as a voice message."""
    buttons: bool = False
    """It shows `Reply.buttons`, and reports a press as an event of the kind `press`."""
    quotes_by_id: bool = False
    """The ids that `send` returns are stored, so that `Event.quoted_id` can name one of our messages."""


class SendLater(Problem):
    """The message was certainly not delivered, and a later attempt may work."""

    def __init__(self, what: str | Phrase, /, *, after: float | None = None, **slots: Any) -> None:
        super().__init__(what, **slots)
        # The platform chooses the wait, and a reply that waited past its expiry would never be reported.
        self.after = min(after, LONGEST_WAIT) if isinstance(after, int | float) and after > 0 else None


class Undeliverable(Problem):
    """The platform refuses this message, and trying again will not help."""


class WindowShut(Problem):
    """The platform takes nothing for this chat until its person writes again."""


class Inbox(Protocol):
    """A channel's way in, and its durable notes (cursors, login tokens).

    Name a note about one person `KIND:ID` or `KIND:ID:NUMBER`, with their platform id, and it is erased with them.
    """

    async def accept(self, events: Sequence[Event], *, notes: Mapping[str, str] | None = None) -> None:
        """Store the events and the notes in one transaction. Acknowledge the platform only once this returns."""

    async def note(self, name: str) -> str | None: ...

    def connected(self) -> None:
        """Say that the link is up, for `doctor` and the console."""


class Channel(Protocol):
    @property
    def limits(self) -> Limits: ...

    async def listen(self) -> None:
        """Hold one link and feed the inbox until cancelled. Raise when the link drops or falls silent."""

    async def send(self, reply: Reply) -> str | None:
        """Deliver one message and return the platform's id for it, if it gives one.

        Raises SendLater, Undeliverable or WindowShut. Any other error, a time-out say, means an unknown outcome.
        """

    async def check(self) -> str:
        """Try the credentials without sending or opening a second link. Returns who we are, or raises Problem."""


@runtime_checkable
class Types(Protocol):
    async def typing(self, reply: Reply) -> None:
        """Show for a few seconds that this reply is on its way. Best effort."""


@runtime_checkable
class Previews(Protocol):
    @property
    def preview_interval(self) -> float | None:
        """The least time between previews in seconds, or None while they are turned off."""

    async def preview(self, reply: Reply) -> None:
        """Show the whole text so far. Best effort: `send` follows with the same key, perhaps after a restart."""


@runtime_checkable
class Downloads(Protocol):
    async def download(self, attachment: Attachment, *, max_bytes: int) -> bytes:
        """Raises Problem if it is gone or too large."""


@runtime_checkable
class SendsEphemeral(Protocol):
    @property
    def ephemeral(self) -> bool:
        """Whether the operator wants restricted answers shown this way."""

    async def send_ephemeral(self, reply: Reply, *, to: str) -> None:
        """Show it in its group to this one member. Raises as `send` does."""


@runtime_checkable
class MarksRead(Protocol):
    async def mark_read(self, reply: Reply) -> None:
        """Mark the message that this reply answered as read. Best effort."""


@runtime_checkable
class KnowsReadState(Protocol):
    async def owner_has_read(self, reply: Reply) -> bool | None:
        """Whether the signed-in person has read this reply's chat; None if that cannot be told."""


@frozen
class Members:
    ids: Sequence[str]
    """As in `Event.sender`, without our own."""
    complete: bool
    """False if the group has, or may have, anybody else in it."""


@runtime_checkable
class ListsMembers(Protocol):
    async def members(self, group: str, expected: Sequence[str]) -> Members:
        """Who is in a group now. A platform that can only be asked about given people is asked about `expected`.

        Raises Problem if it cannot be told.
        """


@frozen
class Callback:
    """An HTTP request to `/hooks/<channel id>/<path>`."""

    method: str
    path: str
    query: Mapping[str, str]
    headers: Mapping[str, str]
    """Names are in lower case."""
    body: bytes = field(repr=False)


@frozen
class CallbackResponse:
    status: int = 200
    body: bytes = b""
    content_type: str = "application/json"


@runtime_checkable
class TakesCallbacks(Protocol):
    async def callback(self, request: Callback) -> CallbackResponse:
        """These requests come from anywhere with no sign-in: the channel must authenticate each."""
