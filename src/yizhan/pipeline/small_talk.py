"""Pleasantries, which need neither the documents nor staff, and seldom a model."""

import re

from yizhan.config.settings import CurrentSettings
from yizhan.core.frozen import frozen
from yizhan.core.language import Phrase
from yizhan.core.verdict import Verdict
from yizhan.db.connection import Db
from yizhan.db.store import Store
from yizhan.pipeline.hooks import PipelineHooks
from yizhan.pipeline.intents import ACKNOWLEDGE, GOODBYE, GREETING, THANKS
from yizhan.pipeline.tables import messages
from yizhan.pipeline.turn import Outcome, Responder, Turn, parse_command

COURTESY = Verdict("answered", "small_talk", Phrase("it was a pleasantry"), counts_as="other")
NO_REPLY_NEEDED = Verdict("ignored", "small_talk_ignored", Phrase("it was a pleasantry that needs no reply"))
REPLIES = {
    GREETING: Phrase("Hello! Ask me a question, or send /help to see what I can do."),
    THANKS: Phrase("You're welcome."),
    GOODBYE: Phrase("Bye for now."),
}
LOOK_BACK = 20
_INVITES_A_REPLY = r"(?i)\?(?!\w)|？|吗|是否|确认|如需|如果需要|告诉我|confirm|let me know|if you|shall i|would you"


@frozen
class SmallTalk:
    store: Store
    settings: CurrentSettings
    hooks: PipelineHooks

    @property
    def responder(self) -> Responder[str]:
        return Responder(self._matches, self._respond, splits_bursts=False, for_guests=True)

    def _matches(self, turn: Turn) -> str | None:
        typed = not any(message.attachments or message.injected for message in turn.messages)
        return self.hooks.intents().social(turn.text) if typed else None

    async def _respond(self, turn: Turn, intent: str) -> Outcome | None:
        settings = self.settings()
        if settings.models and (intent not in (THANKS, ACKNOWLEDGE) or await self.store.read(_we_asked, turn)):
            return None
        # Answering each thanks in a row is how two polite programs never stop.
        said_before = intent != GREETING and self.hooks.intents().social(turn.previous) == intent
        if intent not in REPLIES or said_before:
            return Outcome(NO_REPLY_NEEDED)
        return Outcome(COURTESY, REPLIES[intent].say(turn.language))


def _we_asked(db: Db, turn: Turn) -> bool:
    """Whether the message being replied to, or else our last, was a question or an offer. Then "ok" is an answer."""
    recent = messages.latest(db, turn.chat.id, LOOK_BACK)
    commands = {message.trace for message in recent if parse_command(message.text)} - {None}
    ours = [message.text for message in recent if message.role == "assistant" and message.trace not in commands]
    # In a group, our last message may have been for somebody else.
    candidates = [turn.messages[-1].quoted, *ours[-3 if turn.chat.is_group else -1 :]]
    return any(re.search(_INVITES_A_REPLY, text) for text in candidates)
