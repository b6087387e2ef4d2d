"""Brings the files that a person sent in chat into their workspace."""

import re
from dataclasses import replace

from yizhan.core.channel import Downloads
from yizhan.core.events import Attachment
from yizhan.db.store import Store
from yizhan.db.tables import blobs
from yizhan.pipeline.channel_registry import ChannelRegistry
from yizhan.pipeline.tables import messages
from yizhan.plugin import Call, Db, Effect, Tool, ToolError, Turn
from yizhan.plugins.workspace.paths import LARGEST_FILE
from yizhan.plugins.workspace.tools import Workspaces, file_tool

FOLDER = "received"
LOOK_BACK = 20
MOST_FILES = 10
LONGEST_NAME = 60


def receiving_tool(files: Workspaces, store: Store, channels: ChannelRegistry) -> Tool:
    async def content_of(file: Attachment, channel_id: str) -> bytes:
        channel, data = channels.get(channel_id), None
        if file.ref.startswith(blobs.REF_PREFIX):
            data = await store.read(blobs.get, file.ref)
        elif isinstance(channel, Downloads):
            data = await channel.download(file, max_bytes=LARGEST_FILE)
        if not data:
            raise ToolError(f"{file.name} can no longer be had.", next_step="Ask for it to be sent again.")
        return data

    @file_tool(effect=Effect.WRITES, seconds=120)
    async def save_received_files(call: Call) -> str:
        """Save the attachments (保存附件), files or pictures that the person last sent here to the workspace."""
        if not (sent := await store.read(_last_sent, call.turn)):
            raise ToolError("They have sent no file here lately.", next_step="Ask them to send it.")
        saved = [
            await files.write(call, f"{FOLDER}/{file.name}", await content_of(file, call.turn.chat.channel))
            for file in _named_apart(sent[:MOST_FILES])
        ]
        return "\n".join(saved)

    return save_received_files


def _last_sent(db: Db, turn: Turn) -> list[Attachment]:
    """This turn's, or else those of the asker's latest message that had any. Never somebody else's."""
    if now := [file for message in turn.messages for file in message.attachments]:
        return now
    for message in reversed(messages.latest(db, turn.chat.id, LOOK_BACK)):
        if message.sender in turn.asker.identities and message.state == "done" and message.attachments:
            return list(message.attachments)
    return []


def _named_apart(sent: list[Attachment]) -> list[Attachment]:
    """A platform may give no name, one name twice, or a path."""
    named: dict[str, Attachment] = {}
    for number, file in enumerate(sent, 1):
        name = re.sub(r"[^\w.-]+", "_", file.name.rpartition("/")[2])[-LONGEST_NAME:].strip(".") or file.kind
        while name in named:
            name = f"{number}-{name}"
        named[name] = replace(file, name=name)
    return list(named.values())
