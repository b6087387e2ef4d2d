"""Carries calls to a channel from the process that makes them to the one that holds it, through the database."""

import asyncio
import contextlib
import json
import logging
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import asdict, replace
from typing import Any

from yizhan.app import tables
from yizhan.app.tables import RelayPayload
from yizhan.core.channel import Callback, CallbackResponse, Channel, Members, SendLater
from yizhan.core.clock import Clock
from yizhan.core.errors import Problem, describe
from yizhan.core.events import Attachment, Reply
from yizhan.core.secrets import Secrets
from yizhan.db.connection import Db
from yizhan.db.store import Store
from yizhan.jobs.supervision import cancel_all

SHOWN, ASKED, ANSWERED = "relay:shown", "relay:asked", "relay:answered"
LONGEST_SIGNAL = 60_000
TAKEN_WITHIN = 5.0
ANSWERED_WITHIN = 120.0
MOST_WAITING = 200
"""Callbacks come from strangers, and each is stored while it waits."""
PREVIEW_INTERVAL = 0.25
"""Each one is a transaction."""

log = logging.getLogger(__name__)


class ChannelRelay:
    def __init__(self, store: Store, clock: Clock, secrets: Secrets, held: Callable[[str], Channel | None]) -> None:
        """`held` gives a channel if it is in this process."""
        self._store, self._clock, self._secrets, self._held = store, clock, secrets, held
        self._waiting: dict[str, asyncio.Event] = {}
        self._asking = 0
        self._tasks: set[asyncio.Task[None]] = set()
        self._unlisten = [
            store.signals.listen(SHOWN, self._on_shown),
            store.signals.listen(ASKED, self._on_asked),
            store.signals.listen(ANSWERED, lambda call: self._waiting[call].set() if call in self._waiting else None),
        ]

    async def show(self, channel: str, method: str, reply: Reply) -> None:
        """Typing or a preview, for every process that has the channel. It may be lost."""
        detail = json.dumps([channel, method, asdict(reply)], ensure_ascii=False)
        if len(json.dumps(detail)) <= LONGEST_SIGNAL:
            await self._store.write_in([f"shown {channel}:{reply.chat}"], Db.signal, SHOWN, detail)

    async def ask(self, channel: str, method: str, question: RelayPayload) -> RelayPayload:
        if self._asking >= MOST_WAITING:
            raise Problem("Too many requests are waiting for the channel {channel}.", channel=channel)
        self._asking += 1
        try:
            fields, body = await self._wait(channel, await self._store.write(self._post, channel, method, question))
        finally:
            self._asking -= 1
        if "problem" in fields:
            raise Problem(fields["problem"])
        return fields, bytes(body)

    async def close(self) -> None:
        for stop in self._unlisten:
            stop()
        await cancel_all(self._tasks)

    def _post(self, db: Db, channel: str, method: str, question: RelayPayload) -> int:
        call = tables.add(db, question, self._clock.now())
        db.signal(ASKED, f"{channel} {method} {call}")
        return call

    async def _wait(self, channel: str, call: int) -> RelayPayload:
        answered = self._waiting[str(call)] = asyncio.Event()
        try:
            for _ in range(int(ANSWERED_WITHIN / TAKEN_WITHIN)):
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(answered.wait(), TAKEN_WITHIN)
                if answer := await self._store.write(tables.collect, call):
                    return answer
                if await self._store.write(tables.withdraw, call):
                    break
        finally:
            del self._waiting[str(call)]
        raise Problem(
            "No gateway answered for the channel {channel}.", next_step="Check that one is running.", channel=channel
        )

    def _on_shown(self, detail: str) -> None:
        channel, method, reply = json.loads(detail)
        if show := getattr(self._held(channel), method, None):
            self._spawn(show(Reply(**reply)))

    def _on_asked(self, detail: str) -> None:
        channel, method, call = detail.split()
        if held := self._held(channel):
            self._spawn(self._answer(held, method, int(call)))

    async def _answer(self, channel: Channel, method: str, call: int) -> None:
        if (question := await self._store.write(tables.take, call)) is None:
            return
        try:
            answer = await _perform(channel, method, *question)
        except Exception as error:  # noqa: BLE001 (a channel is supervised here)
            answer = {"problem": self._secrets.scrub(describe(error))}, b""

        def reply(db: Db) -> None:
            tables.answer(db, call, answer)
            db.signal(ANSWERED, str(call))

        await self._store.write(reply)

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._ended)

    def _ended(self, task: "asyncio.Task[None]") -> None:
        self._tasks.remove(task)
        if not task.cancelled() and (error := task.exception()):
            log.debug("A relayed call failed: %s", describe(error))


async def _perform(channel: Any, method: str, fields: Any, body: bytes) -> RelayPayload:
    if method == "callback":
        response: CallbackResponse = await channel.callback(Callback(**fields | {"body": bytes(body)}))
        return {"status": response.status, "content_type": response.content_type}, response.body
    if method == "download":
        return {}, await channel.download(Attachment(**fields["attachment"]), max_bytes=fields["max_bytes"])
    if method == "members":
        return asdict(await channel.members(**fields)), b""
    return {"read": await channel.owner_has_read(Reply(**fields))}, b""


class RemoteChannel:
    """Stands for a channel in another process. It can do what `twin`, an unstarted copy, can, except send."""

    def __init__(self, channel: str, twin: Channel, relay: ChannelRelay) -> None:
        self._id, self._relay, self._twin = channel, relay, twin
        self.limits = twin.limits
        interval = getattr(twin, "preview_interval", None)
        self.preview_interval = None if interval is None else max(interval, PREVIEW_INTERVAL)
        # A capability is told by the presence of its method.
        for method in ("typing", "preview", "download", "callback", "members", "owner_has_read"):
            if hasattr(twin, method):
                setattr(self, method, getattr(self, f"_{method}"))

    async def listen(self) -> None:
        await asyncio.Event().wait()

    async def send(self, reply: Reply) -> str | None:
        raise SendLater("The channel {id} is not running here.", id=self._id, after=1.0)

    async def check(self) -> str:
        return await self._twin.check()

    async def _typing(self, reply: Reply) -> None:
        await self._relay.show(self._id, "typing", reply)

    async def _preview(self, reply: Reply) -> None:
        await self._relay.show(self._id, "preview", reply)

    async def _download(self, attachment: Attachment, *, max_bytes: int) -> bytes:
        question = {"attachment": asdict(attachment), "max_bytes": max_bytes}
        return (await self._relay.ask(self._id, "download", (question, b"")))[1]

    async def _callback(self, request: Callback) -> CallbackResponse:
        fields = {"method": request.method, "path": request.path, "query": {**request.query}}
        fields["headers"] = {**request.headers}
        response, body = await self._relay.ask(self._id, "callback", (fields, request.body))
        return CallbackResponse(body=body, **response)

    async def _members(self, group: str, expected: Sequence[str]) -> Members:
        answer, _ = await self._relay.ask(self._id, "members", ({"group": group, "expected": [*expected]}, b""))
        return Members(**answer)

    async def _owner_has_read(self, reply: Reply) -> bool | None:
        answer, _ = await self._relay.ask(self._id, "owner_has_read", (asdict(replace(reply, file=None)), b""))
        read: bool | None = answer["read"]
        return read


class RemoteWebChannel(RemoteChannel):
    async def send(self, reply: Reply) -> None:
        """Web pages read replies from the database, so a stored one is delivered."""
