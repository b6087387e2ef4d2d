"""A reply as calls to Slack: Markdown in a block, or as plain text if the block is refused."""

import html

from yizhan.channels.markup import render
from yizhan.channels.slack.api import SlackError, WebApi
from yizhan.core.events import File, Reply
from yizhan.core.json import Json

SUMMARY_LENGTH = 300
_BAD_BLOCKS = ("invalid_blocks", "invalid_blocks_format", "msg_blocks_too_long", "msg_too_long")


class Outbound:
    def __init__(self, api: WebApi) -> None:
        self._api = api
        self._direct_chats: dict[str, str] = {}

    async def post(self, reply: Reply) -> str:
        # To unfurl a link Slack fetches it unasked, which would let a model's output carry data away.
        options = {"thread_ts": _thread(reply), "unfurl_links": False, "unfurl_media": False}
        return str((await self._write("chat.postMessage", reply, options))["ts"])

    async def post_ephemeral(self, reply: Reply, user: str) -> None:
        # Under a question that has no replies yet, Slack would show no sign of it.
        thread = None if _thread(reply) == reply.reply_to else _thread(reply)
        await self._write("chat.postEphemeral", reply, {"user": user, "thread_ts": thread})

    async def edit(self, reply: Reply, ts: str) -> None:
        await self._api.call("chat.update", channel=await self._conversation(reply), ts=ts, **_content(reply))

    async def post_file(self, reply: Reply, file: File) -> None:
        conversation, files = await self._conversation(reply), [{"id": await self._api.upload(file)}]
        await self._api.call(
            "files.completeUploadExternal", files=files, channel_id=conversation, thread_ts=_thread(reply)
        )

    async def remove_buttons(self, conversation: str, message: Json) -> None:
        blocks = [block for block in message["blocks"] if block["type"] != "actions"]
        await self._api.call("chat.update", channel=conversation, ts=message["ts"], text=message["text"], blocks=blocks)

    async def _write(self, method: str, reply: Reply, options: Json) -> Json:
        options = {"channel": await self._conversation(reply), **options}
        try:
            return await self._api.call(method, **options, **_content(reply))
        except SlackError as refusal:
            if refusal.code not in _BAD_BLOCKS:
                raise
        return await self._api.call(method, **options, text=_escaped(render(reply.text, "plain")))

    async def _conversation(self, reply: Reply) -> str:
        if reply.group:
            return reply.chat
        if reply.chat not in self._direct_chats:
            opened = await self._api.call("conversations.open", users=reply.chat)
            self._direct_chats[reply.chat] = opened["channel"]["id"]
        return self._direct_chats[reply.chat]


def _thread(reply: Reply) -> str | None:
    """What we say unasked does not belong in whichever thread was the latest."""
    return (reply.reply_to and reply.route.get("thread")) or None


def _content(reply: Reply) -> Json:
    """Beside blocks, `text` is what a notification shows."""
    blocks: list[Json] = [{"type": "markdown", "text": render(reply.text, "slack")}]
    if buttons := [
        {"type": "button", "action_id": str(n), "text": {"type": "plain_text", "text": it.label}, "value": it.command}
        for n, it in enumerate(reply.buttons)
    ]:
        blocks.append({"type": "actions", "elements": buttons})
    return {"text": _escaped(render(reply.text, "plain")[:SUMMARY_LENGTH]), "blocks": blocks}


def _escaped(text: str) -> str:
    return html.escape(text, quote=False)
