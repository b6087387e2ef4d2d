"""Parts a burst that holds an errand and something else, such as an expense and then a question.

A responder reads one request, so given both it would drop one of them. What is parted off waits for the next turn.
"""

from collections.abc import Sequence
from dataclasses import replace

from yizhan.core.language import language_of
from yizhan.db.connection import Db
from yizhan.pipeline.build_turn import text_of
from yizhan.pipeline.intents import GREETING, Intents
from yizhan.pipeline.small_talk import COURTESY
from yizhan.pipeline.tables import messages
from yizhan.pipeline.tables.messages import Message
from yizhan.pipeline.turn import Responder, Turn
from yizhan.plugins.handoff.triggers import is_phrased_as_question


async def split_burst(turn: Turn, respond: Responder, intents: Intents) -> Turn:
    said = turn.messages
    if any(message.attachments for message in said) or (turn.chat.is_group and not said[0].mentioned):
        return turn

    async def reply_to(part: Turn) -> str | None:
        """What a responder would say, if this is an errand. Nothing is done until an outcome is recorded."""
        outcome = None if intents.social(part.text) == GREETING else await respond(part)
        is_errand = outcome and outcome.verdict.kind in ("answered", "held") and outcome.verdict != COURTESY
        return outcome.text if outcome and is_errand else None

    errands: dict[int, str] = {}
    for place, message in enumerate(said):
        if len(errands) < 2 and (reply := await reply_to(_only(turn, [message]))):
            errands[place] = reply
    if not errands:
        return turn
    place = min(errands)
    others = [message.text for message in said if message is not said[place] and not intents.social(message.text)]
    if len(errands) == 1 and not any(map(is_phrased_as_question, others)):
        # The others belong to the errand if they change what comes of it, as the time of a reminder does.
        whole = await reply_to(turn)
        if whole and (not others or whole != errands[place]):
            return turn
    return _only(turn, said[: place or 1])


def keep_addressed(db: Db, rest: Sequence[Message]) -> None:
    """The mention that began a burst in a group holds for all its parts."""
    for message in map(_addressed, rest):
        messages.rewrite(db, message.id, text=message.text, details=message.details, state=message.state)


def _only(turn: Turn, said: Sequence[Message]) -> Turn:
    text = text_of(said)
    part = tuple(map(_addressed, said) if turn.chat.is_group else said)
    return replace(turn, messages=part, text=text, language=language_of(text, turn.language))


def _addressed(message: Message) -> Message:
    return replace(message, details=message.details | messages.details(mentioned=True))
