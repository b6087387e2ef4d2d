"""Keeps sends within a platform's rates, live replies first. A channel has one live owner, so nothing is shared.

Nothing is booked ahead: a send that was told to wait asks again, so the pace holds however late it comes back.
"""

from collections.abc import Hashable
from dataclasses import dataclass, field

from yizhan.core.clock import Clock
from yizhan.core.frozen import frozen

TIDY_ABOVE = 10_000
SLOWEST_REQUEST = 1.0
"""A send that takes longer is taken to have reached the platform by then."""
PLACE_KEPT = 2.0
"""How late a send may come back before it loses its place in line."""
MOST_PASSED_OVER = 5
"""How often a background send gives way in its own chat."""
MOMENT = 0.05


@frozen
class Send:
    key: Hashable
    chat: str
    background: bool
    per_second: float
    """Of its channel. 0 is unpaced."""
    chat_interval: float
    inherited: bool = False
    """It was waiting before this process had the channel, so another may have been sending until just now."""

    @property
    def channel(self) -> str:
        return self.chat.partition(":")[0]


@dataclass
class _Slot:
    holder: Hashable
    free_at: float


@dataclass
class _Channel:
    """A send holds a slot until one period after it ends, since the platform may count it at any time until then."""

    slots: list[_Slot] = field(default_factory=list)
    line: dict[Hashable, float] = field(default_factory=dict)
    """Who is next, in order, and when each will be back: every live send that waits, and one background send."""
    background_in_line: Hashable = None
    background_until: float = 0.0
    """The other background sends come back one by one, up to this time."""

    def take(self, send: Send, now: float) -> float:
        size, period = max(1, int(send.per_second)), _period(send)
        self.slots = [slot for slot in self.slots if slot.free_at > now]
        while self.line and self.line[first := next(iter(self.line))] + PLACE_KEPT < now:
            del self.line[first]
        place = list(self.line).index(send.key) if send.key in self.line else len(self.line)
        if (short := place + len(self.slots) - size) < 0:
            self.line.pop(send.key, None)
            self.slots.append(_Slot(send.key, now + SLOWEST_REQUEST + period))
            return 0
        if send.background and self.background_in_line in self.line and self.background_in_line != send.key:
            self.background_until = max(self.background_until, now) + period / size
            return self.background_until - now
        # Free slots go to those ahead, and sends that are under way will most likely end at once.
        soonest = sorted(min(slot.free_at - now, period) for slot in self.slots) + [period] * (size - len(self.slots))
        wait = max(soonest[short % size] + short // size * period, MOMENT)
        self.line[send.key] = now + wait
        if send.background:
            self.background_in_line = send.key
        return wait


def _period(send: Send) -> float:
    return max(1.0, 1 / send.per_second)


class SendRateLimiter:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self.started = clock.now()
        self._channels: dict[str, _Channel] = {}
        self._chat_free: dict[str, float] = {}
        self._passed_over: dict[str, int] = {}

    def take(self, send: Send) -> float:
        """0 if it may go now, and then `sent` is owed. Otherwise the seconds after which to ask again."""
        now = self._clock.elapsed()
        if (channel := self._channels.get(send.channel)) is None:
            channel = self._channels[send.channel] = _Channel()
            if send.inherited and send.per_second:
                channel.slots = [_Slot(None, now + _period(send))] * max(1, int(send.per_second))
        if wait := self._wait_in_chat(send, now):
            channel.line.pop(send.key, None)
            return wait
        if send.per_second and (wait := channel.take(send, now)):
            return wait
        if len(self._chat_free) > TIDY_ABOVE:
            self._chat_free = {chat: free for chat, free in self._chat_free.items() if free > now}
        self._chat_free[send.chat] = now + send.chat_interval
        if send.background:
            self._passed_over.pop(send.chat, None)
        return 0

    def sent(self, send: Send) -> None:
        """Whether or not the platform took it."""
        now = self._clock.elapsed()
        self._chat_free[send.chat] = now + send.chat_interval
        for slot in reversed(self._channels[send.channel].slots if send.per_second else []):
            if slot.holder == send.key:
                slot.free_at = now + _period(send)
                break

    def _wait_in_chat(self, send: Send, now: float) -> float:
        if (wait := self._chat_free.get(send.chat, now) - now) <= 0:
            return 0
        if send.background:
            self._passed_over[send.chat] = self._passed_over.get(send.chat, 0) + 1
        # Whichever has to give way comes back a moment later.
        gives_way = send.background != (self._passed_over.get(send.chat, 0) > MOST_PASSED_OVER)
        return max(wait + MOMENT * gives_way, 0.001)
