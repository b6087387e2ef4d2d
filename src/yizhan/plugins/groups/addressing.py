"""Gathers the facts on whether a turn was meant for us, and gives the gate's few notices."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from yizhan.db.connection import Db
from yizhan.pipeline import outbox
from yizhan.pipeline.channel_registry import ChannelRegistry
from yizhan.pipeline.hooks import Feature
from yizhan.pipeline.tables.messages import Message
from yizhan.pipeline.turn import Turn, parse_command
from yizhan.plugins.groups.addressing_policy import addressed


@dataclass(frozen=True)
class Addressing:
    features: Callable[[], Feature]
    links: ChannelRegistry

    def to_us(self, turn: Turn) -> bool:
        """A task, which has no messages, is ours too."""
        return not turn.messages or self.mentions_us(turn.messages, in_group=turn.chat.is_group)

    def mentions_us(self, said: Sequence[Message], *, in_group: bool) -> bool:
        typed = {command[0] for message in said if (command := parse_command(message.text))}
        return addressed(
            in_group=in_group,
            mentioned=any(message.mentioned for message in said),
            our_command=bool(typed) and any(ours.name in typed for ours in self.features().commands),
        )

    def explain_silence(self, db: Db, turn: Turn, text: str, trace: int) -> None:
        """Not to a bot, which would answer it, and not in the name of a person whose account we use."""
        channel, last = self.links.get(turn.chat.channel), turn.messages[-1]
        if not last.from_bot and not (channel and channel.limits.as_person):
            outbox.post(db, turn.chat.id, text, turn.now, cause=turn.key, answering=last, trace=trace)
