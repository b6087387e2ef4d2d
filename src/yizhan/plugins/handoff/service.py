"""The asker's side of a handoff: when a turn is handed to staff, and what the asker is told."""

import asyncio
from dataclasses import replace

from yizhan.approvals import tables as approvals
from yizhan.approvals.notices import HANDED
from yizhan.approvals.tables import Approval
from yizhan.config.settings import CurrentSettings
from yizhan.core.frozen import frozen
from yizhan.core.language import language_of
from yizhan.core.verdict import Verdict
from yizhan.db.locks import within_chat
from yizhan.db.store import Store
from yizhan.identity.directory import person_of
from yizhan.jobs import work as jobs
from yizhan.pipeline import outbox
from yizhan.pipeline.channel_registry import ChannelRegistry, speaks_as_person
from yizhan.pipeline.commit import record_silence
from yizhan.pipeline.hooks import Arrival, PipelineHooks
from yizhan.pipeline.inbox import TakeTurn, turn_key
from yizhan.pipeline.tables import messages, steps
from yizhan.pipeline.tables.messages import Message
from yizhan.pipeline.turn import parse_command
from yizhan.plugin import Call, Db, Outcome, Phrase, Turn, answered
from yizhan.plugins.handoff import pausing, repository, routing, targets
from yizhan.plugins.handoff.config import HandoffSettings
from yizhan.plugins.handoff.repository import HandoffRequest
from yizhan.plugins.handoff.triggers import says_more, wants_a_person
from yizhan.plugins.knowledge.api import UnansweredQuestion, gaps, is_real_question, unanswered_question
from yizhan.search.index import Index

SO_HANDED_OFF = Phrase("{reason:phrase}, so it was handed to staff")
STAFF_REPLIED = Verdict("ignored", "staff_replied", Phrase("a member of staff replied first"))
HANDED_ON = Verdict(
    "held",
    "staff_replying",
    Phrase("a member of staff was replying, so it was handed to them"),
)

A_PERSON_WILL_REPLY = Phrase(
    "I have asked a colleague to take over, and will pass on what you write. Send /resume to talk to me again."
)
NOBODY = Phrase("Sorry, nobody has been set up here to take over from me.")

HANDOFF_REQUESTED = Verdict("held", "handoff_requested", Phrase("they asked for a person"))
NO_STAFF = answered("no_staff", Phrase("they asked for a person, and nobody is set up"))
HANDOFF_BY_MODEL = Verdict("held", "handoff_by_model", Phrase("the model handed it to staff"))


@frozen
class HandoffService:
    store: Store
    settings: CurrentSettings
    channels: ChannelRegistry
    hooks: PipelineHooks
    index: Index

    def matches(self, turn: Turn) -> bool:
        return wants_a_person(turn.text) and self.may_hand_off(turn)

    async def respond(self, turn: Turn, _: object) -> Outcome:
        if not await self.store.read(repository.is_staffed, self.settings()):
            return Outcome(NO_STAFF, NOBODY.say(turn.language))
        previous = await self.store.read(pausing.previous_question, turn)
        earlier_team = None
        if previous:
            earlier_team = await self.route(await asyncio.to_thread(unanswered_question, previous, previous.text))
        # Words of its own may be about something else, so the question before does not decide who reads them.
        team = earlier_team if earlier_team and not says_more(turn.text) else None
        team = team or await self.route(await asyncio.to_thread(_asking, turn))
        handed_along = previous if team == earlier_team else None
        open_request = await self.store.read(pausing.open_request, turn)
        return Outcome(
            HANDOFF_REQUESTED,
            self._told(turn, A_PERSON_WILL_REPLY.say(turn.language), team, open_request),
            effects=(lambda db: pausing.ask_for_a_person(db, self.settings(), turn, team, handed_along),),
        )

    async def review(self, turn: Turn, outcome: Outcome) -> Outcome:
        """A real question that got no answer is noted as a gap, and goes to staff if there are any."""
        if turn.command or not _from_a_person(turn):
            return outcome
        if handoff := await self._handed_by_tool(turn, outcome):
            return replace(outcome, verdict=HANDOFF_BY_MODEL, text=self._told(turn, outcome.text, "", handoff))
        if outcome.verdict.kind != "unknown":
            return outcome
        is_real, taken = await self.store.read(
            lambda db: (real := is_real_question(turn.text, self.hooks.intents()), real and self.takes(db, turn))
        )
        if taken:
            verdict = Verdict("held", "handoff_unanswered", SO_HANDED_OFF.filled(reason=outcome.verdict.reason))
            return await self.with_handoff(turn, replace(outcome, verdict=verdict))
        if is_real:
            return replace(outcome, effects=(*outcome.effects, within_chat(lambda db: gaps.add(db, _asking(turn)))))
        return outcome

    async def with_handoff(self, turn: Turn, outcome: Outcome) -> Outcome:
        """The outcome, which now hands the turn's question to its team, and says so."""
        settings, asking = self.settings(), await asyncio.to_thread(_asking, turn)
        team, joined = await self.route(asking), await self.store.read(_open_in_same_words, asking)
        text = f"{outcome.text}\n\n{HANDED.say(turn.language)}".strip()
        effects = (
            *outcome.effects,
            lambda db: repository.hand_off(db, settings, asking, turn.language, turn.now, team),
        )
        return replace(outcome, text=self._told(turn, text, team, joined), effects=effects)

    async def route(self, asking: UnansweredQuestion) -> str:
        """A question that is open already stays with its team, as staff may have passed it there."""
        settings = self.settings()
        if joined := await self.store.read(_open_in_same_words, asking):
            return repository.team_of(joined)
        team = await routing.team_for(self.index, settings.section(HandoffSettings), asking.question)
        return await self.store.read(repository.staffed_team, settings, team)

    def may_hand_off(self, turn: Turn) -> bool:
        """What is said to a personal account is its owner's business."""
        return _from_a_person(turn) and not speaks_as_person(self.settings(), self.channels, turn.chat.id)

    def takes(self, db: Db, turn: Turn) -> bool:
        return self.may_hand_off(turn) and repository.accepts_follow_up(
            db, self.settings(), turn.chat.id, turn.asker.identity
        )

    async def hand_off(self, call: Call) -> bool:
        """For the model's tool."""
        turn = call.turn
        if not self.may_hand_off(turn):
            return False
        asking = await asyncio.to_thread(_asking, turn)
        team = await self.route(asking)

        def write(db: Db) -> bool:
            if taken := self.takes(db, turn):
                repository.hand_off(db, self.settings(), asking, turn.language, turn.now, team)
            return taken

        return await call.job.commit(write)

    def on_arrival(self, db: Db, arrival: Arrival) -> None:
        event = arrival.event
        if event.kind == "recall":
            repository.retract_question(db, arrival.message, arrival.now)
        elif event.quoted and event.group is not None and not (event.mentioned or event.bot or event.backlog):
            quoted = [m for m in messages.waiting(db, arrival.chat) if m.text == event.quoted]
            others = [message for message in quoted if message.sender != arrival.sender]
            if others and repository.is_staff(self.settings(), person_of(db, self.settings(), arrival.sender)):
                _stand_down(db, others[:1], STAFF_REPLIED, arrival.now)

    def cancel_for_staff(self, db: Db, handoff: Approval, now: float) -> None:
        """Staff are replying, so we drop what we were writing to that asker. A new question goes to staff."""
        waiting = messages.waiting(db, handoff.chat)
        theirs = [m for m in waiting if m.sender == handoff.asker and not (m.injected or parse_command(m.text))]
        theirs = [m for m in theirs if m.mentioned or m.chat == m.sender]
        if not theirs:
            return
        request = repository.request_of(handoff)
        asking = unanswered_question(theirs[-1], "\n".join(message.text for message in theirs))
        repeats = asking.wording == unanswered_question(theirs[-1], request.question).wording
        if repeats or self.hooks.intents().social(asking.question):
            _stand_down(db, theirs, STAFF_REPLIED, now)
        else:
            _stand_down(db, theirs, HANDED_ON, now)
            language = language_of(asking.question, request.language)
            # It may be about anything, so it goes to the default team.
            repository.open_takeover(db, self.settings(), asking, language, now)
            outbox.post(db, asking.chat, HANDED.say(language), now, cause=f"handed:{asking.message}")

    async def _handed_by_tool(self, turn: Turn, outcome: Outcome) -> Approval | None:
        if not any(step.kind == "tool" and step.text.startswith("hand_off") for step in outcome.steps):
            return None
        return await self.store.read(lambda db: approvals.get(db, gaps.handoff_of(db, turn.messages[-1].id) or 0))

    def _told(self, turn: Turn, text: str, team: str, handoff: Approval | None) -> str:
        """Adds when to expect an answer: to `handoff` if that is open already, else to a new one for `team`."""
        settings = self.settings()
        if handoff:
            team, due = repository.team_of(handoff), repository.request_of(handoff).due
        else:
            due = repository.due_time(settings, team, HandoffRequest("question", turn.text, turn.language), turn.now)
        expected = targets.expectation(settings, team, due, turn.now, turn.asker.timezone, turn.language)
        return f"{text}\n\n{expected}".strip() if expected else text


def _asking(turn: Turn) -> UnansweredQuestion:
    return unanswered_question(turn.messages[-1], turn.text)


def _open_in_same_words(db: Db, asking: UnansweredQuestion) -> Approval | None:
    return approvals.get(db, gaps.open_handoff(db, asking.wording) or 0)


def _from_a_person(turn: Turn) -> bool:
    typed = bool(turn.messages) and not any(message.from_bot or message.injected for message in turn.messages)
    return typed and turn.addressed_to_us


def _stand_down(db: Db, theirs: list[Message], verdict: Verdict, now: float) -> None:
    first = theirs[0]
    if messages.waiting(db, first.chat)[0].sender == first.sender:
        jobs.restart(db, TakeTurn(first.chat), now)
    record_silence(db, first.chat, first.sender, [message.id for message in theirs], verdict, now)
    steps.clear(db, turn_key(first.id))
