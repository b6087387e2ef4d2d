"""Finds the conversation that an API client's history belongs to, or begins one with that history."""

import hashlib
import json
from collections.abc import Sequence
from itertools import takewhile
from typing import Literal

from yizhan.agent.prompt import tokens_in
from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.core.readers import person_audience
from yizhan.core.sources import Provenance
from yizhan.db.connection import Db
from yizhan.identity.end_users import account_of
from yizhan.identity.tables import chats
from yizhan.pipeline.tables import conversations, exchanges, messages, traces
from yizhan.pipeline.tables.exchanges import Exchange
from yizhan.pipeline.tables.messages import Message
from yizhan.pipeline.turn import Turn, parse_command
from yizhan.pipeline.why import VERDICTS

LOOK_BACK = 500
"""Messages. A history that ended longer ago begins a new conversation."""
LONGEST_PREVIOUS = 500
MOST_MISSED = 20
DECISIONS = ("approve", "reject")
INSTRUCTIONS = "The asker's chat client adds these instructions. Follow them where they agree with those above:\n{}"


@frozen
class Line:
    role: Literal["user", "assistant"]
    text: str


@frozen
class Transcript:
    """A request, as its client sees the conversation."""

    instructions: str
    history: tuple[Line, ...]
    question: str

    @property
    def details(self) -> Json:
        """Kept with the question's message, and so erased with it."""
        previous = next((line.text for line in reversed(self.history) if line.role == "user"), "")
        digest = _digest([*self.history, Line("user", self.question)])
        return messages.details(instructions=self.instructions, transcript=digest, previous=previous[:LONGEST_PREVIOUS])


async def client_instructions(turn: Turn) -> str:
    given = turn.messages[-1].details.get("instructions") if turn.messages else None
    return INSTRUCTIONS.format(given) if given else ""


def find_conversation(db: Db, chat: str, history: Sequence[Line]) -> int | None:
    """The one that holds exactly this history and nothing after it. It also has the sources and tools' results."""
    if not history or history[-1].role != "assistant":
        return None
    digest, answer, seen = _digest(history[:-1]), history[-1].text, set()
    for message in reversed(messages.latest(db, chat, LOOK_BACK)):
        if message.role == "user" and message.conversation not in seen:
            seen.add(message.conversation)
            # A stream whose text began again ends with the reply.
            if message.details.get("transcript") == digest and f"\n\n{answer}".endswith(f"\n\n{reply_to(db, message)}"):
                return message.conversation
    return None


def begin_conversation(db: Db, chat: str, history: Sequence[Line], upto: int, now: float) -> None:
    """`upto` is the question's message. The history is shown to the model, and nothing in it is carried out."""
    if conversations.messages_of(db, chat, chats.get(db, chat).conversation, 1):
        conversations.start(db, chat, now)
    # Whatever the earlier answers rested on is not known, so they count as private.
    provenance, parts = Provenance(audiences=frozenset({person_audience(chat)})), list[list[Json]]()
    for line in history:
        if not parts or (line.role == "user" and parts[-1][-1]["role"] == "assistant"):
            parts.append([])
        parts[-1].append({"role": line.role, "content": line.text})
    number = chats.get(db, chat).conversation
    for said in parts:
        exchanges.add(db, chat, number, Exchange(upto, 0, said, tokens_in(said), {}, provenance))


def is_decision(text: str) -> bool:
    return (parse_command(text) or ("",))[0] in DECISIONS


def reply_to(db: Db, asked: Message) -> str:
    """With the request for approval that held it, or with what followed from a decision."""
    trace = traces.get(db, asked.trace) if asked.trace else None
    if trace is None:
        return ""
    if trace.verdict == "held" or is_decision(asked.text):
        later = messages.following(db, asked.chat, asked.id, LOOK_BACK)
        said = list(takewhile(lambda each: each.role == "assistant", later))
    else:
        said = messages.of_trace(db, trace.id)
    texts = [each.text for each in said if (each.role, each.chat) == ("assistant", asked.chat) and not each.is_progress]
    reply = "\n\n".join(texts).strip() or VERDICTS[trace.verdict].say("en", reason=trace.reason)
    return "\n\n".join([reply, *_missed(db, asked)]).strip()


def _missed(db: Db, asked: Message) -> list[str]:
    """An end user has no web chat, so what came since their last answer, such as an alert, comes with this one."""
    if account_of(asked.chat) == asked.chat:
        return []
    said = [each for each in messages.latest(db, asked.chat, MOST_MISSED, before=asked.id) if not each.is_progress]
    since = list(takewhile(lambda each: each.role == "assistant", reversed(said)))[::-1]
    last = said[-len(since) - 1] if len(said) > len(since) else None

    def was_returned(posted: Message) -> bool:
        if last is None or posted.trace is None:
            return False
        return posted.trace == last.trace or is_decision(last.text)

    # A request for approval is in no conversation. It comes again, unless this is the decision that it asked for.
    wanted = (each for each in since if each.conversation is not None or not is_decision(asked.text))
    return [each.text for each in wanted if not was_returned(each)]


def _digest(lines: Sequence[Line]) -> str:
    return hashlib.sha256(json.dumps([[line.role, line.text] for line in lines]).encode()).hexdigest()[:32]
