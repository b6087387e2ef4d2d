"""Reads a time zone as people name one: a city, a country, an offset or a tz name."""

import re
from collections.abc import Iterator
from functools import cache
from zoneinfo import available_timezones

from yizhan.core.cldr import cldr
from yizhan.core.wording import fold
from yizhan.grammar.rules import Terminal
from yizhan.grammar.tokens import Span, Text

PLACES = {
    "Asia/Shanghai": "china, beijing, shenzhen, guangzhou, hangzhou, chengdu, wuhan, nanjing, xi'an, chongqing, 中国,"
    " 中國, 国内, 北京, 上海, 天津, 重庆, 深圳, 广州, 杭州, 成都, 武汉, 南京, 西安, 苏州, 长沙, 郑州, 青岛, 厦门, 合肥,"
    " 济南, 福州, 沈阳, 大连, 哈尔滨, 昆明, 东八区",
    "Asia/Hong_Kong": "hk, hkt, 香港",
    "Asia/Macau": "澳门, 澳門",
    "Asia/Taipei": "taiwan, 台北, 臺北, 台湾, 台灣",
    "Asia/Tokyo": "japan, osaka, jst, 日本, 东京, 東京, 大阪",
    "Asia/Seoul": "kst, korea, south korea, 韩国, 首尔",
    "Asia/Singapore": "sgt, 新加坡",
    "Asia/Kuala_Lumpur": "malaysia, 马来西亚, 吉隆坡",
    "Asia/Bangkok": "thailand, 泰国, 曼谷",
    "Asia/Ho_Chi_Minh": "vietnam, hanoi, saigon, 越南, 河内, 胡志明",
    "Asia/Kolkata": "india, delhi, new delhi, mumbai, bangalore, bengaluru, 印度, 新德里",
    "Asia/Dubai": "迪拜",
    "Europe/London": "uk, bst, england, britain, 英国, 伦敦",
    "Europe/Paris": "france, 法国, 巴黎",
    "Europe/Berlin": "germany, munich, frankfurt, cet, cest, 德国, 柏林, 慕尼黑",
    "Europe/Amsterdam": "netherlands, 荷兰, 阿姆斯特丹",
    "Europe/Madrid": "spain, barcelona, 西班牙, 马德里",
    "Europe/Rome": "italy, milan, 意大利, 罗马",
    "Europe/Moscow": "莫斯科",
    "America/New_York": "nyc, boston, washington dc, miami, atlanta, eastern, et, est, edt, 纽约, 波士顿, 华盛顿, 美东",
    "America/Chicago": "dallas, houston, austin, central, cdt, 芝加哥, 休斯顿",
    "America/Denver": "mountain, mst, mdt, 丹佛",
    "America/Los_Angeles": "la, san francisco, seattle, california, pacific, pt, pst, pdt,"
    " 洛杉矶, 旧金山, 西雅图, 加州, 美西",
    "America/Toronto": "多伦多",
    "America/Vancouver": "温哥华",
    "America/Sao_Paulo": "圣保罗",
    "Australia/Sydney": "aest, aedt, canberra, 悉尼",
    "Australia/Melbourne": "墨尔本",
    "Pacific/Auckland": "new zealand, 新西兰, 奥克兰",
    "UTC": "utc, gmt",
}
"""Beyond the cities that name a zone. "EST" is the zone that people mean by it, with its summer time."""

PART_HOURS = {
    "+3:30": "Asia/Tehran",
    "+4:30": "Asia/Kabul",
    "+5:30": "Asia/Kolkata",
    "+5:45": "Asia/Kathmandu",
    "+6:30": "Asia/Yangon",
    "+9:30": "Australia/Darwin",
}
LONGEST_NAME = 7
REGIONS = ("Africa", "America", "Asia", "Atlantic", "Australia", "Europe", "Indian", "Pacific")

_AROUND = (
    r"(?:(?:i['’]?m|i am|i live|we are) in |in |it['’]?s |我(?:住|现在)?在)?"
    r"(.+?)(?: time(?: ?zone)?|时间|时区|市)?[.!。]*"
)
_OFFSET = r"(?:utc|gmt)? ?([+-]) ?(\d{1,2})(?::?(\d\d))?"


def zone_named(text: str) -> str | None:
    """The tz name, if the whole text names a zone. The first call reads the disk."""
    found = re.fullmatch(_AROUND, _plain(text[:100]))
    return _zone(found[1]) if found else None


def _plain(name: str) -> str:
    return " ".join(fold(name).casefold().replace("_", " ").split())


def _zone(name: str) -> str | None:
    if offset := re.fullmatch(_OFFSET, name):
        sign, hours, minutes = offset[1], int(offset[2]), offset[3] or "00"
        if minutes != "00":
            return PART_HOURS.get(f"{sign}{hours}:{minutes}")
        # These zones' names have the sign the other way round.
        return _names().get(f"etc/gmt{'-' if sign == '+' else '+'}{hours}")
    return _names().get(name) or _names().get(name.removesuffix(" city").removesuffix("市"))


@cache
def _names() -> dict[str, str]:
    # Longest first, so that of two names for a city the shorter one stays.
    zones = sorted((zone for zone in available_timezones() if "/" in zone), key=lambda zone: (-len(zone), zone))
    known = set(zones)
    names = {place: zone for place, zone in cldr("places").items() if zone in known}
    names |= {zone.rpartition("/")[2]: zone for zone in zones if zone.startswith(REGIONS)}
    names |= {zone: zone for zone in zones}
    names |= {place.strip(): zone for zone, places in PLACES.items() for place in places.split(",")}
    return {_plain(name): zone for name, zone in names.items()}


def _places(text: Text, at: int) -> Iterator[tuple[int, str]]:
    for end in range(at + 1, min(at + LONGEST_NAME, len(text.tokens)) + 1):
        if zone := _zone(_plain(Span(text, at, end).said)):
            yield end, zone


PLACE = Terminal(_places)
"""A place or an offset, as its tz name. The first use reads the disk."""
