from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from pydantic import ValidationError

from yizhan.plugins.handoff.config import HandoffSettings

OFFICE = {"hours": "Mon-Fri 9:00-12:00, 13:00-18:00"}


@pytest.mark.parametrize(
    ("keys", "start", "minutes", "end"),
    [
        ({}, "2026-03-07 23:30", 60, "2026-03-08 00:30"),
        (OFFICE, "2026-03-02 11:30", 60, "2026-03-02 13:30"),
        (OFFICE, "2026-03-02 17:00", 60, "2026-03-02 18:00"),
        (OFFICE, "2026-03-02 18:00", 0, "2026-03-03 09:00"),
        (OFFICE, "2026-03-06 17:30", 60, "2026-03-09 09:30"),
        ({"hours": "周一至周五 9：00～18：00；周六 10:00-14:00"}, "2026-03-06 20:00", 0, "2026-03-07 10:00"),
        ({"hours": "Sun-Thu 22:00-06:00"}, "2026-03-06 05:00", 120, "2026-03-08 23:00"),
        ({"hours": "Monday to Sunday 00:00-24:00, Mon 09:00-18:00"}, "2026-03-02 10:00", 1440, "2026-03-03 10:00"),
        (OFFICE | {"holidays": "CN"}, "2025-09-30 17:30", 60, "2025-10-09 09:30"),
        (OFFICE | {"holidays": "CN"}, "2025-09-26 17:30", 60, "2025-09-28 09:30"),
        (OFFICE | {"holidays": "us", "timezone": "America/New_York"}, "2026-01-16 18:00", 0, "2026-01-20 09:00"),
        (OFFICE | {"timezone": "America/New_York"}, "2026-03-06 17:30", 60, "2026-03-09 09:30"),
    ],
)
def test_time_is_counted_in_working_hours(keys, start, minutes, end):
    zone = ZoneInfo(keys.get("timezone", "Asia/Shanghai"))
    start, end = (datetime.fromisoformat(each).replace(tzinfo=zone).timestamp() for each in (start, end))
    assert HandoffSettings(**keys).working_hours("Asia/Shanghai").after(start, minutes * 60) == end


@pytest.mark.parametrize(
    ("keys", "advice"),
    [
        *(
            ({"hours": each}, "24-hour")
            for each in ("", "9:00-18:00", "Mon-Fri 9:00-5:00", "Mon 9-18", "Mon 9:00-24:30")
        ),
        ({"holidays": "Mars"}, "country's code"),
        ({"timezone": "Beijing"}, "Asia/Shanghai"),
        ({"teams": {"it": {}}}, "set `to`"),
    ],
)
def test_unclear_settings_are_refused(keys, advice):
    with pytest.raises(ValidationError, match=advice):
        HandoffSettings(**keys)


def test_a_team_inherits_what_it_does_not_set():
    settings = HandoffSettings(to="hr", target_minutes=60, teams={"it": {"hours": None}}, **OFFICE)
    assert [(each.target_minutes, each.hours) for each in map(settings.level_of, settings.team_names)] == [
        (60, OFFICE["hours"]),
        (60, None),
    ]
