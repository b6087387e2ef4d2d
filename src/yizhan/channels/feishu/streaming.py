"""Shows a reply as it is written, in a CardKit card."""

from contextlib import suppress
from dataclasses import replace

from yizhan.channels.cards import Card, Cards
from yizhan.channels.feishu import outbound
from yizhan.channels.feishu.api import Api, FeishuError, message_path
from yizhan.channels.markup import render
from yizhan.core.errors import Problem
from yizhan.core.events import Reply
from yizhan.core.json import Json, encode


class StreamingCards:
    def __init__(self, api: Api, cards: Cards) -> None:
        self._api, self._cards = api, cards

    async def show(self, reply: Reply) -> None:
        await self._cards.draw(reply.key, lambda: self._show(reply))

    async def _show(self, reply: Reply) -> None:
        card = await self._cards.get(reply.key)
        if card is None:
            made = await self._api.call("POST", "/cardkit/v1/cards", _as_data(outbound.card(reply, streaming=True)))
            card = await self._cards.put(reply.key, Card(made["data"]["card_id"]))
        elif card.finished:
            return
        else:
            path = f"/elements/{outbound.TEXT_ELEMENT}/content"
            card = await self._update(reply, card, path, {"content": render(reply.text, "feishu")})
        await self._posted(reply, card)

    async def finish(self, reply: Reply) -> str | None:
        """The id of the message that now shows the reply, or None if it still needs one."""
        card = await self._cards.drawn(reply.key)
        if card is None:
            return None
        try:
            # Replacing the whole card also ends streaming, and still works once streaming has timed out.
            whole = {"card": _as_data(outbound.card(reply))}
            return await self._posted(reply, await self._update(reply, replace(card, finished=True), "", whole))
        except FeishuError:
            if card.message:
                with suppress(Problem):
                    await self._api.call("DELETE", message_path(card.message))
            return None

    async def _update(self, reply: Reply, card: Card, path: str, body: Json) -> Card:
        # The number has to rise across restarts too, so it is stored before it is used.
        card = await self._cards.put(reply.key, replace(card, updates=card.updates + 1))
        await self._api.call("PUT", f"/cardkit/v1/cards/{card.id}{path}", {**body, "sequence": card.updates})
        return card

    async def _posted(self, reply: Reply, card: Card) -> str:
        if not card.message:
            # Not the reply's own key: that must stay free for the message that replaces a refused card.
            content, key = {"type": "card", "data": {"card_id": card.id}}, f"{reply.key}-card"
            message = await outbound.post(self._api, reply, "interactive", content, key=key)
            card = await self._cards.put(reply.key, replace(card, message=message))
        return card.message


def _as_data(card: Json) -> Json:
    return {"type": "card_json", "data": encode(card).decode()}
