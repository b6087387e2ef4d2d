"""When to speak in a group."""

from yizhan.app.space import Space
from yizhan.conversation.turn import Turn
from yizhan.core.verdict import Verdict
from yizhan.gate.addressing import addressed
from yizhan.store.db import Db
from yizhan.turns.feature import Feature


def build(space: Space) -> Feature:
    def screen(db: Db, turn: Turn) -> Verdict | None:
        command = turn.command
        return addressed(
            in_group=turn.chat.is_group,
            mentioned=any(message.mentioned for message in turn.messages),
            our_command=command is not None and any(ours.name == command[0] for ours in space.features.commands),
        )

    return Feature(screens=[screen])
