"""One WebSocket for each open console. It says what changed, never how, and streams the caller's own replies."""

import asyncio
from contextlib import ExitStack, suppress
from functools import partial

from fastapi import APIRouter, WebSocket, WebSocketDisconnect

from yizhan.core.events import Reply
from yizhan.identity.tables import accounts, people
from yizhan.pipeline.outbox import POSTED
from yizhan.web.guard import identify
from yizhan.web.markdown import to_html
from yizhan.web.request_context import Member, RequestContext
from yizhan.web.routes.chat import CHANGED

ACCESS_CHANGED = 4401
LEAST_GAP = 0.05
RECHECK_EVERY = 300

router = APIRouter()


class Feed:
    """Keeps only the latest of each thing, so that a slow browser costs no memory."""

    def __init__(self, ctx: RequestContext, socket: WebSocket) -> None:
        self._ctx, self._socket = ctx, socket
        self._woken = asyncio.Event()
        self._topics: set[str] = set()
        self._preview: Reply | None = None
        self._doubted = True

    def subscribe(self, stack: ExitStack) -> None:
        caller, host = self._ctx.caller, self._ctx.host
        for topic in {
            topic for each in self._socket.app.state.site.pages if caller.ranks_as(each.role) for topic in each.topics
        }:
            for signals in {host.main.store.signals, self._ctx.space.store.signals}:
                stack.callback(signals.listen(topic, partial(self._changed, topic)))
        for topic in (POSTED, CHANGED):
            stack.callback(host.main.store.signals.listen(topic, self._chat_changed))
        stack.callback(host.main.store.signals.listen(people.ZONE_CHANGED, self._zone_changed))
        stack.callback(host.main.store.signals.listen(accounts.TOPIC, self._doubt))
        stack.enter_context(host.chat.watching(caller.account.name, self._previewed))

    async def run(self) -> None:
        with suppress(WebSocketDisconnect):
            while await self._still_allowed():
                await self._flush()
                await asyncio.sleep(LEAST_GAP)
                try:
                    await asyncio.wait_for(self._woken.wait(), RECHECK_EVERY)
                except TimeoutError:
                    self._doubted = True
                self._woken.clear()
            await self._socket.close(ACCESS_CHANGED)

    async def _still_allowed(self) -> bool:
        if not self._doubted:
            return True
        self._doubted = False
        caller = await identify(self._ctx.host, self._socket)
        return caller is not None and caller.account.role == self._ctx.caller.account.role

    async def _flush(self) -> None:
        preview, self._preview, topics, self._topics = self._preview, None, self._topics, set()
        if preview:
            html = await asyncio.to_thread(to_html, preview.text)
            await self._socket.send_json({"topic": "preview", "key": preview.key, "html": html})
        for topic in topics:
            await self._socket.send_json({"topic": topic})

    def _changed(self, topic: str, _: str = "") -> None:
        self._topics.add(topic)
        self._woken.set()

    def _chat_changed(self, chat: str) -> None:
        if chat == self._ctx.caller.identity:
            self._changed("chat")

    def _zone_changed(self, identity: str) -> None:
        if identity == self._ctx.caller.identity:
            self._changed("session")

    def _previewed(self, reply: Reply) -> None:
        self._preview = reply
        self._woken.set()

    def _doubt(self, _: str) -> None:
        self._doubted = True
        self._woken.set()


@router.websocket("/api/live")
async def follow_changes(ctx: Member, socket: WebSocket) -> None:
    feed = Feed(ctx, socket)
    with ExitStack() as stack:
        feed.subscribe(stack)
        await socket.accept()
        feeding = asyncio.create_task(feed.run())
        stack.callback(feeding.cancel)
        while (await socket.receive())["type"] != "websocket.disconnect":
            pass
