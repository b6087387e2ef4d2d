"""What comes in from a channel, and what goes out through one. Ids here are the platform's own."""

from collections.abc import Mapping
from dataclasses import field
from typing import Literal

from yizhan.core.frozen import frozen

MediaKind = Literal["image", "sticker", "voice", "video", "file"]

UNVERIFIED = "#unverified"
"""Ends the id of a sender whose name anybody could have used, such as a mail's unauthenticated `From`."""

Route = Mapping[str, str]
"""What a channel needs to write back (a reply address, a thread, a token). Stored and returned unread."""

# The least that any platform allows.
MOST_BUTTONS = 5
LONGEST_BUTTON_COMMAND = 64
LONGEST_BUTTON_LABEL = 30


@frozen
class Attachment:
    """A reference only: the bytes are fetched when, and if, the message is answered."""

    kind: MediaKind
    ref: str
    """Whatever the channel's `download` needs, or `blob:<hash>` for bytes that are already stored."""
    name: str = ""
    transcript: str = ""
    """The platform's own text for a voice message."""


def unreadable(name: str = "") -> Attachment:
    """Stands for content that a channel cannot read, so that its sender is told so."""
    return Attachment("file", "", name)


@frozen
class Event:
    id: str
    """Unique within the chat, and the same on redelivery. An edit, recall or press carries the id of its message."""
    sender: str
    text: str
    """Plain text, without the mention of us. For a press, the button's command."""
    group: str | None = None
    """None in a direct chat. Must never equal a user's id: prefix it where the platform's ids can collide."""
    kind: Literal["message", "edit", "recall", "press"] = "message"
    at: float | None = None
    sender_name: str = ""
    group_name: str = ""
    mentioned: bool = False
    """We were mentioned, or one of our messages was replied to."""
    bot: bool = False
    quoted: str = ""
    """The text of the message that this one replies to."""
    attachments: tuple[Attachment, ...] = ()
    route: Route = field(default_factory=dict)
    backlog: bool = False
    """History from before we began: stored, never answered."""
    own: bool = False
    """Written by the person whose account we use. In a direct chat `sender` still names the other party."""
    quoted_id: str = ""
    """Where a platform quotes by id alone: an `Event.id`, or what `send` returned. See `Limits.quotes_by_id`."""

    @property
    def chat(self) -> str:
        return self.sender if self.group is None else self.group


@frozen
class File:
    kind: MediaKind
    name: str
    data: bytes = field(repr=False)


@frozen
class Button:
    """Pressing it is the same as typing its command in that chat, except that each person's press counts once."""

    label: str
    command: str
    optional: bool = False
    """Where there are no buttons it is left out. Any other is written under the text, unless the text names it."""

    def __post_init__(self) -> None:
        if not (self.command.startswith("/") and len(self.command.encode()) <= LONGEST_BUTTON_COMMAND):
            raise ValueError(f"A button needs a slash command of up to {LONGEST_BUTTON_COMMAND} bytes.")
        if not 0 < len(self.label) <= LONGEST_BUTTON_LABEL:
            raise ValueError(f"A button needs a label of up to {LONGEST_BUTTON_LABEL} characters.")


@frozen
class Reply:
    """One platform message: either Markdown that fits the channel's limits, or a file."""

    key: str
    """32 hex digits, the same on every attempt. A reply's previews and its first part share one."""
    chat: str
    """The group's id, or in a direct chat the user's."""
    text: str = ""
    group: bool = False
    route: Route = field(default_factory=dict)
    """That of the message being answered, else the chat's latest. Empty if the chat never wrote to us."""
    reply_to: str | None = None
    """The id of the message being answered. None when we speak first, as for a scheduled message."""
    file: File | None = None
    buttons: tuple[Button, ...] = ()
    """Only with text, and only if the channel's limits say that it has buttons."""
