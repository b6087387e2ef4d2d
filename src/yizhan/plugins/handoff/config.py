"""`handoff`, and `tickets` for an outside ticket system."""

from typing import Annotated, Self
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from pydantic import Field, SecretStr, StringConstraints, field_validator, model_validator

from yizhan.config.people import GroupName
from yizhan.plugin import Section
from yizhan.plugins.handoff.hours import WorkingHours, parse_week, public_holidays

Topic = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]


class ServiceLevel(Section):
    """A team takes these from `handoff` unless it sets its own."""

    target_minutes: float | None = Field(default=None, ge=1, le=43200)
    """Working minutes within which a question should be answered."""
    escalate_to: GroupName | None = None
    """Who is told when it is not. By default, the owners."""
    hours: str | None = Field(default=None, max_length=500)
    """Working hours, such as `Mon-Fri 09:00-18:00, Sat 10:00-14:00` or `周一至周五 9:00-18:00`. By default, always."""
    timezone: str | None = None
    """Of those hours. By default the config's."""
    holidays: str | None = None
    """A country or region, such as `CN` or `GB-SCT`, whose public holidays are left out of `hours`. Make-up days have
    the hours of the week's first working day."""

    @field_validator("hours")
    @classmethod
    def _hours_parse(cls, hours: str | None) -> str | None:
        if hours is not None:
            parse_week(hours)
        return hours

    @field_validator("timezone")
    @classmethod
    def _zone_exists(cls, zone: str | None) -> str | None:
        try:
            return zone and ZoneInfo(zone).key
        except (KeyError, ValueError, OSError):
            raise ValueError("write a zone such as Asia/Shanghai") from None

    @field_validator("holidays")
    @classmethod
    def _region_exists(cls, region: str | None) -> str | None:
        if region:
            public_holidays(region, 2000)
        return region

    def working_hours(self, default_zone: str) -> WorkingHours:
        week = parse_week(self.hours) if self.hours else None
        return WorkingHours(week, ZoneInfo(self.timezone or default_zone), self.holidays)


class Team(ServiceLevel):
    topics: tuple[Topic, ...] = Field(default=(), max_length=50)
    """Up to 50 subjects, of a few words each. With none, it gets only what staff pass to it."""


class HandoffSettings(ServiceLevel):
    to: GroupName | None = None
    """The group, from `people.groups`, that gets handoffs. With `teams`, it gets those that match no team clearly."""
    teams: dict[GroupName, Team] = {}
    """By their names in `people.groups`. A team takes `handoff`'s target and hours unless it sets its own."""
    expiry: float = Field(default=7 * 86400.0, gt=0)
    """Seconds until an unanswered question is closed, from when it is due or else its team is next at work."""
    pause: float = Field(default=1800.0, gt=0)
    """Seconds that Yizhan keeps out of a chat that a person has taken."""

    @model_validator(mode="after")
    def _has_a_default_team(self) -> Self:
        if self.teams and self.to is None:
            raise ValueError("set `to`, the team that takes the questions that fit no other")
        return self

    @property
    def team_names(self) -> list[str]:
        """The default team first."""
        return list(dict.fromkeys(filter(None, [self.to, *self.teams])))

    def level_of(self, team: str) -> ServiceLevel:
        own = self.teams.get(team)
        return self.model_copy(update=own.model_dump(exclude_unset=True, exclude={"topics"})) if own else self


class Webhook(Section):
    url: str
    """Where events are posted."""
    secret: SecretStr = Field(min_length=16)
    """What signs them: 16 characters or more."""
    teams: tuple[GroupName, ...] = Field(min_length=1)
    """Whose questions the outside system may read."""

    @field_validator("url")
    @classmethod
    def _is_http(cls, url: str) -> str:
        parts = urlsplit(url.strip())
        if parts.scheme not in ("http", "https") or not parts.hostname or "@" in parts.netloc:
            raise ValueError("write a full address with no password in it, such as https://example.com/yizhan")
        return url.strip()


class TicketSettings(Section):
    """Apart from `handoff`, which an owner's chat may change: this holds a secret, and says where data is sent."""

    webhook: Webhook | None = None
    """An outside ticket system."""
