"""The places where the kernel and plugins join the path of a message, in the order that a message meets them."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from yizhan.core.channel import TakesCallbacks
from yizhan.core.events import Event
from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.core.profile import Profile, Specialist
from yizhan.core.readers import Person
from yizhan.core.sources import Entry
from yizhan.core.verdict import Verdict
from yizhan.db.connection import Db
from yizhan.identity.tables.chats import Chat
from yizhan.jobs.job import AnyJobHandler, RetryAt
from yizhan.pipeline.abilities import Ability
from yizhan.pipeline.intents import Intents, registry
from yizhan.pipeline.outbox import Series
from yizhan.pipeline.requests import ClauseReader
from yizhan.pipeline.tables.messages import Message
from yizhan.pipeline.tasks import Task
from yizhan.pipeline.turn import AnyResponder, Command, Outcome, Turn, parse_command

Filter = Callable[[Db, Turn], Verdict | None]


class LookFirst(RetryAt):
    """A filter needs something that takes time. `look` is awaited, and then the filters are asked again."""

    def __init__(self, now: float, look: Callable[[], Awaitable[None]]) -> None:
        super().__init__(now, "a filter had to look something up")
        self.look = look


@frozen
class Arrival:
    event: Event
    chat: str
    sender: str
    message: int
    now: float


@frozen
class PersonalData:
    """How a part of the kernel gives up, or erases, what it holds on a person. Both are given all their identities."""

    name: str
    export: Callable[[Db, frozenset[str]], Json | list[Json]]
    erase: Callable[[Db, frozenset[str]], object]


@frozen
class DataHooks:
    """A plugin's own code for its data. It runs even while the plugin is disabled, before the declared rows go."""

    plugin: str
    export: Callable[[Db, frozenset[str]], Json] | None = None
    """Its keys take the place of the plugin's tables."""
    erase: Callable[[Db, frozenset[str]], object] | None = None
    rewind: Callable[[Db, float], object] | None = None
    forget: Callable[[Db, Sequence[Message]], object] | None = None
    """Internal. Removes what was made from these messages."""
    copies: Callable[[Db, frozenset[str]], Sequence[Message]] | None = None
    """Internal. Other people's messages that are to be erased with this person."""


@dataclass
class PipelineHooks:
    """Of these, only `commands`, `responders` and `jobs` are documented. The rest may change in any release."""

    masks: Sequence[Callable[[str], str]] = ()
    """Rewrite inbound text before it is stored or used."""
    addressing: Sequence[Callable[[Db, Event, str, str, float], Event]] = ()
    """May mark an event as said to us, before it is stored. Also given its chat, its sender and the time."""
    on_arrival: Sequence[Callable[[Db, Arrival], None]] = ()
    """In the transaction that stores a new message, an edit or a deletion. The sender has not been let in yet."""
    allow_lists: Sequence[Callable[[Db, Turn], bool]] = ()
    """May admit a sender whom the channel's own `allow` does not."""
    block_lists: Sequence[Filter] = ()
    """These also hold for scheduled work, and for the text that is read from attachments."""
    filters: Sequence[Filter] = ()
    """The first verdict ends the turn in silence. They only read, and may raise RetryAt to put the turn off."""
    paused: Sequence[Callable[[Db, Turn], bool]] = ()
    """Whether a person has taken this chat over, so that we must not begin talking there."""
    joins_in: Sequence[Callable[[Turn], bool]] = ()
    """Whether a plugin's filter decides on this group message that was not said to us. Otherwise it is ignored."""
    before_turn: Sequence[Callable[[Turn], Awaitable[Turn]]] = ()
    """May correct a turn that passed the filters, with what only a platform can tell."""
    intent_phrases: Sequence[Callable[[], Mapping[str, Sequence[str]]]] = ()
    commands: Sequence[Command] = ()
    tasks: Sequence[Callable[[Db, Turn], Iterable[Task]]] = ()
    """What is under way for this turn's asker, for `/tasks` and `/stop`."""
    responders: Sequence[AnyResponder] = ()
    clause_readers: Sequence[ClauseReader[Any]] = ()
    """Share the clauses of an everyday message. One responder of the kernel's acts on what they read."""
    before_answer: Sequence[Callable[[Turn], Awaitable[Verdict | None]]] = ()
    """When no command or responder took the turn. A verdict ends it in silence."""
    retrievers: Sequence[Callable[[Turn], Awaitable[Sequence[Entry]]]] = ()
    """Find what a model is shown with the newest message. Anything beyond `turn.readers` makes the reply private."""
    profiles: Sequence[Callable[[Turn], Awaitable[Profile | None]]] = ()
    """The first that gives a profile decides."""
    specialists: Sequence[Specialist] = ()
    """For the router. Those with one name share their tools."""
    instructions: Sequence[Callable[[Turn], Awaitable[str]]] = ()
    """Add to the system prompt. Each must stay the same from one turn of a chat to the next, and suit any reader."""
    lookups: Sequence[Callable[[Turn], Awaitable[Outcome | None]]] = ()
    """Answer a question when there is no model. The first outcome is the reply."""
    abilities: Sequence[Ability] = ()
    """Listed for "what can you do", and when nothing could answer."""
    agenda: Sequence[Callable[[Db, Turn], str]] = ()
    """Add a paragraph of the asker's own to the answer to "what do I have tomorrow"."""
    withholds: Sequence[Callable[[Turn], bool]] = ()
    """Whether a reviewer might hold this turn's reply back, in which case it is not streamed."""
    reviewers: Sequence[Callable[[Turn, Outcome], Awaitable[Outcome]]] = ()
    """May change any outcome that passed the filters, before it is stored. A subtask's turn has no messages."""
    after_turn: Sequence[Callable[[Db, Turn, Outcome, int], None]] = ()
    """In the transaction that ends every turn, silent ones too. Given the trace's id."""
    before_send: Sequence[Callable[[Chat, Message], Awaitable[str | None]]] = ()
    """A reason not to send this reply after all."""
    series: Sequence[Callable[[Db, str], Series | None]] = ()
    """Finds what a `Scheduled` message names as its series."""
    on_forget: Sequence[Callable[[Db, Message], None]] = ()
    """A message's words were erased on request, and so must any copy of them be."""
    on_new_zone: Sequence[Callable[[Db, Person, Person], None]] = ()
    """Given a person before and after their browser reported another time zone."""
    webhooks: Sequence[tuple[str, TakesCallbacks]] = ()
    """Each is served at `/hooks/<name>/`."""
    jobs: Sequence[AnyJobHandler] = ()
    on_config: Sequence[Callable[[], Awaitable[None]]] = ()
    """When a worker starts, and after each reload."""
    services: Sequence[Callable[[], Awaitable[None]]] = ()
    """Run in a worker for as long as it does, and started again if they raise."""
    closers: Sequence[Callable[[], Awaitable[None]]] = ()
    personal_data: Sequence[PersonalData] = ()
    data_hooks: Sequence[DataHooks] = ()

    def masked(self, text: str) -> str:
        for mask in self.masks:
            text = mask(text)
        return text

    def addressed(self, db: Db, event: Event, chat: str, sender: str, now: float) -> Event:
        for hear in self.addressing:
            event = hear(db, event, chat, sender, now)
        return event

    def intents(self) -> Intents:
        return registry(each for added in self.intent_phrases for each in added().items())

    def command_in(self, text: str) -> Command | None:
        typed = parse_command(text)
        return typed and next((command for command in self.commands if command.name == typed[0]), None)

    def tasks_of(self, db: Db, turn: Turn) -> list[Task]:
        return [task for find in self.tasks for task in find(db, turn)]

    def blocked(self, db: Db, turn: Turn) -> Verdict | None:
        return next(filter(None, (check(db, turn) for check in self.block_lists)), None)

    def filtered(self, db: Db, turn: Turn) -> Verdict | None:
        return next(filter(None, (check(db, turn) for check in self.filters)), None)

    def shuts_out(self, db: Db, turn: Turn) -> Verdict | None:
        """Only the filters on who may use Yizhan at all. Rate limits, pauses and group behaviour do not count."""
        for check in self.filters:
            with suppress(RetryAt):
                if (verdict := check(db, turn)) and verdict.shut_out:
                    return verdict
        return None

    async def prepared(self, turn: Turn) -> Turn:
        for prepare in self.before_turn:
            turn = await prepare(turn)
        return turn

    async def reviewed(self, turn: Turn, outcome: Outcome) -> Outcome:
        for review in self.reviewers:
            outcome = await review(turn, outcome)
        return outcome
