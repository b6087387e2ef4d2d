"""How often visitors may write."""

import ipaddress
from collections import OrderedDict
from contextlib import suppress

VISITORS_PER_ADDRESS = 5
"""An office shares one address, and anyone can make up a new anonymous visitor."""
REMEMBERED = 50_000


class RateLimit:
    """Token buckets, each kept as the time at which it is full again."""

    def __init__(self) -> None:
        self._full_at: OrderedDict[tuple[str, str], float] = OrderedDict()

    def admit(self, widget: str, visitor: str, address: str, per_minute: int, now: float) -> bool:
        rates = {visitor: per_minute, _network(address): per_minute * VISITORS_PER_ADDRESS}
        then = {who: max(self._full_at.get((widget, who), now), now) + 60 / rate for who, rate in rates.items()}
        if max(then.values()) > now + 60.001:
            return False
        for who, full_at in then.items():
            self._full_at[widget, who] = full_at
            self._full_at.move_to_end((widget, who))
        while len(self._full_at) > REMEMBERED:
            self._full_at.popitem(last=False)
        return True


def _network(address: str) -> str:
    """One household has a whole /64 of IPv6 addresses."""
    with suppress(ValueError):
        if not ipaddress.IPv6Address(address).ipv4_mapped:
            return str(ipaddress.IPv6Network((address, 64), strict=False))
    return address
