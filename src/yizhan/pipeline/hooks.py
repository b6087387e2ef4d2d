"""The places where a feature joins the path of a message. Features are tried in the order that `app` lists them."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from typing import Any

from yizhan.agent.answering import InstructionSource, ProfilePicker, Retriever
from yizhan.core.channel import TakesCallbacks
from yizhan.core.events import Event
from yizhan.core.json import Json
from yizhan.core.verdict import Verdict
from yizhan.db.connection import Db
from yizhan.identity.tables.chats import Chat
from yizhan.jobs.job import AnyJobHandler, RetryAt
from yizhan.pipeline.tables.messages import Message
from yizhan.pipeline.turn import Command, Outcome, Responder, Turn
from yizhan.tools.tool import Tool


@dataclass(frozen=True)
class Arrival:
    event: Event
    chat: str
    sender: str
    message: int
    now: float


@dataclass(frozen=True)
class PersonalData:
    """How a feature gives up, or erases, what it holds on a person. Both are given all their identities."""

    name: str
    export: Callable[[Db, frozenset[str]], Json | list[Json]]
    erase: Callable[[Db, frozenset[str]], object]


@dataclass(frozen=True)
class Feature:
    masks: Sequence[Callable[[str], str]] = ()
    """Rewrite inbound text before it is stored or used."""
    on_arrival: Sequence[Callable[[Db, Arrival], None]] = ()
    """In the transaction that stores a new message, edit or recall. The sender has not been let in yet."""
    screens: Sequence[Callable[[Db, Turn], Verdict | None]] = ()
    """The gate. The first verdict ends the turn in silence. They only read, and may raise Later to put the turn off."""
    before_turn: Sequence[Callable[[Turn], Awaitable[Turn]]] = ()
    """May correct a turn that passed the gate, with what only a platform can tell."""
    commands: Sequence[Command] = ()
    responders: Sequence[Responder] = ()
    recallers: Sequence[Retriever] = ()
    profiles: Sequence[ProfilePicker] = ()
    """The first that gives a profile decides."""
    instructions: Sequence[InstructionSource] = ()
    tools: Sequence[Tool] = ()
    withholds: Sequence[Callable[[Turn], bool]] = ()
    """Whether a reviewer might hold this turn's reply back, in which case it is not streamed."""
    reviewers: Sequence[Callable[[Turn, Outcome], Awaitable[Outcome]]] = ()
    """May change any outcome that passed the gate, before it is stored. A subtask's turn has no messages."""
    after_turn: Sequence[Callable[[Db, Turn, Outcome, int], None]] = ()
    """In the transaction that ends every turn, silent ones too. Given the trace's id."""
    before_send: Sequence[Callable[[Chat, Message], Awaitable[str | None]]] = ()
    """A reason not to send this reply after all."""
    webhooks: Sequence[tuple[str, TakesCallbacks]] = ()
    """Each is served at `/hooks/<name>/`."""
    jobs: Sequence[AnyJobHandler] = ()
    on_config: Sequence[Callable[[], Awaitable[None]]] = ()
    """When a worker starts, and after each reload."""
    services: Sequence[Callable[[], Awaitable[None]]] = ()
    """Run in a worker for as long as it does, and started again if they raise."""
    closers: Sequence[Callable[[], Awaitable[None]]] = ()
    personal_data: Sequence[PersonalData] = ()

    def masked(self, text: str) -> str:
        for mask in self.masks:
            text = mask(text)
        return text

    async def prepared(self, turn: Turn) -> Turn:
        for prepare in self.before_turn:
            turn = await prepare(turn)
        return turn

    async def reviewed(self, turn: Turn, outcome: Outcome) -> Outcome:
        for review in self.reviewers:
            outcome = await review(turn, outcome)
        return outcome

    def shuts_out(self, db: Db, turn: Turn) -> bool:
        """For what does not pass the whole gate. Allow and block lists hold there; cooldowns and manners do not."""
        for screen in self.screens:
            with suppress(RetryAt):
                if (verdict := screen(db, turn)) and verdict.shut_out:
                    return True
        return False


def combine(features: Iterable[Feature]) -> Feature:
    every = list(features)
    parts: dict[str, Any] = {
        place.name: tuple(part for feature in every for part in getattr(feature, place.name))
        for place in fields(Feature)
    }
    return Feature(**parts)
