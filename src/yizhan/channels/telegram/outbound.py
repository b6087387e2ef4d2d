"""A reply as a Bot API call."""

import json

import aiohttp

from yizhan.channels.markup import escape_mentions, render
from yizhan.channels.telegram.api import BotApi, TelegramError
from yizhan.channels.telegram.inbound import event_id, message_number
from yizhan.core.events import File, MediaKind, Reply
from yizhan.core.json import Json

UPLOAD_SECONDS = 120

FIELDS: dict[MediaKind, str] = {
    "image": "photo",
    "sticker": "sticker",
    "voice": "voice",
    "video": "video",
    "file": "document",
}


def address(reply: Reply, chat: str) -> Json:
    topic = reply.route.get("topic")
    return {"chat_id": chat, "message_thread_id": int(topic)} if topic else {"chat_id": chat}


async def deliver(api: BotApi, reply: Reply, chat: str) -> str:
    """What Telegram rejects as formatted, or as a photo say, goes as plain text or as a document."""
    fields = address(reply, chat)
    # A message's number means nothing once its group has become a supergroup.
    if reply.reply_to and reply.route.get("chat") == chat and (number := message_number(reply.reply_to)):
        fields["reply_parameters"] = {"message_id": number, "allow_sending_without_reply": True}
    if row := [{"text": button.label, "callback_data": button.command} for button in reply.buttons]:
        fields["reply_markup"] = {"inline_keyboard": [row]}
    try:
        if reply.file:
            return await _upload(api, fields, reply.file, FIELDS[reply.file.kind])
        return await _write(api, fields | {"text": render(reply.text, "telegram"), "parse_mode": "HTML"})
    except TelegramError as refusal:
        if refusal.code != 400 or refusal.moved_to:
            raise
    if reply.file:
        return await _upload(api, fields, reply.file, "document")
    return await _write(api, fields | {"text": escape_mentions(render(reply.text, "plain"))})


async def acknowledge(api: BotApi, query: Json) -> None:
    """Stops a pressed button's spinner. In a group the buttons stay, as they may be meant for somebody else."""
    await api.call("answerCallbackQuery", {"callback_query_id": query["id"]}, seconds=5)
    if (message := query["message"])["chat"]["type"] == "private":
        which = {"chat_id": message["chat"]["id"], "message_id": message["message_id"]}
        await api.call("editMessageReplyMarkup", which, seconds=5)


async def _write(api: BotApi, fields: Json) -> str:
    # For a preview Telegram fetches the link unasked, which would let a model's output carry data away.
    return event_id(await api.call("sendMessage", fields | {"link_preview_options": {"is_disabled": True}}))


async def _upload(api: BotApi, fields: Json, file: File, field: str) -> str:
    form = aiohttp.FormData(quote_fields=False)
    for name, value in fields.items():
        form.add_field(name, value if isinstance(value, str) else json.dumps(value))
    form.add_field(field, file.data, filename="".join(filter(str.isprintable, file.name)) or field)
    return event_id(await api.call(f"send{field.title()}", form, seconds=UPLOAD_SECONDS))
