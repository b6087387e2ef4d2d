"""Holds replies back for review, and is the last check on whatever is about to leave in a person's name."""

from dataclasses import replace
from functools import partial

from yizhan.approvals.notices import HANDED
from yizhan.config.settings import CurrentSettings
from yizhan.core.clock import Clock
from yizhan.core.frozen import frozen
from yizhan.db.store import Store
from yizhan.identity.directory import person_of
from yizhan.identity.tables.chats import Chat
from yizhan.pipeline import outbox
from yizhan.pipeline.fallback import WITHOUT_MODEL
from yizhan.pipeline.hooks import Arrival, PipelineHooks
from yizhan.pipeline.tables import messages
from yizhan.pipeline.tables.messages import Message
from yizhan.plugin import Db, Outcome, Phrase, Turn
from yizhan.plugins.drafts import repository as drafts
from yizhan.plugins.drafts import scheduled as scheduled_drafts
from yizhan.plugins.drafts import takeover
from yizhan.plugins.drafts.config import DraftMode, DraftSettings
from yizhan.plugins.drafts.personal_accounts import PersonalAccounts, owner_wrote
from yizhan.plugins.drafts.policy import ProposedReply, mode_for, review_verdict
from yizhan.plugins.drafts.repository import ReplyDraft

BEING_CHECKED = Phrase("A colleague will check my reply before I send it.")
MADE_A_DRAFT = Phrase("it would have been sent in a person's name, so it became a draft").en
CHANGED = Phrase("the message that it answered was changed").en


@frozen
class DraftReview:
    store: Store
    settings: CurrentSettings
    clock: Clock
    personal: PersonalAccounts
    hooks: PipelineHooks

    def withholds(self, turn: Turn) -> bool:
        return self.personal.holds(turn.chat.id) or self._mode(turn.chat.id, as_person=False) != "direct"

    async def review(self, turn: Turn, outcome: Outcome) -> Outcome:
        as_person = self.personal.holds(turn.chat.id)
        mode = self._mode(turn.chat.id, as_person=as_person)
        if (mode == "direct" and not as_person) or not (outcome.text or outcome.files):
            return outcome
        exempt = turn.command is not None and not outcome.repeats_asker
        proposed = ProposedReply(outcome.confidence, exempt, _is_plain_answer(turn, outcome))
        verdict = review_verdict(
            proposed, mode, self.settings().section(DraftSettings).unsure_below, as_person=as_person
        )
        if verdict is None:
            cleared = (partial(drafts.permit_send, clearance="answer"),) if as_person else ()
            return replace(outcome, once_said=(*outcome.once_said, *cleared))
        if outcome.verdict.kind == "held" and not as_person:
            return _only_the_notice(turn, outcome)
        hold = partial(self._hold, turn=turn, outcome=outcome, as_person=as_person)
        return replace(outcome, verdict=verdict, text="", files=(), effects=(*outcome.effects, hold))

    def on_arrival(self, db: Db, arrival: Arrival) -> None:
        event = arrival.event
        if event.kind != "message":
            drafts.withdraw_drafts(db, arrival.chat, arrival.now, CHANGED, message=arrival.message)
        elif event.own:
            self.personal.note_owner(db, arrival)
            if not event.backlog:
                drafts.withdraw_drafts(db, arrival.chat, arrival.now, takeover.REPLIED.reason.en)

    async def before_send(self, chat: Chat, message: Message) -> str | None:
        if not self.personal.holds(chat.id):
            scheduled = outbox.Scheduled.of(message)
            if scheduled is None or self._mode(chat.id, as_person=False) != "always":
                return None
            now = self.clock.now()
            return await self.store.write(
                scheduled_drafts.hold, self.settings(), chat, message, scheduled, self.hooks, now
            )
        if reason := await self.store.write(self._check, chat, message):
            return reason
        unreviewed = message.details.get("cleared") == "answer"
        return takeover.HAS_READ.reason.en if unreviewed and await self.personal.has_read(chat, message) else None

    def _mode(self, chat: str, *, as_person: bool) -> DraftMode:
        settings = self.settings()
        return (
            "direct"
            if chat in settings.people.owners
            else mode_for(settings.section(DraftSettings), chat, as_person=as_person)
        )

    def _hold(self, db: Db, *, turn: Turn, outcome: Outcome, as_person: bool) -> None:
        chat, asker = turn.chat.id, turn.asker.identity
        draft = ReplyDraft(
            to=chat if turn.readers.may_see_all(outcome.needs) else asker,
            text=outcome.text,
            files=[vars(file) for file in outcome.files],
            grounds=outcome.provenance.to_json(),
            answers=[message.id for message in turn.messages],
            language=turn.language,
            as_person=as_person,
        )
        now, cause = self.clock.now(), f"draft:{turn.key}"
        question = turn.text if turn.messages else ""
        drafts.open_draft(db, self.settings(), draft, now, cause=cause, chat=chat, asker=asker, question=question)
        if turn.messages and turn.addressed_to_us and not as_person:
            outbox.post(db, chat, BEING_CHECKED.say(turn.language), now, cause=cause, answering=turn.messages[-1])

    def _check(self, db: Db, chat: Chat, message: Message) -> str | None:
        settings, now, cleared = self.settings(), self.clock.now(), message.details.get("cleared")
        asked = messages.by_key(db, chat.id, message.reply_to) if message.reply_to else None
        if cleared == "answer":
            verdict = self.personal.taken_over(db, chat.id, asked.at if asked else message.at, now)
            return verdict.reason.en if verdict else None
        if cleared == "reviewed":
            wrote = owner_wrote(db, chat.id)
            return takeover.REPLIED.reason.en if wrote is not None and wrote >= message.at else None
        unprompted = message.reply_to is None and message.trace is None
        if person_of(db, settings, chat.id).owner or (unprompted and self._mode(chat.id, as_person=True) == "direct"):
            return None
        files = [vars(file) for file in message.attachments]
        language, answers = chat.language or settings.language, [asked.id] if asked else []
        draft = ReplyDraft(
            chat.id, message.text, files, message.provenance.to_json(), answers, language, as_person=True
        )
        asker, question = (asked.sender, asked.text) if asked else (chat.id, "")
        drafts.open_draft(
            db, settings, draft, now, cause=f"unsent:{message.id}", chat=chat.id, asker=asker, question=question
        )
        return MADE_A_DRAFT


def _only_the_notice(turn: Turn, outcome: Outcome) -> Outcome:
    """Saying that a person is being waited for needs no second person's approval. A model's words beside it would."""
    if not any(step.kind == "model" for step in outcome.steps):
        return outcome
    return replace(outcome, text=HANDED.say(turn.language), files=(), once_said=())


def _is_plain_answer(turn: Turn, outcome: Outcome) -> bool:
    return (
        outcome.verdict.kind == "answered"
        and bool(outcome.model_calls or outcome.sources)
        and turn.readers.may_see_all(outcome.needs)
        and not outcome.text.endswith(WITHOUT_MODEL.say(turn.language))
    )
