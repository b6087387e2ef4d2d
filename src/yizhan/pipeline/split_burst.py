"""Splits a burst that holds a request and something else, such as an expense and then a question.

A responder reads one request, so given both it would drop one of them. What is split off waits for the next turn.
"""

from collections.abc import Sequence
from dataclasses import replace

from yizhan.core.language import language_of
from yizhan.db.connection import Db
from yizhan.pipeline.build_turn import text_of
from yizhan.pipeline.hooks import PipelineHooks
from yizhan.pipeline.intents import GREETING, is_phrased_as_question
from yizhan.pipeline.tables import messages
from yizhan.pipeline.tables.messages import Message
from yizhan.pipeline.turn import Turn


async def split_burst(turn: Turn, hooks: PipelineHooks) -> Turn:
    said, intents = turn.messages, hooks.intents()
    if any(message.attachments for message in said) or (turn.chat.is_group and not said[0].mentioned):
        return turn

    async def request_in(part: Turn) -> object:
        for responder in () if intents.social(part.text) == GREETING else hooks.responders:
            if responder.splits_bursts and (match := await responder.match(part)) and responder.stands_alone(match):
                return match
        return None

    requests: dict[int, object] = {}
    for place, message in enumerate(said):
        if len(requests) < 2 and (request := await request_in(_only(turn, [message]))):
            requests[place] = request
    if not requests:
        return turn
    place = min(requests)
    others = [message.text for message in said if message is not said[place] and not intents.social(message.text)]
    if len(requests) == 1 and not any(map(is_phrased_as_question, others)):
        # The others belong to the request if they change how it is read, such as by giving its time.
        whole = await request_in(turn)
        if whole and (not others or whole != requests[place]):
            return turn
    return _only(turn, said[: place or 1])


def keep_addressed(db: Db, rest: Sequence[Message]) -> None:
    """The mention that began a burst in a group holds for all its parts."""
    for message in map(_addressed, rest):
        messages.rewrite(db, message.id, text=message.text, details=message.details, state=message.state)


def _only(turn: Turn, said: Sequence[Message]) -> Turn:
    text = text_of(said)
    part = tuple(map(_addressed, said) if turn.chat.is_group else said)
    return replace(turn, messages=part, text=text, language=turn.asker.language or language_of(text, turn.language))


def _addressed(message: Message) -> Message:
    return replace(message, details=message.details | messages.details(mentioned=True))
