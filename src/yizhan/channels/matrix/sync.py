"""Follows the homeserver's stream of events: joins when invited, fills gaps, and waits for keys that come late."""

import logging
from collections.abc import Awaitable, Callable

from yizhan.channels.checking import skip_malformed
from yizhan.channels.matrix import inbound
from yizhan.channels.matrix.api import Homeserver, MatrixError, path
from yizhan.channels.matrix.keys import Encryption
from yizhan.channels.matrix.notes import Notes
from yizhan.channels.matrix.rooms import Room, fetch_room, sync_filter
from yizhan.core.clock import Clock
from yizhan.core.errors import Problem
from yizhan.core.events import Event
from yizhan.core.json import Json

POLL_SECONDS = 30.0
POLL_GRACE_SECONDS = 30.0
FIRST_SYNC_SECONDS = 300.0
PAGE = 50
MOST_PAGES = 100
"""Of one room's messages, after an outage."""
KEY_WAIT_SECONDS = 60
JOIN_PAUSE_SECONDS = 20
JOIN_WITHIN_SECONDS = 3600

log = logging.getLogger(__name__)


class Sync:
    """One link. Its place in the stream is stored with the messages that came before that place."""

    def __init__(
        self,
        channel: str,
        api: Homeserver,
        notes: Notes,
        clock: Clock,
        encryption: Callable[[], Awaitable[Encryption | None]],
    ) -> None:
        self._channel, self._api, self._notes, self._clock, self._encryption = channel, api, notes, clock, encryption
        self._rooms: dict[str, Room] = {}
        self._since: str | None = None
        self._invitations: dict[str, list[float]] = {}
        """By room, when it came and when to try next."""
        self._locked: list[Json] = []
        """Encrypted events whose keys have not come."""

    async def run(self) -> None:
        if stored := await self._notes.get("sync"):
            self._since, self._invitations, self._locked = stored["since"], stored["invitations"], stored["locked"]
        await self._step(wait=0)
        self._notes.inbox.connected()
        while True:
            await self._step(wait=POLL_SECONDS)

    async def _step(self, *, wait: float) -> None:
        await self._encryption()  # Our keys are published before anybody can see us join.
        await self._join()
        params = {"timeout": str(int(wait * 1000)), "filter": sync_filter(messages=PAGE if self._since else 1)}
        params |= {"since": self._since} if self._since else {}
        seconds = wait + POLL_GRACE_SECONDS if wait else FIRST_SYNC_SECONDS
        batch = await self._api.call("GET", path("sync"), params=params, seconds=seconds)
        if encryption := await self._encryption():
            await encryption.receive(batch)
        rooms, now = batch.get("rooms", {}), self._clock.now()
        waiting = list(self._locked)
        for room_id in rooms.get("leave", {}):
            self._rooms.pop(room_id, None)
            self._invitations.pop(room_id, None)
        for room_id, news in rooms.get("join", {}).items() if self._since else ():
            waiting += [{"room": room_id, "event": each, "seen": now} for each in await self._timeline(room_id, news)]
        self._invitations = {room_id: [now, now] for room_id in rooms.get("invite", {})} | self._invitations
        events, locked = await self._read(waiting, encryption)
        if events or (batch["next_batch"], locked) != (self._since, self._locked):
            place = {"since": batch["next_batch"], "invitations": self._invitations, "locked": locked}
            await self._notes.put({"sync": place}, events=events)
        self._since, self._locked = batch["next_batch"], locked

    async def _join(self) -> None:
        """A room that cannot be joined just now holds nothing else up."""
        for room_id, (came, due) in list(self._invitations.items()):
            if (now := self._clock.now()) < due:
                continue
            try:
                await self._api.call("POST", path("join", room_id), {})
            except Problem as problem:
                if not isinstance(problem, MatrixError) and now - came < JOIN_WITHIN_SECONDS:
                    self._invitations[room_id] = [came, self._clock.now() + max(JOIN_PAUSE_SECONDS, (now - came) / 2)]
                    continue
                log.warning("%s: could not join %s. %s", self._channel, room_id, problem)
            del self._invitations[room_id]

    async def _timeline(self, room_id: str, news: Json) -> list[Json]:
        """What was said since the last sync, but nothing from before we were invited."""
        timeline, me = news.get("timeline", {}), (await self._api.login()).user
        events: list[Json] = timeline.get("events", [])
        if room := self._rooms.get(room_id):
            room.update([*news.get("state", {}).get("events", []), *events])
        earlier = timeline.get("prev_batch") if timeline.get("limited") else None
        for _ in range(MOST_PAGES):
            if not earlier or any(_lets_in(each, me) for each in events):
                break
            params = {"dir": "b", "from": earlier, "to": self._since, "limit": str(PAGE)}
            try:
                page = await self._api.call("GET", path("rooms", room_id, "messages"), params=params)
            except MatrixError as refusal:
                log.warning("%s: could not catch up on %s. %s", self._channel, room_id, refusal)
                break
            events, earlier = [*reversed(page["chunk"]), *events], page["chunk"] and page.get("end")
        else:
            log.warning("%s: caught up on only the last %s events of %s.", self._channel, len(events), room_id)
        start = max((at for at, each in enumerate(events) if _lets_in(each, me)), default=0)
        return [each for each in events[start:] if each.get("sender") != me and inbound.may_be_a_message(each)]

    async def _read(self, waiting: list[Json], encryption: Encryption | None) -> tuple[list[Event], list[Json]]:
        events: list[Event] = []
        locked: list[Json] = []
        for item in waiting:
            if (room := await self._room(item["room"])) is None:
                continue
            with skip_malformed(self._channel):
                event = await _decrypted(room, item["event"], encryption)
                if encryption and inbound.is_encrypted(event) and self._clock.now() - item["seen"] < KEY_WAIT_SECONDS:
                    locked.append(item)
                elif found := inbound.event_of(event, room, await self._replied_to(room, event, encryption)):
                    events.append(found)
                    if found.kind == "recall":
                        locked = [each for each in locked if each["event"]["event_id"] != found.id]
        return events, locked

    async def _room(self, room_id: str) -> Room | None:
        if room_id not in self._rooms and (room := await fetch_room(self._api, room_id)):
            self._rooms[room_id] = room
        return self._rooms.get(room_id)

    async def _replied_to(self, room: Room, event: Json, encryption: Encryption | None) -> Json | None:
        if not (target := inbound.replied_to(event)):
            return None
        try:
            found = await self._api.call("GET", path("rooms", room.id, "event", target))
        except Problem:
            return None
        return await _decrypted(room, found, encryption)


async def _decrypted(room: Room, event: Json, encryption: Encryption | None) -> Json:
    """As it came, if there is no key for it."""
    return (encryption and inbound.is_encrypted(event) and await encryption.decrypt(room.id, event)) or event


def _lets_in(event: Json, me: str) -> bool:
    """Our invitation, or our joining without one."""
    if (event.get("type"), event.get("state_key")) != ("m.room.member", me):
        return False
    before = event.get("unsigned", {}).get("prev_content", {}).get("membership")
    return event["content"].get("membership") in ("invite", "join") and before not in ("invite", "join")
