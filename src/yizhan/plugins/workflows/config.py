"""`flows`: what starts workflows unasked, and the values that they may load."""

from datetime import UTC, datetime
from typing import Any

from pydantic import Field, SecretStr, field_validator

from yizhan.config.section import Identity, Name
from yizhan.plugin import Section


class TriggerSettings(Section):
    flow: str
    """The workflow's name."""
    run_as: Identity
    """The run has this person's permissions, and they are told if it fails."""
    chat: Identity | None = None
    """Where its messages go. By default, the direct chat of `run_as`."""


class ScheduleSettings(TriggerSettings):
    cron: str
    """Five fields, in `timezone`."""
    inputs: dict[str, Any] = {}
    """The workflow's inputs."""

    @field_validator("cron")
    @classmethod
    def _is_cron(cls, cron: str) -> str:
        from cronsim import CronSim, CronSimError

        try:
            CronSim(cron, datetime(2000, 1, 1, tzinfo=UTC))
        except CronSimError as error:
            raise ValueError(f'{str(error).lower()}: write five fields, such as "30 8 * * 1-5"') from None
        return cron


class WebhookSettings(TriggerSettings):
    secret: SecretStr = Field(min_length=16)
    """What requests are signed with: 16 characters or more."""


class FlowSettings(Section):
    schedules: dict[Name, ScheduleSettings] = {}
    """Runs that start at set times, by name."""
    webhooks: dict[Name, WebhookSettings] = {}
    """Runs that start on a signed request to `/hooks/flows/<name>`, by name."""
    env: dict[str, SecretStr] = {}
    """Secrets that an `env_loader` node can load."""
