"""A turn as a feature sees it, and what the feature hands back."""

import inspect
import logging
import re
from collections.abc import Awaitable, Callable
from dataclasses import field
from datetime import datetime
from typing import Any, Generic, TypeVar, cast

from yizhan.core.events import Attachment, Button
from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.core.language import Language, Phrase
from yizhan.core.markdown import escape
from yizhan.core.model import Usage
from yizhan.core.readers import Audience, Person, Readers
from yizhan.core.sources import Entry, Provenance
from yizhan.core.verdict import Verdict
from yizhan.db.connection import Db
from yizhan.db.database import DatabaseDown
from yizhan.identity.tables.chats import Chat
from yizhan.pipeline.tables.messages import Message

M = TypeVar("M")

log = logging.getLogger(__name__)

ASSUMED_ZONE = Phrase("Time zone: {zone}. If you are elsewhere, send /timezone and your city.")

_COMMAND = re.compile(r"\s*[/／]([A-Za-z][A-Za-z0-9_-]*)(?:\s+(.*))?", re.DOTALL)


def parse_command(text: str) -> tuple[str, str] | None:
    found = _COMMAND.fullmatch(text)
    return (found[1].lower(), (found[2] or "").strip()) if found else None


@frozen
class ExpectedReply:
    """What a feature wants to know when the asker next writes: the question it asked, or what `undo` would undo."""

    topic: str
    data: Json = field(default_factory=dict)
    seconds: float = 1200


@frozen
class Turn:
    """One person's message, or their burst of them."""

    key: str
    """The same when the turn is run again after a crash."""
    chat: Chat
    messages: tuple[Message, ...]
    text: str
    """The messages, one to a line, with any media as text."""
    asker: Person
    readers: Readers
    """Whoever reads this chat."""
    language: Language
    now: float
    expected: ExpectedReply | None = None
    """Left by this asker's last turn here, if it has not expired."""
    previous: str = ""
    """What this asker last asked here, if that was recent."""
    own_words: tuple[str, ...] = ()
    """For a task: what a person wrote to ask for it. Its `text` may be a model's."""
    from_chat: bool = False
    """For a task: a model that had read this chat's talk began it."""

    @property
    def command(self) -> tuple[str, str] | None:
        """The name and arguments, if this is a slash command."""
        return parse_command(self.text)

    @property
    def addressed_to_us(self) -> bool:
        """It was said in a direct chat, or with a mention."""
        return not self.chat.is_group or any(message.mentioned for message in self.messages)

    @property
    def scheduled(self) -> bool:
        """A schedule began it, in the asker's name, so nobody is waiting."""
        return bool(self.messages) and self.messages[0].injected

    @property
    def asker_readers(self) -> Readers:
        """The asker alone. A reply that needs more than `readers` goes to their direct chat."""
        return Readers(self.asker.readers.labels | self.readers.labels)

    @property
    def local_time(self) -> datetime:
        """When the asker wrote, on their clock: "tomorrow" is read from here, even if the turn ran late."""
        return datetime.fromtimestamp(self.messages[-1].at if self.messages else self.now, self.asker.timezone)

    @property
    def zone_note(self) -> str:
        """For a confirmation that holds a date or a time. Empty once the asker's own zone is known."""
        return (
            "" if self.asker.timezone_known else ASSUMED_ZONE.say(self.language, zone=escape(self.asker.timezone.key))
        )


@frozen
class TraceStep:
    """One line of a trace. `/why` shows it only to readers in its audience."""

    kind: str
    text: str
    audience: Audience | None = None
    """None is the audience of the reply."""


CUT_SHORT = ", cut short by its length limit"
"""Ends the trace's `model` step."""

PendingWrite = Callable[[Db], object]


@frozen
class Outcome:
    verdict: Verdict
    text: str = ""
    """Markdown; empty says nothing."""
    files: tuple[Attachment, ...] = ()
    """With `blob:` refs."""
    sources: tuple[Entry, ...] = ()
    """What the reply cites."""
    audiences: tuple[Audience, ...] = ()
    """Those of anything else it reveals. Give `turn.asker.audience` for personal data."""
    rests_on: frozenset[int] = frozenset()
    """The ids of entries that shaped it without being cited."""
    effects: tuple[PendingWrite, ...] = ()
    """Run in the transaction that stores the reply, and so exactly once."""
    once_said: tuple[Callable[[Db, int], object], ...] = ()
    """Like effects, but only if the reply goes to the turn's own chat. Given the reply's message id."""
    transaction: Callable[[Db], "Outcome"] | None = None
    """Gives the real outcome, in the transaction that stores it, for a reply that depends on what that finds."""
    expects: ExpectedReply | None = None
    confidence: float = 1.0
    fixed_reply: bool = False
    """Words that the operator wrote beforehand. Nothing was looked up or done."""
    repeats_asker: bool = False
    """A command's reply that says words which the asker chose, and so is reviewed like any other reply."""
    steps: tuple[TraceStep, ...] = ()
    usage: Usage = field(default_factory=Usage)
    model_calls: int = 0
    buttons: tuple[Button, ...] = ()
    steered: Turn | None = None
    """The turn as it ended, if more of the asker's messages joined it on the way."""

    @property
    def needs(self) -> tuple[Audience, ...]:
        """A reader must be in every one of these."""
        return tuple(dict.fromkeys([*self.audiences, *(source.audience for source in self.sources)]))

    @property
    def provenance(self) -> Provenance:
        return Provenance(self.rests_on | {source.id for source in self.sources}, frozenset(self.audiences))


def answered(code: str, reason: Phrase | None = None) -> Verdict:
    """`/why` shows the reason, or the code if there is none."""
    return Verdict("answered", code, reason or Phrase(code))


def command_ran(name: str) -> Verdict:
    return answered("command", Phrase("the command /{name}").filled(name=name))


def command_failed(name: str) -> Verdict:
    return answered("command_failed", Phrase("/{name} could not be done").filled(name=name))


@frozen
class Responder(Generic[M]):
    """Answers messages of one kind with no model."""

    matches: Callable[[Turn], Awaitable[M | None] | M | None]
    """What it reads in the message, or None or False. It is asked on every turn, so it must not use the database."""
    respond: Callable[[Turn, M], Awaitable[Outcome | None]]
    """Given what `matches` read. None passes the turn on after all."""
    splits_bursts: bool | Callable[[M], bool] = True
    """What it matches is a request of its own, which gets its own turn when it comes amid other messages."""
    for_guests: bool = False
    """It answers a website's visitors too."""

    def stands_alone(self, match: M) -> bool:
        return self.splits_bursts(match) if callable(self.splits_bursts) else self.splits_bursts

    async def match(self, turn: Turn) -> M | None:
        if turn.asker.guest and not self.for_guests:
            return None
        try:
            found = self.matches(turn)
            return await found if found and inspect.isawaitable(found) else cast("M | None", found)
        except DatabaseDown:
            raise
        except Exception:
            # It sees every message, so one plugin's mistake would otherwise fail every chat.
            log.exception("A responder could not read a message, and is passed over.")
            return None


AnyResponder = Responder[Any]


class CommandRefused(Exception):
    """A command cannot be carried out. Its text is the reply."""


@frozen
class Command:
    """A slash command. `run` is given the text after its name, and checks for itself who may use it."""

    name: str
    help: Phrase
    run: Callable[[Turn, str], Awaitable[Outcome]]
    listed_for: Callable[[Person], bool] = lambda _: True
    repeats_asker: bool = False
    immediate: bool = False
    """It does not queue behind the chat's other turns, and counts only when a person types it as a new message."""

    def exists_for(self, person: Person) -> bool:
        return person.guest is None or self.name in person.guest.commands
