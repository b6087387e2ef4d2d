"""The machine's time zone, and where the rules of all zones come from."""

import os
import zoneinfo
from datetime import UTC, datetime
from functools import cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError


def use_packaged_rules() -> None:
    """Read zones from the tzdata package alone. The system's files come first otherwise, and may be years older."""
    if zoneinfo.TZPATH:
        zoneinfo.reset_tzpath(())
        ZoneInfo.clear_cache()


def is_zone(name: str) -> bool:
    try:
        ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return False
    return True


@cache
def machine_zone() -> str:
    """Its tz name, or if the machine gives none, a zone with the offset of its clock."""
    import tzlocal

    now = datetime.now(UTC)

    def fits_clock(zone: str) -> bool:
        return now.astimezone(ZoneInfo(zone)).utcoffset() == now.astimezone().utcoffset()

    try:
        name = tzlocal.get_localzone_name() or ""
    except (ZoneInfoNotFoundError, ValueError, OSError):
        name = ""
    if is_zone(name):
        # The name is stale under a TZ such as CST-8, or when a host's /etc/localtime is mounted over a container's UTC.
        doubtful = name.endswith("UTC") or name not in os.environ.get("TZ", name)
        if not doubtful or fits_clock(name):
            return name
    whole_hours = ["UTC", *(f"Etc/GMT{hours:+}" for hours in range(-14, 13))]
    return next(filter(fits_clock, [*whole_hours, *sorted(zoneinfo.available_timezones())]), "UTC")
