"""Sends Feishu messages: Markdown as a card, or as text if the card is refused, and files."""

from yizhan.channels.feishu.api import PLATFORM, Api, FeishuError, message_path
from yizhan.channels.markup import escape_mentions, render
from yizhan.channels.uploads import Upload, is_native, uploading
from yizhan.core.events import Button, File, Reply
from yizhan.core.json import Json, encode

TEXT_ELEMENT = "text"
SUMMARY_LENGTH = 60

_BAD_CARD = (230099, 11310, 230025)
_ORIGINAL_GONE = (230011, 231003)


def card(reply: Reply, *, streaming: bool = False) -> Json:
    summary = escape_mentions(" ".join(render(reply.text, "plain").split())[:SUMMARY_LENGTH])
    elements: list[Json] = [{"tag": "markdown", "element_id": TEXT_ELEMENT, "content": render(reply.text, "feishu")}]
    if columns := [{"tag": "column", "width": "auto", "elements": [_button(reply, each)]} for each in reply.buttons]:
        elements.append({"tag": "column_set", "flex_mode": "flow", "columns": columns})
    return {
        "schema": "2.0",
        "config": {"streaming_mode": streaming, "summary": {"content": summary}},
        "body": {"elements": elements},
    }


async def send_text(api: Api, reply: Reply) -> str:
    try:
        return await post(api, reply, "interactive", card(reply), key=reply.key)
    except FeishuError as refusal:
        if refusal.code not in _BAD_CARD:
            raise
    return await post(api, reply, "text", {"text": escape_mentions(render(reply.text, "plain"))}, key=reply.key)


async def send_file(api: Api, reply: Reply, file: File) -> str:
    if file.kind != "file" and is_native(file, "png", "jpeg", "gif", "webp", mib=10):
        message_type, path, upload = "image", "/im/v1/images", Upload("image", file, {"image_type": "message"})
    else:
        message_type, file_type = _types_of(file)
        path, upload = "/im/v1/files", Upload("file", file, {"file_type": file_type, "file_name": file.name or "file"})
    with uploading(file, platform=PLATFORM, mib=30):
        uploaded = (await api.call("POST", path, upload))["data"]
    name = f"{upload.part}_key"
    return await post(api, reply, message_type, {name: uploaded[name]}, key=reply.key)


async def post(api: Api, reply: Reply, message_type: str, content: Json, *, key: str) -> str:
    """Feishu shows at most one message for a key within an hour."""
    message = {"msg_type": message_type, "content": encode(content).decode(), "uuid": key}
    in_thread = "thread" in reply.route
    if reply.reply_to and (reply.group or in_thread):
        try:
            path = f"{message_path(reply.reply_to)}/reply"
            return _id_of(await api.call("POST", path, {**message, "reply_in_thread": in_thread}))
        except FeishuError as refusal:
            if refusal.code not in _ORIGINAL_GONE:
                raise
    params = {"receive_id_type": "chat_id" if reply.group else "open_id"}
    return _id_of(await api.call("POST", "/im/v1/messages", {**message, "receive_id": reply.chat}, params))


def _button(reply: Reply, button: Button) -> Json:
    """A press tells neither the kind of its chat nor its thread, so the button carries them."""
    value = {"command": button.command, "direct": not reply.group, "thread": reply.route.get("thread", "")}
    return {
        "tag": "button",
        "text": {"tag": "plain_text", "content": button.label},
        "behaviors": [{"type": "callback", "value": value if reply.reply_to else value | {"thread": ""}}],
    }


def _types_of(file: File) -> tuple[str, str]:
    """The message's type and the upload's, which have to agree."""
    if file.kind == "voice" and is_native(file, "opus", mib=30):
        return "audio", "opus"
    if file.kind == "video" and is_native(file, "mp4", mib=30):
        return "media", "mp4"
    return "file", "stream"


def _id_of(sent: Json) -> str:
    return str(sent["data"]["message_id"])
