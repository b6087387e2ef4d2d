"""The asker's side of a handoff: when a turn is handed to staff, and what the asker is told."""

from dataclasses import dataclass, replace

from yizhan.approvals.notices import HANDED
from yizhan.approvals.tables import Approval
from yizhan.config.settings import CurrentSettings
from yizhan.core.language import language_of
from yizhan.core.verdict import Verdict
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
from yizhan.pipeline.turn import PendingWrite, parse_command
from yizhan.plugin import Db, Outcome, Phrase, Turn, answered
from yizhan.plugins.handoff import pausing, repository
from yizhan.plugins.handoff.triggers import wants_a_person
from yizhan.plugins.knowledge.api import gaps, is_real_question, unanswered_question

SO_HANDED_OFF = Phrase("{reason}, so it was handed to staff", "{reason}，已转给同事")
STAFF_REPLIED = Verdict("ignored", "staff_replied", Phrase("a member of staff replied first", "同事已经先回复了"))
HANDED_ON = Verdict(
    "held",
    "staff_replying",
    Phrase("a member of staff was replying, so it was handed to them", "同事正在回复，已转给对方"),
)

A_PERSON_WILL_REPLY = Phrase(
    "I have asked a colleague to take over, and will pass on what you write. Send /resume to talk to me again.",
    "已为你转人工，你的消息我会转达给同事。想继续问我，请发送 /resume。",
)
NOBODY = Phrase("Sorry, nobody has been set up here to take over from me.", "抱歉，这里还没有安排人工服务。")

HANDOFF_REQUESTED = Verdict("held", "handoff_requested", Phrase("they asked for a person", "要求转人工"))
NO_STAFF = answered(
    "no_staff", Phrase("they asked for a person, and nobody is set up", "要求转人工，但还没有安排人工服务")
)
HANDOFF_BY_MODEL = Verdict("held", "handoff_by_model", Phrase("the model handed it to staff", "模型把问题转给了同事"))


@dataclass(frozen=True)
class HandoffService:
    store: Store
    settings: CurrentSettings
    channels: ChannelRegistry
    hooks: PipelineHooks

    def matches(self, turn: Turn) -> bool:
        return wants_a_person(turn.text) and self.may_hand_off(turn)

    async def respond(self, turn: Turn, _: object) -> Outcome:
        if not await self.store.read(repository.is_staffed, self.settings()):
            return Outcome(NO_STAFF, NOBODY.say(turn.language))
        return Outcome(
            HANDOFF_REQUESTED,
            A_PERSON_WILL_REPLY.say(turn.language),
            effects=(lambda db: pausing.ask_for_a_person(db, self.settings(), turn),),
        )

    async def review(self, turn: Turn, outcome: Outcome) -> Outcome:
        """A real question that got no answer is noted as a gap, and goes to staff if there are any."""
        if turn.command or not _from_a_person(turn):
            return outcome
        if await self._handed_by_tool(turn, outcome):
            return replace(outcome, verdict=HANDOFF_BY_MODEL)
        if outcome.verdict.kind != "unknown":
            return outcome
        effect, handed = await self.store.read(self._plan, turn)
        outcome = replace(outcome, effects=(*outcome.effects, effect)) if effect else outcome
        if not handed:
            return outcome
        verdict = Verdict("held", "handoff_unanswered", SO_HANDED_OFF.filled(reason=outcome.verdict.reason))
        return replace(outcome, verdict=verdict, text=f"{outcome.text}\n\n{HANDED.say(turn.language)}".strip())

    def may_hand_off(self, turn: Turn) -> bool:
        """What is said to a personal account is its owner's business."""
        return _from_a_person(turn) and not speaks_as_person(self.settings(), self.channels, turn.chat.id)

    def takes(self, db: Db, turn: Turn) -> bool:
        return self.may_hand_off(turn) and repository.accepts_follow_up(
            db, self.settings(), turn.chat.id, turn.asker.identity
        )

    def hand_off(self, db: Db, turn: Turn) -> bool:
        if not self.takes(db, turn):
            return False
        repository.hand_off(
            db, self.settings(), unanswered_question(turn.messages[-1], turn.text), turn.language, turn.now
        )
        return True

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
        """Staff are replying, so we drop what we were writing to that asker. A new question in it goes to them."""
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
            repository.open_takeover(db, self.settings(), asking, language, now)
            outbox.post(db, asking.chat, HANDED.say(language), now, cause=f"handed:{asking.message}")

    async def _handed_by_tool(self, turn: Turn, outcome: Outcome) -> bool:
        if not any(step.kind == "tool" and step.text.startswith("hand_off") for step in outcome.steps):
            return False
        return await self.store.read(gaps.handoff_of, turn.messages[-1].id) is not None

    def _plan(self, db: Db, turn: Turn) -> tuple[PendingWrite | None, bool]:
        if not is_real_question(turn.text, self.hooks.intents()):
            return None, False
        settings, asking = self.settings(), unanswered_question(turn.messages[-1], turn.text)
        if self.takes(db, turn):
            return lambda db: repository.hand_off(db, settings, asking, turn.language, turn.now), True
        return lambda db: gaps.add(db, asking), False


def _from_a_person(turn: Turn) -> bool:
    typed = bool(turn.messages) and not any(message.from_bot or message.injected for message in turn.messages)
    return typed and turn.addressed_to_us


def _stand_down(db: Db, theirs: list[Message], verdict: Verdict, now: float) -> None:
    first = theirs[0]
    if messages.waiting(db, first.chat)[0].sender == first.sender:
        jobs.restart(db, TakeTurn(first.chat), now)
    record_silence(db, first.chat, first.sender, [message.id for message in theirs], verdict, now)
    steps.clear(db, turn_key(first.id))
