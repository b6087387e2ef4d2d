"""Keeps sends within a platform's rates. A channel has one live owner, so this needs no shared state."""

from collections import defaultdict

from yizhan.core.channel import Limits

TIDY_ABOVE = 10_000


class SendRateLimiter:
    def __init__(self) -> None:
        self._channel_free: dict[str, float] = defaultdict(float)
        self._chat_free: dict[str, float] = {}
        self._booked: dict[str, float] = {}

    def slot(self, channel: str, chat: str, per_second: float, now: float) -> float:
        """When this chat may send. A later slot is booked, and is still the chat's own when it comes back."""
        if (free := self._chat_free.get(chat, now)) > now:
            return free
        slot = self._booked.pop(chat, None)
        if slot is None:
            slot = max(now, self._channel_free[channel])
            self._channel_free[channel] = slot + (1 / per_second if per_second else 0)
        if slot > now:
            self._booked[chat] = slot
        return slot

    def sent(self, chat: str, limits: Limits, *, group: bool, now: float) -> None:
        if len(self._chat_free) > TIDY_ABOVE:
            self._chat_free = {other: free for other, free in self._chat_free.items() if free > now}
        self._chat_free[chat] = now + (limits.group_interval if group else limits.chat_interval)
