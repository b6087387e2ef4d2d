"""Learns the owner's style from what they wrote through a signed-in account."""

import asyncio
import zlib

from yizhan.db.store import Store
from yizhan.identity.tables import chats
from yizhan.pipeline.tables import messages
from yizhan.pipeline.tables.messages import Message
from yizhan.pipeline.turn import parse_command
from yizhan.plugin import Db, Problem
from yizhan.plugins.writing_style import tables
from yizhan.plugins.writing_style.analysis import traits_of
from yizhan.plugins.writing_style.tables import Version
from yizhan.search.index import Index
from yizhan.search.tables.entries import NewEntry

MOST_MESSAGES = 5000
FEWEST_MESSAGES = 10
LONGEST_MESSAGE = 600
"""Longer ones are mostly pasted."""
REPLY_SECONDS = 6 * 3600
HELD_OUT_EVERY = 5
BATCH = 200


def is_held_out(message: Message) -> bool:
    """By a hash, so that no version ever learns from a reply that scores it."""
    return zlib.crc32(f"{message.chat}\n{message.key}".encode()) % HELD_OUT_EVERY == 0


def is_prose(message: Message) -> bool:
    text = message.text
    return 0 < len(text) <= LONGEST_MESSAGE and not (message.from_bot or parse_command(text) or "://" in text)


def question_before(db: Db, reply: Message) -> Message | None:
    """What the owner was answering, if they wrote next."""
    earlier = [m for m in messages.latest(db, reply.chat, 3, before=reply.id) if m.role != "assistant"]
    if not earlier or (last := earlier[-1]).role != "user" or last.state in ("refused", "recalled"):
        return None
    return last if is_prose(last) and 0 <= reply.at - last.at <= REPLY_SECONDS else None


def save_example(db: Db, reply: Message) -> None:
    if is_prose(reply) and not tables.has_example(db, reply.id) and (question := question_before(db, reply)):
        audience = chats.get(db, reply.chat).audience
        tables.add_example(
            db, question, reply, NewEntry("the owner", "", reply.text, audience, reply.at, question.text)
        )


def sync_examples(db: Db, message_id: int, *, own: bool, amended: bool) -> None:
    """Keep the examples in step with a message that has arrived, been edited or been taken back."""
    if amended:
        tables.remove_examples(db, message_id)
    if own and tables.active(db) and (message := messages.get(db, message_id)):
        save_example(db, message)


async def learn(store: Store, index: Index, now: float) -> Version:
    written = list(filter(is_prose, await store.read(tables.owners_messages, MOST_MESSAGES)))
    studied = [message for message in written if not is_held_out(message)]
    if len(studied) < FEWEST_MESSAGES:
        raise Problem(
            "There are {count} messages of the owner's to learn from, and it takes {fewest_messages}.",
            next_step="Connect a signed-in channel, and write through that account for a while.",
            count=len(studied),
            fewest_messages=FEWEST_MESSAGES,
        )
    traits = await asyncio.to_thread(traits_of, [message.text for message in studied])
    for start in range(0, len(written), BATCH):
        await store.write(_keep_examples, [message.id for message in written[start : start + BATCH]])
        await index.wait_for_indexing()
    channels = {message.chat.partition(":")[0] for message in studied}
    return await store.write(tables.add_version, vars(traits), channels, len(studied), now)


def roll_back(db: Db, to: int | None = None) -> int:
    """To the version before the active one, unless given another. Returns the one now active; 0 is no style."""
    known, current = [version.id for version in tables.all_versions(db)], tables.active(db)
    if to is None and current is None:
        raise Problem("No style is in use.", next_step="See `yizhan style show`.")
    if to is None:
        to = max((version for version in known if current and version < current.id), default=0)
    if to and to not in known:
        raise Problem("There is no version {to}.", next_step="See `yizhan style show`.", to=to)
    tables.activate(db, to)
    return to


def _keep_examples(db: Db, ids: list[int]) -> None:
    # Read again, as one may have been taken back or erased meanwhile.
    for message in filter(None, (messages.get(db, each) for each in ids)):
        save_example(db, message)
