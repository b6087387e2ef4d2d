"""Remembers the cards that show previews, so that a reply lands in its card even after a restart."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import astuple

from yizhan.core.channel import Inbox, Undeliverable
from yizhan.core.events import Reply
from yizhan.core.frozen import frozen

NOTE = "cards"
REMEMBERED = 200


@frozen
class Card:
    id: str
    message: str = ""
    """The platform's id for the message that shows it."""
    updates: int = 0
    finished: bool = False


class Cards:
    """The latest cards by `Reply.key`. A finished one stays, since its send may yet be repeated."""

    def __init__(self, inbox: Inbox) -> None:
        self._inbox = inbox
        self._known: dict[str, Card] | None = None
        self._loading = asyncio.Lock()
        self._drawing: dict[str, asyncio.Task[None]] = {}

    async def draw(self, key: str, preview: Callable[[], Coroutine[None, None, None]]) -> None:
        """Runs a preview to its end even if the caller is cancelled, as it is whenever the answer is ready.

        Cut short, it could leave a card that we never learnt of, or land on top of the final text.
        """
        await self.drawn(key)
        drawing = self._drawing[key] = asyncio.create_task(preview())

        def done(_: object) -> None:
            del self._drawing[key]
            if not drawing.cancelled():
                drawing.exception()  # Nobody may be left to ask for it.

        drawing.add_done_callback(done)
        await asyncio.wait([drawing])
        drawing.result()

    async def drawn(self, key: str) -> Card | None:
        """The card, once no preview is on its way to it."""
        while drawing := self._drawing.get(key):
            await asyncio.wait([drawing])
        return await self.get(key)

    async def get(self, key: str) -> Card | None:
        return (await self._all()).get(key)

    async def put(self, key: str, card: Card) -> Card:
        known = await self._all()
        known.pop(key, None)
        known[key] = card
        if len(known) > REMEMBERED:
            del known[next(iter(known))]
        await self._inbox.accept([], notes={NOTE: json.dumps({key: astuple(card) for key, card in known.items()})})
        return card

    async def _all(self) -> dict[str, Card]:
        async with self._loading:
            if self._known is None:
                stored = json.loads(await self._inbox.note(NOTE) or "{}")
                self._known = {key: Card(*fields) for key, fields in stored.items()}
            return self._known


@frozen
class EditedPreviews:
    """Previews for a platform where any message can be edited: the first is posted, and the rest replace its text."""

    cards: Cards
    post: Callable[[Reply], Awaitable[str]]
    edit: Callable[[Reply, str], Awaitable[object]]

    async def show(self, reply: Reply) -> None:
        await self.cards.draw(reply.key, lambda: self._show(reply))

    async def finish(self, reply: Reply) -> str | None:
        """The id of the message that now shows the reply, or None if it still needs one."""
        card = await self.cards.drawn(reply.key)
        if card is None:
            return None
        await self.cards.put(reply.key, Card(card.id, finished=True))
        try:
            await self.edit(reply, card.id)
        except Undeliverable:
            return None
        return card.id

    async def _show(self, reply: Reply) -> None:
        card = await self.cards.get(reply.key)
        if card is None:
            await self.cards.put(reply.key, Card(await self.post(reply)))
        elif not card.finished:
            await self.edit(reply, card.id)
