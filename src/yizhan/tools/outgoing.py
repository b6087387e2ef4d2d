"""The readers rule for outside requests: a service beyond Yizhan may read what is public, and what the asker wrote."""

import json
from collections.abc import Iterator, Sequence

from yizhan.core.json import Json
from yizhan.core.readers import ANYONE
from yizhan.db.connection import Db
from yizhan.pipeline.tables import conversations, messages
from yizhan.pipeline.tables.messages import Message
from yizhan.pipeline.turn import Turn, parse_command
from yizhan.search.tables import entries
from yizhan.tools.own_words import are_own_words, is_quoted
from yizhan.tools.tool import Call, Outgoing, Tool

LOOK_BACK = 500
"""Messages. A longer conversation counts as private."""


def may_leak(db: Db, tool: Tool, call: Call, arguments: str) -> bool:
    """Whether this call could carry out something private that the asker did not themselves put in it."""
    sent = tool.sends(db, call, tool.check(arguments)) if tool.sends else _all_arguments(tool, arguments)
    if sent is None:
        return False
    written = _written(call.turn)
    if all(is_quoted(text, written) for text in sent.texts) if sent.verbatim else are_own_words(sent.texts, written):
        return False
    public = call.provenance.is_visible_to(ANYONE, entries.audiences(db, sorted(call.provenance.entries)))
    return sent.with_files or not public or _has_private_talk(db, call.turn, sent)


def last_written(db: Db, chat: str, identity: str, until: float) -> tuple[str, ...]:
    """What a person had last typed in a chat by that time, which is what asked for a task that began then."""
    theirs = (each for each in messages.latest(db, chat, LOOK_BACK) if each.sender == identity and each.at <= until)
    return tuple(each.text for each in theirs if each.role == "user" and each.state in ("waiting", "done"))[-1:]


def texts_in(value: object) -> Iterator[str]:
    """Every key, string and number in a JSON value."""
    if isinstance(value, dict):
        yield from texts_in([*value, *value.values()])
    elif isinstance(value, list | tuple):
        for each in value:
            yield from texts_in(each)
    elif value is not None and not isinstance(value, bool):
        yield str(value)


def _all_arguments(tool: Tool, arguments: str) -> Outgoing | None:
    """Names, choices and defaults that the schema gives tell the receiver nothing new."""
    if not tool.outside:
        return None
    given: Json = json.loads(arguments.strip() or "{}")
    known = set(texts_in(tool.definition["function"]["parameters"]))
    return Outgoing([text for text in texts_in(given) if text not in known], anywhere=True)


def _written(turn: Turn) -> Sequence[str]:
    """Only this request counts: having told us a secret yesterday is not asking to search for it today."""
    if not turn.messages:
        return turn.own_words
    # The turn's text has what they said aloud, but also the text of any file.
    return [each.text for each in turn.messages] if any(map(_has_files, turn.messages)) else [turn.text]


def _has_private_talk(db: Db, turn: Turn, sent: Outgoing) -> bool:
    """A prompt holds its chat's talk, which is not in its provenance."""
    chat, said = turn.chat, []
    if turn.messages:
        said = conversations.messages_of(db, chat.id, chat.conversation, LOOK_BACK)
    elif turn.from_chat:
        said = [each for each in messages.latest(db, chat.id, LOOK_BACK) if each.conversation is not None]
    if len(said) >= LOOK_BACK:
        return True
    # No prompt holds this command, and asking how a task is going must not make its next step need approval.
    said = [each for each in said if not (each.immediate and parse_command(each.text) == ("tasks", ""))]
    if any(_is_not_theirs(each, turn) for each in (*said, *turn.messages)):
        return True
    # Their own earlier words may go to a service that the operator chose, but not to an address that a page chose.
    asking = {each.id for each in turn.messages}
    return sent.anywhere and any(each.role == "user" and each.id not in asking for each in said)


def _is_not_theirs(message: Message, turn: Turn) -> bool:
    if message.role == "assistant":
        # A reply has a provenance. A scheduled message or a notice, which no turn made, has none.
        return message.trace is None and not message.is_progress
    from_others = message.role != "user" or message.sender not in turn.asker.identities
    return from_others or bool(message.quoted) or _has_files(message)


def _has_files(message: Message) -> bool:
    return any(each.kind not in ("voice", "sticker") for each in message.attachments)
