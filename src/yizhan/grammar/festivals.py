"""Days that come once a year, by the solar or the Chinese lunar calendar.

Each has a key, which is stored: `12-25`, `lunar 8-15`, `term 清明`, `11-3#4` (November's fourth Thursday) or `easter`.
"""

from datetime import date, timedelta
from functools import lru_cache

from yizhan.grammar.rules import Rules

FESTIVAL = Rules[str](
    ("元旦 [节] | new (year 's | years) [day]", "1-1"),
    ("情人节 | (valentine 's | valentines) [day]", "2-14"),
    ("[三八] 妇女节 | 三八节", "3-8"),
    ("愚人节", "4-1"),
    ("[五一] 劳动节 | 五一 [节]", "5-1"),
    ("[六一] 儿童节 | 六一", "6-1"),
    ("教师节", "9-10"),
    ("国庆 [节]", "10-1"),
    ("万圣夜 | 万圣节 | halloween", "10-31"),
    ("双十一 | 双 11", "11-11"),
    ("平安夜 | (christmas | xmas) eve", "12-24"),
    ("圣诞 [节] | (christmas | xmas) [day]", "12-25"),
    ("boxing day", "12-26"),
    ("跨年夜 | new (year 's | years) eve", "12-31"),
    ("母亲节 | (mother 's | mothers) day", "5-6#2"),
    ("父亲节 | (father 's | fathers) day", "6-6#3"),
    ("感恩节 | thanksgiving [day]", "11-3#4"),
    ("复活节 | easter [sunday | day]", "easter"),
    ("春节 | (chinese | lunar) new year [('s) day] | [the] spring festival", "lunar 1-1"),
    ("元宵节 | [the] lantern festival", "lunar 1-15"),
    ("端午 [节] | [the] dragon boat festival", "lunar 5-5"),
    ("七夕 [节] | qixi [festival]", "lunar 7-7"),
    ("中元节", "lunar 7-15"),
    ("中秋 [节] | [the] (mid [-] autumn | moon) festival | mid [-] autumn", "lunar 8-15"),
    ("重阳 [节] | [the] double ninth festival", "lunar 9-9"),
    ("腊八 [节]", "lunar 12-8"),
    ("除夕 [夜] | [大] 年三十 | (chinese | lunar) new (year 's | years) eve", "lunar 12-30"),
    ("清明 [节] | qingming [festival] | tomb [-] sweeping day", "term 清明"),
    *((term, f"term {term}") for term in ("立春", "春分", "立夏", "夏至", "立秋", "秋分", "立冬", "冬至")),
)


def days_of(key: str, year: int) -> list[date]:
    """Where it falls in a solar year. `lunar 0-15` is the 15th of every lunar month. It may load a calendar."""
    if not 1901 <= year <= 2200:
        return []
    kind, _, rest = key.rpartition(" ")
    if kind == "term":
        return [day for name, day in _terms(year) if name == rest and day.year == year]
    if key == "easter":
        from dateutil.easter import easter

        return [easter(year)]
    month, day, *nth = map(int, rest.replace("#", "-").split("-"))
    if kind == "lunar":
        # In a month of 29 days, the 30th is kept on the 29th.
        months = (each for each in _lunar_months(year) if month in (0, each[0]))
        return [found for _, first, days in months if (found := first + timedelta(min(day, days) - 1)).year == year]
    first = date(year, month, 1)
    return [first + timedelta((day - first.weekday()) % 7 + 7 * (nth[0] - 1) if nth else day - 1)]


def _from_julian(day: float) -> date:
    return date.fromordinal(int(day + 0.5) - 1_721_425)


@lru_cache(maxsize=64)
def _lunar_months(year: int) -> list[tuple[int, date, int]]:
    """Each month's number, first day and length. A leap month's number is negative."""
    from lunar_python import LunarYear

    months = LunarYear.fromYear(year).getMonths()
    return [(each.getMonth(), _from_julian(each.getFirstJulianDay()), each.getDayCount()) for each in months]


@lru_cache(maxsize=64)
def _terms(year: int) -> list[tuple[str, date]]:
    from lunar_python import Lunar, LunarYear

    days = map(_from_julian, LunarYear.fromYear(year).getJieQiJulianDays())
    return [(name.replace("DONG_ZHI", "冬至"), day) for name, day in zip(Lunar.JIE_QI_IN_USE, days, strict=True)]
