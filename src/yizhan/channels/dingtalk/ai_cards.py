"""Shows a reply as it is written, in an AI card."""

import json
import uuid
from collections.abc import Sequence
from contextlib import suppress

from yizhan.channels.cards import Card, Cards
from yizhan.channels.dingtalk.api import Api
from yizhan.channels.dingtalk.buttons import links
from yizhan.channels.dingtalk.settings import DingTalkSettings
from yizhan.core.channel import Undeliverable
from yizhan.core.events import Reply
from yizhan.core.json import Json

BUTTONS = "msgButtons"

_PROCESSING, _TYPING, _FINISHED = "1", "2", "3"


class AiCards:
    def __init__(self, api: Api, settings: DingTalkSettings, cards: Cards) -> None:
        self._api, self._robot, self._cards = api, settings.client_id, cards
        self._template, self._variable = settings.card_template, settings.card_variable

    async def show(self, reply: Reply, text: str) -> None:
        await self._cards.draw(reply.key, lambda: self._show(reply, text))

    async def _show(self, reply: Reply, text: str) -> None:
        card = await self._cards.get(reply.key) or await self._deliver(reply)
        if card.finished:
            return
        if not card.updates:
            await self._set(card, _TYPING, "")
            await self._cards.put(reply.key, Card(card.id, updates=1))
        await self._stream(card, text, last=False)

    async def _stream(self, card: Card, text: str, *, last: bool) -> None:
        whole_text = {"key": self._variable, "content": text, "isFull": True, "isFinalize": last, "isError": False}
        await self._api.call(
            "PUT", "/v1.0/card/streaming", {"outTrackId": card.id, "guid": uuid.uuid4().hex, **whole_text}
        )

    async def finish(self, reply: Reply, text: str) -> bool:
        """False if the reply has no card, or its card will not take it: it then needs a message of its own."""
        card = await self._cards.drawn(reply.key)
        if card is None:
            return False
        await self._cards.put(reply.key, Card(card.id, finished=True))
        # DingTalk's own programs end a card in either of these ways, and a template may heed only one.
        if card.updates:
            with suppress(Undeliverable):
                await self._stream(card, text, last=True)
        try:
            await self._set(card, _FINISHED, text, links(reply))
        except Undeliverable:
            return False
        return True

    async def _deliver(self, reply: Reply) -> Card:
        place: Json = (
            {"openSpaceId": f"dtv1.card//IM_GROUP.{reply.chat}", "imGroupOpenDeliverModel": {"robotCode": self._robot}}
            if reply.group
            else {
                "openSpaceId": f"dtv1.card//IM_ROBOT.{reply.chat}",
                "imRobotOpenDeliverModel": {"spaceType": "IM_ROBOT"},
            }
        )
        card = {
            "cardTemplateId": self._template,
            "outTrackId": reply.key,
            "cardData": {"cardParamMap": {"flowStatus": _PROCESSING}},
            "callbackType": "STREAM",
            "imGroupOpenSpaceModel": {"supportForward": True},
            "imRobotOpenSpaceModel": {"supportForward": True},
            "userIdType": 1,
        }
        made = await self._api.call("POST", "/v1.0/card/instances/createAndDeliver", card | place)
        # Finishing a card that was made but never shown would lose the reply.
        for delivery in (made.get("result") or {}).get("deliverResults") or ():
            if not delivery.get("success"):
                raise Undeliverable("DingTalk did not deliver the card: {errormsg}.", errormsg=delivery.get("errorMsg"))
        return await self._cards.put(reply.key, Card(reply.key))

    async def _set(self, card: Card, status: str, text: str, buttons: Sequence[tuple[str, str]] = ()) -> None:
        layout: Json = {"order": [self._variable]}
        if shown := [{"text": label, "url": url, "iosUrl": url, "color": "gray"} for label, url in buttons]:
            layout = {"order": [self._variable, BUTTONS], BUTTONS: shown}
        values = {"flowStatus": status, self._variable: text, "sys_full_json_obj": json.dumps(layout)}
        await self._api.call(
            "PUT", "/v1.0/card/instances", {"outTrackId": card.id, "cardData": {"cardParamMap": values}}
        )
