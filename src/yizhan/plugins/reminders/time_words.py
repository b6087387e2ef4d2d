"""The smallest pieces of a time, in folded text: each pattern, and what it says."""

import re
from collections.abc import Callable
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal

from yizhan.core import dates
from yizhan.core.dates import EN_WEEKDAY, ZH_WEEK, ZH_WEEKDAY, Calendar, step, weekday
from yizhan.core.numerals import EN_NUMBER, EN_SMALL, ZH_COUNT, number, whole
from yizhan.core.wording import pattern
from yizhan.plugins.reminders.when import Part, Span, TimeOfDay, TimeSpec, Unit

Rule = tuple[str, Callable[[re.Match[str], Calendar], TimeSpec]]
"""A rule raises ValueError for an impossible time, and gives an empty `TimeSpec` for words that only look like one."""

_SECONDS = {"秒": 1, "s": 1, "分": 60, "m": 60, "刻": 900, "小时": 3600, "钟头": 3600, "h": 3600}
_DAYS = {"天": 1, "日": 1, "d": 1, "周": 7, "星期": 7, "礼拜": 7, "w": 7, "f": 14}
_ZH_UNIT = rf"(?:秒钟?|分钟?|刻钟|小时|钟头|天|{ZH_WEEK}|(?<=[个半])月|年)"
_EN_UNIT = (
    r"(?:sec(?:ond)?s?|min(?:ute)?s?|h(?:ou)?rs?|days?|w(?:ee)?ks?|fortnights?|months?|years?|(?<=\d)[smhd])(?![a-z])"
)
_ZH_LENGTH = rf"(?:(?:\d+\.\d+|{ZH_COUNT}) ?个?半?|半个?) ?{_ZH_UNIT}(?:半(?![个小]))?"
_EN_AMOUNT = (
    rf"(?:(?<![\d.])\d{{1,5}}(?:\.\d+)?|{EN_NUMBER}|\b(?:half an?|(?:a )?quarter of an|a half|a couple(?: of)?|an?)\b)"
)
_EN_LENGTH = rf"{_EN_AMOUNT}(?: and a half)?(?: more)?[ -]?{_EN_UNIT}(?: and a half)?"
_LENGTH = f"(?:{_ZH_LENGTH}|{_EN_LENGTH})"
SPAN = rf"{_LENGTH}(?:(?:零|又| and | ?){_LENGTH}){{0,2}}"

_PARTS: dict[Part, str] = {
    "dawn": "凌晨",
    "morning": (
        r"早上|早晨|清晨|上午|一大?早|(?<=[今明后每])[早晨]上?|早(?=[\d五六七八九十])"
        r"|\b(?:first thing )?(?:in the )?mornings?\b"
    ),
    "noon": r"中午|正午|午间|午休|\blunch ?time\b",
    "afternoon": r"下午|午后|\b(?:in the )?afternoons?\b",
    "evening": r"傍晚|黄昏|\b(?:in the )?evenings?\b",
    "night": r"晚上|晚间|夜[里间晚]|深夜|半夜|(?<=[今明后每])[晚夜]上?|晚(?=[\d五六七八九十])|\bnights?\b",
}
_ZONES = {
    "Asia/Shanghai": "北京时间|(?:beijing|china) time",
    "Asia/Hong_Kong": "香港时间|(?:hong kong|hk) time|hkt",
    "Asia/Taipei": "台[北湾]时间|(?:taipei|taiwan) time",
    "Asia/Singapore": "新加坡时间|singapore time|sgt",
    "Asia/Tokyo": "(?:东京|日本)时间|(?:tokyo|japan) time|jst",
    "Asia/Seoul": "(?:首尔|韩国)时间|(?:seoul|korea) time|kst",
    "Asia/Kolkata": "印度时间|india time",
    "Asia/Dubai": "迪拜时间|dubai time",
    "Australia/Sydney": "(?:悉尼|墨尔本)时间|(?:sydney|melbourne) time",
    "Europe/London": "(?:伦敦|英国)时间|(?:london|uk) time|bst",
    "Europe/Paris": "(?:巴黎|柏林|法国|德国)时间|(?:paris|berlin) time|ces?t",
    "Europe/Moscow": "莫斯科时间|moscow time",
    "America/New_York": "(?:纽约|美东|多伦多)时间|(?:new york|eastern|toronto) time|e[sd]t|(?<=[ap]m )et",
    "America/Chicago": "芝加哥时间|chicago time",
    "America/Los_Angeles": "(?:洛杉矶|旧金山|温哥华|美西|太平洋)时间|pacific time|p[sd]t|(?<=[ap]m )pt",
    "UTC": "(?:utc|gmt)(?! ?[+-])",
}
_ORDINALS = {"first": 1, "second": 2, "third": 3, "fourth": 4, "1st": 1, "2nd": 2, "3rd": 3, "4th": 4, "last": -1}
_REPEATS: dict[str, Unit] = {"daily": "day", "weekly": "week", "monthly": "month", "yearly": "year", "annually": "year"}
_WORKWEEK, _WEEKEND = (0, 1, 2, 3, 4), (5, 6)
_HOUR = rf"((?<![\d:.])\d\d?(?!\d)|{EN_SMALL})"
_MINUTES = rf"(?:[:.](\d\d)(?::\d\d)?| (?:oh )?({EN_SMALL}))?"
_ZH_DAYS = (
    rf"{ZH_WEEKDAY}(?:(?:[、,和与及/到至~-]?{ZH_WEEK}?)(?:[一二三四五六日](?![点起共下定])"
    rf"|(?<=[、,和周期到至-]){ZH_WEEKDAY}(?!点)))*"
)
_FIELD = r"(?:[\d*][\d*/,#l-]*|l|(?:[a-z]{3}[,-])*(?:mon|tue|wed|thu|fri|sat|sun))"
_SAME_TIME = {
    word: length
    for words, length in (
        ("明天,tomorrow", Span(days=1)),
        ("后天", Span(days=2)),
        ("下周,next week", Span(days=7)),
        ("明年,next year", Span(months=12)),
    )
    for word in words.split(",")
}
_EVERY = r"\b(?:every|each) "


def span(text: str) -> Span:
    months = days = seconds = Decimal(0)
    for piece in pattern(_LENGTH).findall(text):
        found = pattern(rf"(.*?)[ -]?({_ZH_UNIT}|{_EN_UNIT})(?:半| and a half)?").fullmatch(piece)
        assert found
        amount, unit = _amount(found[1], half="半" in piece or "half" in piece), found[2]
        if unit.startswith(("月", "mo", "年", "y")):
            months += amount * (12 if unit[0] in "年y" else 1)
        elif size := _SECONDS.get(unit) or _SECONDS.get(unit[0]):
            seconds += amount * size
        else:
            days += amount * (_DAYS.get(unit) or _DAYS[unit[0]])
    days += months % 1 * 30
    return Span(int(months), int(days), int(seconds + days % 1 * 86400))


def _amount(text: str, *, half: bool) -> Decimal:
    text = pattern(r"[个半]| and a half| more|^half an?|^a half").sub("", text).strip()
    if "quarter" in text:
        return Decimal("0.25")
    value = 2 if "couple" in text else 1 if text in ("a", "an") else number(text) if text else 0
    if value is None:
        raise ValueError(f"{text!r} is not one number")
    return value + Decimal("0.5") * half


def _time(hour: str, minute: int = 0, half: str | None = None) -> TimeSpec:
    hours = whole(hour)
    if hours > 24 or not -60 < minute < 60 or (half and half[0] == "a" and hours > 12):
        raise ValueError("no such time")
    if half:
        hours = hours % 12 + (12 if half[0] == "p" else 0)
    exact = bool(half) or hours > 12 or hour[0] in "0零"
    return TimeSpec(times=(TimeOfDay(hours, minute, exact),))


def _zh_time(match: re.Match[str], _: Calendar) -> TimeSpec:
    rest = match[2] or ""
    count = pattern(ZH_COUNT).search(rest)
    minute = 30 if "半" in rest else whole(count[0]) * (15 if "刻" in rest else 1) if count else 0
    return _time(match[1], -minute if "差" in rest else minute)


def _twice_a_day(match: re.Match[str], _: Calendar) -> TimeSpec:
    (time,) = _time(match[1], 30 if match[2] else 0).times
    return TimeSpec(times=(replace(time, part="morning"), replace(time, part="night")))


def _en_time(match: re.Match[str], _: Calendar) -> TimeSpec:
    return _time(match[1], whole(match[2] or match[3] or "0"), match[4])


def _past_or_to(match: re.Match[str], _: Calendar) -> TimeSpec:
    minute = {"half": 30, "quarter": 15}.get(match[1]) or whole(match[1])
    return _time(match[3], -minute if match[2] == "to" else minute, match[4])


def _zh_weekdays(text: str) -> tuple[int, ...]:
    days: list[int] = []
    for link, word in pattern(rf"([到至~-]?){ZH_WEEK}?([一二三四五六日天1-7])").findall(text):
        days += weekdays_between(days[-1], weekday(word))[1:] if link else [weekday(word)]
    return tuple(days)


def weekdays_between(first: int, last: int) -> tuple[int, ...]:
    return tuple((first + n) % 7 for n in range((last - first) % 7 + 1))


def _zh_week(match: re.Match[str], _: Calendar) -> TimeSpec:
    days = _zh_weekdays(match[2])
    repeats = match[1] or len(days) > 2
    return TimeSpec(weekdays=days, unit="week" if repeats else "", every=2 if "隔" in match[1] else 0)


def _every(length: Span, *, skipping: bool = False) -> TimeSpec:
    if not length.length:
        raise ValueError("no such interval")
    if length.seconds:
        return TimeSpec(unit="second", every=length.length)
    if length.months:
        years, months = divmod(length.months, 12)
        return TimeSpec(unit="month", every=length.months) if months else TimeSpec(unit="year", every=years)
    # 每隔一天 skips a day, while 每隔三天 is commonly every third.
    days = length.days * (2 if skipping and length.days in (1, 7) else 1)
    return TimeSpec(unit="day", every=days) if days % 7 else TimeSpec(unit="week", every=days // 7)


def _monthday(text: str) -> TimeSpec:
    if not 1 <= whole(text) <= 31:
        raise ValueError("no such day")
    return TimeSpec(monthdays=(whole(text),))


def _week(words: str, calendar: Calendar, weekdays: tuple[int, ...] = ()) -> TimeSpec:
    first = dates.monday(calendar.today, step(words))
    return TimeSpec(within=(first, first + timedelta(6)), weekdays=weekdays)


def _month(match: re.Match[str], calendar: Calendar) -> TimeSpec:
    month = dates.month_of(dates.add_months(calendar.today, step(match[0])))
    return TimeSpec(within=(month.first, month.last))


def _nth(match: re.Match[str], _: Calendar) -> TimeSpec:
    nth = -1 if match[1] == "最后一" else _ORDINALS.get(match[1]) or whole(match[1].removeprefix("第"))
    return TimeSpec(nth=nth, weekdays=(weekday(match[2]),)) if match[2] else TimeSpec(nth=nth, day_kind="work")


def _warnings(match: re.Match[str], _: Calendar) -> TimeSpec:
    return TimeSpec(
        warnings=tuple(span(piece).length for piece in pattern(r"[、,和及]| and (?!a half)").split(match[0]) if piece)
    )


def _says(when: TimeSpec) -> Callable[[re.Match[str], Calendar], TimeSpec]:
    return lambda _match, _calendar: when


def _date(read: Callable[[re.Match[str], Calendar], date]) -> Callable[[re.Match[str], Calendar], TimeSpec]:
    return lambda match, calendar: TimeSpec(dates=(read(match, calendar),))


_SPANS = rf"{SPAN}(?:(?:[、,和及]|, | and ){SPAN}){{0,4}}"
RULES: tuple[Rule, ...] = (
    (
        r"[早晚快慢多少好喝吃买带差有留]一点点?(?![半\d钟])|十分(?![钟后])|[早午晚][饭餐]|下午茶|每日[一坚优]"
        r"|\bgood (?:morning|night|evening|afternoon)",
        _says(TimeSpec()),
    ),
    (
        rf"`?(?:(?:with )?cron:? ?)?`?(?=[^*]{{0,60}}\*)"
        rf"((?:[\d*][\d*/,-]* ){{2}}(?:{_FIELD} ){{2}}{_FIELD})(?![a-z])`?",
        lambda m, _: TimeSpec(unit="cron", cron=m[1]),
    ),
    # Times of day
    (
        rf"({ZH_COUNT}) ?(?:点钟?|时(?![间候区]))(半|[过差]?[一三13]刻| ?[过差]?{ZH_COUNT} ?分(?!钟)"
        rf"|[过差]?\d\d(?!\d)|[过差]?(?:零[一二三四五六七八九]|[二三四五]?十[一二三四五六七八九]?))?",
        _zh_time,
    ),
    (rf"差({ZH_COUNT})(分钟?|刻)({ZH_COUNT})点", lambda m, _: _time(m[3], -whole(m[1]) * (15 if m[2] == "刻" else 1))),
    (rf"{_HOUR}{_MINUTES} ?([ap])\.?m\b\.?", _en_time),
    (r"\b(\d\d?)(\d\d) ?([ap])m\b", lambda m, _: _time(m[1], int(m[2]), m[3])),
    (r"(?<![\d:])(\d\d?): ?(\d\d)(?::\d\d)?(?!\d)分?", lambda m, _: _time(m[1], int(m[2]))),
    (r"(?:(?<=at )|(?<=[午上晚早晨]))(\d\d?)[.h]?(\d\d)\b(?![点:分月号日])", lambda m, _: _time(m[1], int(m[2]))),
    (
        rf"(?:(?<=\bat )|(?<=\bby )|(?<=@)|(?<=around )|(?<=\bat about )){_HOUR}{_MINUTES}()(?![a-z%/-]| {_EN_UNIT}"
        rf"| \w+ (?:st|street|road|rd|ave)\b)",
        _en_time,
    ),
    (rf"{_HOUR}{_MINUTES}()(?: ?o'?clock| (?=in the (?:morning|afternoon|evening)|at night|tonight))", _en_time),
    (
        rf"\b(?:a )?(half|quarter|five|ten|twenty(?:[ -]five)?|(?<=at )(?:5|10|20|25)) (past|after"
        rf"|to) {_HOUR}(?: ?([ap])\.?m\b)?",
        _past_or_to,
    ),
    (r"\b(?:12 ?)?(?:noon|midday)\b", _says(TimeSpec(times=(TimeOfDay(12, exact=True),)))),
    (r"\b(?:12 ?)?midnight\b|午夜(?:12点|十二点|零点)?", _says(TimeSpec(times=(TimeOfDay(24, exact=True),)))),
    (r"\bto-?ni(?:ght|te)\b", lambda _, c: TimeSpec(dates=(c.today,), part="night")),
    (r"\bthis(?= (?:morning|afternoon|evening))", lambda _, c: TimeSpec(dates=(c.today,))),
    *((source, _says(TimeSpec(part=part))) for part, source in _PARTS.items()),
    *((rf"(?<![a-z])(?:{source})(?![a-z])", _says(TimeSpec(zone=zone))) for zone, source in _ZONES.items()),
    (rf"早晚各?({ZH_COUNT})点(半?)", _twice_a_day),
    (rf"(?:(?<=tomorrow )|(?<=day )|(?<=tonight )|(?<=\d and )){_HOUR}{_MINUTES}()(?= to [a-z]|$)", _en_time),
    # Lengths of time
    (
        r"(明天|后天|下周|明年)的?(?:这个?时[候间]|同一时间|现在)|(下周|明年)的?今天",
        lambda m, _: TimeSpec(delay=_SAME_TIME[m[1] or m[2]]),
    ),
    (r"\b(?:this|(?:the )?same) time (tomorrow|next week|next year)\b", lambda m, _: TimeSpec(delay=_SAME_TIME[m[1]])),
    (
        rf"(?:再?过|\bin (?:about |another )?|\bafter )({SPAN})(?:[之以]?后|'? time\b| from now\b)?",
        lambda m, _: TimeSpec(delay=span(m[1])),
    ),
    (rf"({SPAN}) ?(?:[之以过]?后|from now\b|later\b|from today\b)", lambda m, _: TimeSpec(delay=span(m[1]))),
    (
        rf"提[前早] ?{_SPANS}|{_SPANS} (?:before(?:hand| that| it)?|earl(?:y|ier)|ahead(?: of time)?|in advance"
        rf"|prior|(?:advance )?warning|notice|heads[ -]up)\b",
        _warnings,
    ),
    (rf"(?:连续|持续|一共|共|\bfor (?:the next )?|接下来的?|未来)({SPAN})", lambda m, _: TimeSpec(lasting=span(m[1]))),
    # Repeats
    (rf"(每隔?|隔|{_EVERY})({SPAN})", lambda m, _: _every(span(m[2]), skipping="隔" in m[1])),
    (rf"每个?(小时|钟头|分钟|月|年|{ZH_WEEK})", lambda m, _: _every(span(f"1个{m[1]}"))),
    (
        rf"{_EVERY}(other |single )?(minute|hour|day|week|fortnight|month|year)\b",
        lambda m, _: _every(span(f"{1 + (m[1] == 'other ')} {m[2]}")),
    ),
    (rf"{_EVERY}half[ -]hour\b", _says(TimeSpec(unit="second", every=1800))),
    (
        r"每[天日]|天天|每(?=[早晚夜])|\b(?:everyday|(?:every|each)(?= (?:morning|afternoon|evening|night)))\b",
        _says(TimeSpec(unit="day")),
    ),
    (r"隔天", _says(TimeSpec(unit="day", every=2))),
    (r"\bhourly\b", _says(TimeSpec(unit="second", every=3600))),
    (r"\b(?:fortnightly|biweekly)\b", _says(TimeSpec(unit="week", every=2))),
    (rf"\b({'|'.join(_REPEATS)})\b", lambda m, _: TimeSpec(unit=_REPEATS[m[1]])),
    (
        rf"(?:每逢?个?)?(?:法定)?(?:工作日|上班日)|(?:{_EVERY})?\b(?:work(?:ing)?|business) ?days?\b",
        _says(TimeSpec(unit="day", day_kind="work")),
    ),
    (
        r"下一?个工作日|\b(?:the )?next (?:work(?:ing)? ?|business )day\b",
        lambda _, c: TimeSpec(day_kind="work", within=(c.shift(1), c.shift(20))),
    ),
    (r"(?:每逢?个?)?(?:休息日|节假日|非工作日)", _says(TimeSpec(unit="day", day_kind="rest"))),
    (rf"{_EVERY}week ?day\b|\bweekdays\b", _says(TimeSpec(unit="week", weekdays=_WORKWEEK))),
    (rf"每逢?个?周末|{_EVERY}weekend\b|\bweekends\b", _says(TimeSpec(unit="week", weekdays=_WEEKEND))),
    (rf"((?:每逢?个?|每?隔)?){ZH_WEEK}({_ZH_DAYS})", _zh_week),
    (
        rf"每([两二三四2-4])个?{ZH_WEEK}({_ZH_DAYS})(?!点)",
        lambda m, _: TimeSpec(unit="week", every=whole(m[1]), weekdays=_zh_weekdays(m[2])),
    ),
    (
        rf"({_EVERY}(other |second )?)?({EN_WEEKDAY})((?<=day)s)?\b",
        lambda m, _: TimeSpec(weekdays=(weekday(m[3]),), unit="week" if m[1] or m[4] else "", every=2 if m[2] else 0),
    ),
    (rf"(最后一|第{ZH_COUNT})个(?:{ZH_WEEK}({ZH_WEEKDAY})|工作日)", _nth),
    (rf"(?:{_EVERY})?\b({'|'.join(_ORDINALS)}) (?:({EN_WEEKDAY})|(?:work(?:ing)? ?|business )day)(?= of\b)", _nth),
    (r"\bof the month\b", _says(TimeSpec(unit="month"))),
    # Days
    (rf"({ZH_COUNT}) ?[号日](?![线楼门馆厅床房会])", lambda m, _: _monthday(m[1])),
    (rf"(?<=[月、,和])({ZH_COUNT})(?=[、,和]{ZH_COUNT}[、,和号日])", lambda m, _: _monthday(m[1])),
    (r"\b(\d\d?)(?:st|nd|rd|th)\b(?! floor)", lambda m, _: _monthday(m[1])),
    (
        r"月[底末]|(?<=月)[底末]|最后一天|\b(?:last day|end)(?= of (?:the|every|each|this|next) month)",
        _says(TimeSpec(monthdays=(-1,))),
    ),
    (
        r"月初|(?<=月)初|第一天|\b(?:first(?: day)?|start|beginning)(?= of (?:the|every|each|this|next) month)",
        _says(TimeSpec(monthdays=(1,))),
    ),
    (r"\b(?:last day|end) of the month\b|\bmonth[ -]end\b", _says(TimeSpec(monthdays=(-1,)))),
    (r"(?:这个?|本)?周末|\b(?:this |the )?weekend\b", _says(TimeSpec(weekdays=(5,)))),
    (r"下个?周末|\bnext weekend\b", lambda m, c: _week(m[0], c, (5,))),
    (rf"(?:下下|下|这|本)个?{ZH_WEEK}|\b(?:next|this) week\b", lambda m, c: _week(m[0], c)),
    (r"(?:下下|下|这|本)个?月|\b(?:next|this) month\b", _month),
    (r"元旦|\bnew year'?s day\b", lambda _, c: TimeSpec(dates=(c.on(None, "1", "1"),))),
    (r"五一(?:劳动节)?|劳动节", lambda _, c: TimeSpec(dates=(c.on(None, "5", "1"),))),
    (r"国庆节", lambda _, c: TimeSpec(dates=(c.on(None, "10", "1"),))),
    (r"圣诞节|\bchristmas day\b", lambda _, c: TimeSpec(dates=(c.on(None, "12", "25"),))),
    *((source, _date(read)) for source, read in dates.DAYS),
)

ALONE: tuple[Rule, ...] = (
    (SPAN, lambda m, _: TimeSpec(delay=span(m[0]))),
    (rf"{_HOUR}{_MINUTES}()(?![a-z])", _en_time),
)
"""Readings that hold only where nothing but a time is expected: `10 minutes`, `7`."""
