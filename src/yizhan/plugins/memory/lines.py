"""Which messages become searchable history, and as what."""

from yizhan.core.readers import Audience
from yizhan.pipeline.tables import traces
from yizhan.pipeline.tables.messages import Message
from yizhan.pipeline.turn import parse_command
from yizhan.plugin import Db
from yizhan.search.tables.entries import NewEntry

LONGEST_ENTRY = 8000
OUR_NAME = "Yizhan"


def is_user_message(message: Message) -> bool:
    """Something that a person who was let in said, other than a command."""
    said = message.role != "assistant" and message.state == "done" and not message.injected
    return said and bool(message.text.strip()) and not parse_command(message.text)


def should_index(db: Db, message: Message) -> bool:
    """Of our own replies, only a model's own words: one with sources could outlive what it repeats."""
    if message.role != "assistant":
        return is_user_message(message)
    if message.state == "failed" or not message.text or message.trace is None or message.provenance.to_json():
        return False
    trace = traces.get(db, message.trace)
    return trace is not None and trace.model_calls > 0 and trace.verdict == "answered" and trace.chat == message.chat


def speaker_of(message: Message) -> str:
    if message.role == "assistant":
        return OUR_NAME
    return message.sender_name or message.sender.partition(":")[2]


def entry_for(message: Message, audience: Audience) -> NewEntry:
    return NewEntry(speaker_of(message), "", message.text[:LONGEST_ENTRY], audience, message.at)
