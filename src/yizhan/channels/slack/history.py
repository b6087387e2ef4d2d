"""What was said in the app's conversations while no link was up."""

import logging
from collections.abc import AsyncIterator
from contextlib import aclosing

from yizhan.channels.checking import skip_malformed
from yizhan.channels.slack.api import PLATFORM, SlackError, WebApi
from yizhan.channels.slack.inbound import Inbound
from yizhan.core.events import Event
from yizhan.core.json import Json

KINDS = "im,mpim,private_channel,public_channel"

log = logging.getLogger(__name__)


async def said_since(api: WebApi, inbound: Inbound, since: float) -> AsyncIterator[list[Event]]:
    async for page in api.pages("users.conversations", "channels", patient=True, types=KINDS, exclude_archived=True):
        for conversation in page:
            try:
                messages = await _messages(api, conversation["id"], since)
            except SlackError as refusal:
                log.warning("The history of %s could not be read. %s", conversation["id"], refusal)
                continue
            events = []
            for message in sorted(messages, key=lambda message: float(message["ts"])):
                with skip_malformed(PLATFORM):
                    events.append(await inbound.message(message, conversation["id"]))
            yield list(filter(None, events))


async def _messages(api: WebApi, conversation: str, since: float) -> list[Json]:
    """History leaves replies out. Its last page reaches back before the outage, and shows which threads went on."""
    found: list[Json] = []
    async with aclosing(api.pages("conversations.history", "messages", patient=True, channel=conversation)) as pages:
        async for page in pages:
            found += page
            if not page or float(page[-1]["ts"]) <= since:
                break
    for thread in [message["ts"] for message in found if float(message.get("latest_reply", 0)) > since]:
        which: Json = {"channel": conversation, "ts": thread, "oldest": f"{since:.6f}"}
        async for page in api.pages("conversations.replies", "messages", patient=True, **which):
            found += page
    return [message for message in found if float(message["ts"]) > since]
