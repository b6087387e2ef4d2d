"""Gathers the facts for group manners, and keeps each chat's state up to date."""

from datetime import datetime
from functools import partial

from yizhan.config.settings import CurrentSettings
from yizhan.core.frozen import frozen
from yizhan.core.verdict import Verdict
from yizhan.jobs.job import RetryAt
from yizhan.pipeline.addressing import Addressing
from yizhan.pipeline.hooks import LookFirst
from yizhan.pipeline.tables import messages
from yizhan.plugin import Db, Outcome, Phrase, Turn
from yizhan.plugins.groups import bot_loops, joining, sleep, tables
from yizhan.plugins.groups.bot_loops import BotLoopState
from yizhan.plugins.groups.config import GroupChatSettings
from yizhan.plugins.groups.group_state import GroupState, after_message, after_reply, repeated
from yizhan.plugins.groups.message_features import MessageFeatures, features_of
from yizhan.plugins.groups.topics import TopicMatcher

SLEEPING = Phrase("I am asleep until {end:%H:%M}. If it cannot wait, call me twice more, or message me directly.")
RECHECK_SECONDS = 2.0
"""While a remark waits to be taken up it holds the chat, so this is the longest that it delays a mention."""


@frozen
class GroupBehaviour:
    settings: CurrentSettings
    addressing: Addressing
    topics: TopicMatcher

    def screen(self, db: Db, turn: Turn) -> Verdict | None:
        addressed = self.addressing.to_us(turn)
        if not self._concerns(turn, addressed):
            return None
        state, partner = load(db, turn.chat.id, turn.asker.identity)
        remark = self._remark(turn)
        if self._is_night(turn, addressed) and (verdict := sleep.sleeping(state, remark.at, addressed=addressed)):
            return verdict
        if (remark.from_bot or not turn.asker.owner) and (verdict := bot_loops.looping(partner, remark)):
            return verdict
        if not addressed:
            return self._consider_joining(db, turn, state, partner, remark)
        plain = turn.chat.is_group and not turn.expected and not any(m.attachments for m in turn.messages)
        return repeated(state, remark, addressed=True) if plain else None

    def joins_in(self, turn: Turn) -> bool:
        return self._concerns(turn, addressed=False)

    def after_turn(self, db: Db, turn: Turn, outcome: Outcome, trace: int) -> None:
        addressed, manners = self.addressing.to_us(turn), self.settings().section(GroupChatSettings)
        if outcome.verdict.shut_out or not self._concerns(turn, addressed):
            return
        state, partner = load(db, turn.chat.id, turn.asker.identity)
        remark = self._remark(turn)
        on_topic = bool(self.topics.known(remark.text, manners.topics))
        interest = 1.0 if addressed else joining.interest_in(remark, partner, manners, on_topic=on_topic)
        state = after_message(state, remark.at, interest, 0 if remark.from_bot else manners.share * len(turn.messages))
        # A model call that came to nothing uses up a share too, so that the share also caps the cost.
        if outcome.text or outcome.files or outcome.model_calls:
            state = after_reply(state, remark if not addressed or _is_retort(turn, outcome) else None)
        if addressed and self._is_night(turn, addressed):
            state = sleep.after_call(state, remark.at, woken=outcome.verdict != sleep.ASLEEP)
            if state.calls == 1 and manners.sleep_hours:
                self.addressing.explain_silence(
                    db, turn, SLEEPING.say(turn.language, end=manners.sleep_hours[1]), trace
                )
        tables.put(db, turn.chat.id, tables.WHOLE_CHAT, vars(state))
        if outcome.verdict in (bot_loops.BOT_LOOP, bot_loops.LIKELY_LOOP):
            tables.put(db, turn.chat.id, turn.asker.identity, vars(bot_loops.after_stop(partner, remark)))
        elif outcome.verdict.kind != "ignored":
            partner = bot_loops.after_answer(partner, remark, turn.now, errand=outcome.expects is not None)
            tables.put(db, turn.chat.id, turn.asker.identity, vars(partner))

    def _concerns(self, turn: Turn, addressed: bool) -> bool:
        """Manners leave alone a person's direct chat, their commands, and turns that we started ourselves."""
        if not addressed:
            return not turn.command and self.settings().section(GroupChatSettings).joins(turn.chat.id)
        in_talk = turn.chat.is_group and not turn.command
        return any(message.from_bot or (in_talk and not message.injected) for message in turn.messages)

    def _consider_joining(
        self, db: Db, turn: Turn, state: GroupState, partner: BotLoopState, remark: MessageFeatures
    ) -> Verdict | None:
        manners = self.settings().section(GroupChatSettings)

        def reason_against(*, on_topic: bool) -> Verdict | None:
            interest = joining.interest_in(remark, partner, manners, on_topic=on_topic)
            return joining.reason_not_to_join(state, remark, interest, manners, turn.now)

        on_topic = self.topics.known(remark.text, manners.topics)
        if verdict := reason_against(on_topic=bool(on_topic)):
            # A remark is embedded only when its meaning would decide.
            if on_topic is None and not remark.social and not reason_against(on_topic=True):
                raise LookFirst(turn.now, partial(self.topics.look, remark.text, manners.topics))
            return verdict
        since = messages.waiting(db, turn.chat.id)[len(turn.messages) :]
        if len(since) >= joining.MOVED_ON_AFTER or self.addressing.mentions_us(since, in_group=True):
            return joining.MOVED_ON
        if turn.now < (due := joining.join_time(state, remark)):
            raise RetryAt(min(due, turn.now + RECHECK_SECONDS), "waiting to see whether somebody else answers")
        return None

    def _remark(self, turn: Turn) -> MessageFeatures:
        """From the messages as they came, which read the same before and after their media became text."""
        last = turn.messages[-1]
        text = "\n".join(message.text for message in turn.messages)
        intents = self.addressing.hooks.intents()
        return features_of(text, last.at, intents, quotes=bool(last.quoted), from_bot=last.from_bot)

    def _is_night(self, turn: Turn, addressed: bool) -> bool:
        settings = self.settings()
        hours = settings.section(GroupChatSettings).sleep_hours
        if hours is None or not turn.chat.is_group or (addressed and turn.asker.owner):
            return False
        return sleep.is_night(hours, datetime.fromtimestamp(turn.messages[-1].at, settings.zone).time())


def load(db: Db, chat: str, sender: str) -> tuple[GroupState, BotLoopState]:
    state, partner = tables.get(db, chat, sender)
    return GroupState(**state), BotLoopState(**partner)


def _is_retort(turn: Turn, outcome: Outcome) -> bool:
    """Mere words, which everyone has read. Two people who each log "lunch 25" must both be served."""
    kind = outcome.verdict.kind
    did_nothing = outcome.model_calls == 1 or kind == "unknown" or (outcome.fixed_reply and kind == "answered")
    return did_nothing and turn.readers.may_see_all(outcome.needs)
