"""Whether a turn was meant for us, and the few notices that explain a silence."""

from collections.abc import Sequence

from yizhan.core.frozen import frozen
from yizhan.core.language import Phrase
from yizhan.core.verdict import Verdict
from yizhan.db.connection import Db
from yizhan.pipeline import outbox
from yizhan.pipeline.channel_registry import ChannelRegistry
from yizhan.pipeline.hooks import PipelineHooks
from yizhan.pipeline.tables.messages import Message
from yizhan.pipeline.turn import Turn

NOT_TO_US = Verdict("ignored", "not_addressed", Phrase("it was said in a group, and not to us"))


def is_to_us(turn: Turn, hooks: PipelineHooks) -> bool:
    """A task, which has no messages, is ours too."""
    return not turn.messages or not turn.chat.is_group or _calls_us(turn.messages, hooks)


def _calls_us(said: Sequence[Message], hooks: PipelineHooks) -> bool:
    return any(message.mentioned or hooks.command_in(message.text) for message in said)


@frozen
class Addressing:
    hooks: PipelineHooks
    channels: ChannelRegistry

    def to_us(self, turn: Turn) -> bool:
        return is_to_us(turn, self.hooks)

    def mentions_us(self, said: Sequence[Message], *, in_group: bool) -> bool:
        return not in_group or _calls_us(said, self.hooks)

    def explain_silence(self, db: Db, turn: Turn, text: str, trace: int) -> None:
        """Not to a bot, which would answer it, and not in the name of a person whose account we use."""
        channel, last = self.channels.get(turn.chat.channel), turn.messages[-1]
        if not last.from_bot and not (channel and channel.limits.as_person):
            outbox.post(db, turn.chat.id, text, turn.now, cause=turn.key, answering=last, trace=trace)
