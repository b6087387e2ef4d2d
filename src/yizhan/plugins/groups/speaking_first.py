"""Breaks a silence. Only a person's message schedules a try, so a chat that stays quiet costs nothing."""

import logging
from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

from yizhan.agent.citations import UNKNOWN_MARK, strip_citations
from yizhan.agent.history import History, load_history
from yizhan.agent.profiles import persona_of
from yizhan.agent.prompt import Prompt, question_message, system_message
from yizhan.agent.tasks import task_turn
from yizhan.config.settings import CurrentSettings
from yizhan.core.clock import Clock
from yizhan.core.frozen import frozen
from yizhan.core.model import Completion, Model, ModelError, ModelRequest, room_for_messages
from yizhan.core.profile import Profile
from yizhan.db.store import Store
from yizhan.jobs import work as jobs
from yizhan.pipeline import outbox
from yizhan.pipeline.commit import record_trace
from yizhan.pipeline.hooks import PipelineHooks
from yizhan.pipeline.tables import expectations, messages
from yizhan.pipeline.tables.messages import Message
from yizhan.plugin import Db, Job, Outcome, Turn
from yizhan.plugins.groups import openers, tables
from yizhan.plugins.groups.config import GroupChatSettings
from yizhan.plugins.groups.group_state import after_message
from yizhan.plugins.groups.service import load

CUE = (
    "Nobody sent this: the chat has gone quiet. If something said earlier is worth following up, write one short, "
    "friendly message that does so, in the language of the chat. Do not repeat yourself, and state no new facts. "
    f"If there is nothing, or the talk had come to its end, reply with only {UNKNOWN_MARK}."
)
CUE_SPEAKER = "the clock"

log = logging.getLogger(__name__)


@frozen
class StartConversation(jobs.JobSpec):
    kind = "speak_first"
    chat: str
    after: int
    """The last message that a person wrote there."""

    @property
    def key(self) -> str:
        return self.chat


@frozen
class _Silence:
    turn: Turn
    history: History
    persona: Profile


@frozen
class ConversationStarter:
    store: Store
    settings: CurrentSettings
    clock: Clock
    model: Model
    hooks: PipelineHooks

    def after_turn(self, db: Db, turn: Turn, outcome: Outcome, trace: int) -> None:
        manners, last = self.settings().section(GroupChatSettings), turn.messages[-1]
        if not manners.speaks_first(turn.chat.id):
            return
        if outcome.verdict.shut_out or last.from_bot or last.injected or turn.command or not self.model.configured:
            return
        if not turn.chat.is_group:  # A group's share is earned in `GroupBehaviour`.
            state, _ = load(db, turn.chat.id, turn.asker.identity)
            state = after_message(state, last.at, 0, manners.share * len(turn.messages))
            tables.put(db, turn.chat.id, tables.WHOLE_CHAT, vars(state))
        now = self.clock.now()
        jobs.add(db, StartConversation(turn.chat.id, last.id), now, due=now + manners.lull_minutes * 60)

    async def speak(self, job: Job[StartConversation]) -> None:
        if (lull := await self.store.read(self._silence, job.work)) is None:
            return
        try:
            completion = await self.model.complete(await self._request(lull))
        except ModelError as error:
            log.info("Not speaking first in %s: %s", job.work.chat, error)
            return
        await job.finish(self._record, job.work, lull, completion)

    def _silence(self, db: Db, work: StartConversation) -> _Silence | None:
        """None unless all is clear for us to speak."""
        settings, now, last = self.settings(), self.clock.now(), messages.get(db, work.after)
        if (
            last is None
            or not settings.section(GroupChatSettings).speaks_first(work.chat)
            or messages.waiting(db, work.chat)
        ):
            return None
        turn = task_turn(db, settings, f"opener:{last.id}", last.sender, work.chat, "", now)
        turn = replace(turn, messages=(_cue(last, now),))
        persona = persona_of(turn.chat, settings.profiles) or Profile()
        if persona.documents_only or last.conversation != turn.chat.conversation or self._is_barred(db, turn):
            return None
        (state, _), (latest,) = load(db, work.chat, last.sender), messages.latest(db, work.chat, 1)
        local = datetime.fromtimestamp(now, self._zone(turn))
        if verdict := openers.reason_not_to_open(state, settings.section(GroupChatSettings), latest.at, local):
            log.debug("Not speaking first in %s: %s", work.chat, verdict.reason.en)
            return None
        return _Silence(turn, load_history(db, turn), persona)

    def _is_barred(self, db: Db, turn: Turn) -> bool:
        chat, speaker, hooks = turn.chat.id, turn.asker.identity, self.hooks
        return bool(
            any(paused(db, turn) for paused in hooks.paused)
            # Their "yes" to us would be taken for the answer to what they were asked before.
            or expectations.get(db, speaker, chat, turn.now)
            or any(withholds(turn) for withholds in hooks.withholds)
            or hooks.filtered(db, turn)
        )

    def _zone(self, turn: Turn) -> ZoneInfo:
        return self.settings().zone if turn.chat.is_group else turn.asker.timezone

    async def _request(self, lull: _Silence) -> ModelRequest:
        turn, persona = lull.turn, lull.persona
        instructions = [await instruct(turn) for instruct in self.hooks.instructions]
        system = system_message(self.settings().agent.prompt, persona.prompt, *instructions)
        cued = replace(turn, text=CUE, asker=replace(turn.asker, name=CUE_SPEAKER, timezone=self._zone(turn)))
        prompt = Prompt(system, lull.history.exchanges, question_message(cued, lull.history.unseen, ()))
        return ModelRequest(
            prompt.fit((), room_for_messages(self.settings().context_tokens(persona.model))),
            chat=turn.chat.id,
            person="" if turn.chat.is_group else turn.asker.identity,
            purpose="opener",
            background=True,
            prefer=persona.model,
        )

    def _record(self, db: Db, work: StartConversation, lull: _Silence, completion: Completion) -> None:
        if messages.get(db, work.after) is None:
            return  # They were erased meanwhile, and a trace would name them.
        turn, provenance, now = lull.turn, lull.history.provenance, self.clock.now()
        text = "" if UNKNOWN_MARK in completion.text or completion.cut_short else strip_citations(completion.text)
        verdict = openers.SPOKE if text else openers.NOTHING_TO_SAY
        # Somebody may have written, paused the chat or had something forgotten while the model worked.
        if (still := self._silence(db, work)) is None or still.history != lull.history:
            verdict = openers.OVERTAKEN
        why = Outcome(
            verdict,
            audiences=tuple(provenance.audiences),
            rests_on=provenance.entries,
            usage=completion.usage,
            model_calls=1,
        )
        trace = record_trace(db, work.chat, turn.asker.identity, why, now, now - turn.now)
        state, _ = load(db, work.chat, turn.asker.identity)
        tables.put(db, work.chat, tables.WHOLE_CHAT, vars(openers.after_attempt(state, now)))
        if verdict == openers.SPOKE:
            outbox.post(db, work.chat, text, now, cause=turn.key, trace=trace, provenance=provenance)


def _cue(last: Message, now: float) -> Message:
    """Stands for a message after all the others, so that the gate and the history work as in any turn. Not stored."""
    return replace(last, id=messages.END, text="", at=now, details=messages.details(mentioned=True, injected=True))
