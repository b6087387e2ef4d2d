"""Slack's messages, presses and slash commands as events."""

import asyncio
import re
from contextlib import suppress
from dataclasses import replace

from yizhan.channels.checking import MALFORMED
from yizhan.channels.slack.api import WebApi
from yizhan.channels.slack.manifest import COMMAND
from yizhan.channels.uploads import kind_of
from yizhan.core.errors import Problem
from yizhan.core.events import Attachment, Event
from yizhan.core.json import Json

LOOKUP_SECONDS = 1.5
"""Slack waits three seconds for an acknowledgement."""
REMEMBERED_NAMES = 10_000

_WRITTEN = (None, "file_share", "thread_broadcast", "me_message", "bot_message")
_TAG = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
_MENTION = re.compile(r"<@(\w+)[|>]")


def is_direct(conversation: str) -> bool:
    return conversation.startswith("D")


class Inbound:
    def __init__(self, api: WebApi) -> None:
        self._api = api
        self._identity: Json = {}
        self._names: dict[str, str] = {}

    async def identity(self) -> Json:
        """Our own `user_id` and `bot_id`."""
        self._identity = self._identity or await self._api.call("auth.test")
        return self._identity

    async def event(self, event: Json) -> Event | None:
        if event["type"] not in ("message", "app_mention"):
            return None
        conversation, subtype = event["channel"], event.get("subtype")
        # A deleted message that has replies is changed into a tombstone.
        if subtype == "message_deleted" or event.get("message", {}).get("subtype") == "tombstone":
            gone = event["previous_message"]
            return Event(gone["ts"], gone.get("user", ""), "", group=_group(conversation), kind="recall")
        if subtype == "message_changed":
            edited = await self.message(event["message"], conversation)
            return edited and replace(edited, kind="edit")
        return await self.message(event, conversation)

    async def message(self, message: Json, conversation: str) -> Event | None:
        """None for our own, and for a notice such as someone joining."""
        us, sender = await self.identity(), message.get("user") or message.get("bot_id")
        if message.get("subtype") not in _WRITTEN or sender in (None, us["user_id"], us.get("bot_id")):
            return None
        text, group, thread = message.get("text", ""), _group(conversation), message.get("thread_ts")
        mentions = _MENTION.findall(text)
        mentioned = us["user_id"] in (*mentions, message.get("parent_user_id"))
        cards = message.get("attachments", ())
        quoted = "\n".join(card.get("text", "") for card in cards if card.get("is_share"))
        with suppress(Problem, TimeoutError, *MALFORMED):
            async with asyncio.timeout(LOOKUP_SECONDS):
                named = {sender, group or sender, *mentions[:10]} - {us["user_id"]}
                await asyncio.gather(*map(self._learn_name, named))
                if not quoted and thread not in (None, message["ts"]) and (mentioned or not group):
                    opening = await self._api.call("conversations.replies", channel=conversation, ts=thread, limit=1)
                    quoted = opening["messages"][0]["text"]
        return Event(
            id=message["ts"],
            sender=sender,
            text=self._plain(text or "\n".join(card.get("fallback", "") for card in cards if not quoted)),
            group=group,
            at=float(message["ts"]),
            sender_name=self._names.get(sender) or message.get("username", ""),
            group_name=self._names.get(conversation, ""),
            mentioned=mentioned,
            bot="bot_id" in message or sender == "USLACKBOT",
            quoted=self._plain(quoted),
            attachments=tuple(map(_attachment, message.get("files", ()))),
            route={"thread": thread or (message["ts"] if group else "")},
        )

    def press(self, payload: Json) -> Event | None:
        if payload["type"] != "block_actions":
            return None
        container, sender = payload["container"], payload["user"]["id"]
        thread = container.get("thread_ts") or payload.get("message", {}).get("thread_ts", "")
        return Event(
            id=container["message_ts"],
            sender=sender,
            text=payload["actions"][0]["value"],
            group=_group(container["channel_id"]),
            kind="press",
            sender_name=self._names.get(sender, ""),
            route={"thread": thread},
        )

    def command(self, payload: Json) -> Event:
        """`/yizhan why` is `/why`. Any other slash command that the app has registered is itself."""
        text, group = self._plain(payload["text"]), _group(payload["channel_id"])
        command = payload["command"]
        return Event(
            id=payload["trigger_id"],
            sender=payload["user_id"],
            text=f"/{text.removeprefix('/') or 'help'}" if command == COMMAND else f"{command} {text}".strip(),
            group=group,
            sender_name=self._names.get(payload["user_id"], ""),
            mentioned=group is not None,
            route={"thread": ""},
        )

    async def _learn_name(self, whose: str) -> None:
        if whose in self._names or whose.startswith("B"):
            return
        if len(self._names) >= REMEMBERED_NAMES:
            self._names.clear()
        with suppress(Problem):
            if whose.startswith(("U", "W")):
                user = (await self._api.call("users.info", user=whose))["user"]
                self._names[whose] = user["profile"].get("display_name") or user.get("real_name") or user["name"]
            else:
                self._names[whose] = (await self._api.call("conversations.info", channel=whose))["channel"]["name"]

    def _plain(self, text: str) -> str:
        text = re.sub(rf"<@{re.escape(self._identity['user_id'])}(\|[^<>]*)?> ?", "", text)
        text = _TAG.sub(lambda tag: self._tag_as_text(tag[1], tag[2] or ""), text)
        return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&").strip()

    def _tag_as_text(self, target: str, label: str) -> str:
        if target[0] in "@#":
            return target[0] + (label or self._names.get(target[1:]) or target[1:])
        if target[0] == "!":
            return label or f"@{target[1:]}"
        # Slack links an address that was merely typed, and keeps what was typed as the label.
        if label and label in (target, target.partition(":")[2].removeprefix("//")):
            return label
        return f"{label} ({target})" if label else target


def _group(conversation: str) -> str | None:
    return None if is_direct(conversation) else conversation


def _attachment(file: Json) -> Attachment:
    kind = "voice" if file.get("subtype") == "slack_audio" else kind_of(file.get("mimetype", ""))
    return Attachment(kind, file["id"], file.get("name", ""))
