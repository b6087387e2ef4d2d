"""Writes a reply as a room event's content."""

import json
import mimetypes

from yizhan.channels.markup import escape_mentions, render, render_html
from yizhan.channels.matrix.api import Homeserver
from yizhan.channels.matrix.keys import Encryption
from yizhan.channels.matrix.rooms import Room
from yizhan.channels.uploads import uploading
from yizhan.core.events import File, Reply
from yizhan.core.json import Json

LARGEST_CONTENT = 45_000
"""An event may have 65,536 bytes, and encrypting adds a third."""
LARGEST_FILE_MIB = 100
TYPES = {"image": "m.image", "sticker": "m.image", "voice": "m.audio", "video": "m.video", "file": "m.file"}


def text_content(markdown: str) -> Json:
    plain = {"msgtype": "m.text", "body": escape_mentions(render(markdown, "plain"))}
    formatted = plain | {"format": "org.matrix.custom.html", "formatted_body": render_html(markdown)}
    return formatted if len(json.dumps(formatted)) <= LARGEST_CONTENT else plain


async def file_content(api: Homeserver, file: File, encryption: Encryption | None) -> Json:
    kind = mimetypes.guess_type(file.name)[0] or "application/octet-stream"
    with uploading(file, platform="Matrix", mib=LARGEST_FILE_MIB):
        data, secret = await encryption.encrypt_file(file.data) if encryption else (file.data, None)
        headers = {"Content-Type": "application/octet-stream" if secret else kind}
        uploaded = await api.call("POST", "/_matrix/media/v3/upload", data=data, headers=headers, seconds=100)
    address = {"url": uploaded["content_uri"]}
    content = {"msgtype": TYPES[file.kind], "body": file.name, "info": {"mimetype": kind, "size": len(file.data)}}
    return content | ({"file": secret | address} if secret else address)


def placement(reply: Reply, room: Room) -> Json:
    """An empty `m.mentions` tells clients to notify nobody, whatever names the text holds."""
    relation: Json = {}
    if reply.reply_to and reply.route.get("room") == room.id:
        target = {"m.in_reply_to": {"event_id": reply.reply_to}}
        if thread := reply.route.get("thread"):
            relation = {"rel_type": "m.thread", "event_id": thread, "is_falling_back": not reply.group} | target
        elif reply.group:
            relation = target
    return {"m.mentions": {}} | ({"m.relates_to": relation} if relation else {})
