"""The keys of a channel of type `sensor`."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, SecretStr, StringConstraints, field_validator, model_validator

from yizhan.config.channels import ChannelSettings
from yizhan.config.section import Identity
from yizhan.core.language import Phrase

BUNDLED = ("clock", "rss", "voice")
SENDER = "sensor"
"""Who an event is from, unless the sensor names somebody."""


class SensorSettings(ChannelSettings):
    run: str | tuple[str, ...]
    """`clock`, `rss` or `voice`; the full path of a `.py` file; or a command as a list."""
    env: dict[Annotated[str, StringConstraints(pattern=r"^[A-Za-z_]\w*$")], SecretStr] = Field(default={})
    """The sensor's settings, as environment variables. They are hidden in logs."""
    express: bool | Literal["unconfirmed"] = False
    """`true`: it takes replies and confirms each. `unconfirmed`: it never confirms, so a crash can lose one."""
    to: Identity | None = None
    """Without `express`, the chat that is sent the answer, or the event itself if there is none that it may read. That
    chat may read the sensor's history and its tools' results."""
    allow: tuple[str, ...] = (SENDER,)
    """The senders that are let in. Events come from `<id>:sensor` unless they name another."""

    @field_validator("run")
    @classmethod
    def _names_a_program(cls, run: str | tuple[str, ...]) -> str | tuple[str, ...]:
        is_script = isinstance(run, str) and run.endswith(".py") and (Path(run).is_absolute() or run.startswith("~/"))
        if not (is_script or run in BUNDLED or (isinstance(run, tuple) and run)):
            raise ValueError(
                Phrase(
                    "write {bundled}, the full path of a .py file, or a command as a list", bundled=", ".join(BUNDLED)
                )
            )
        return run

    @field_validator("env", mode="before")
    @classmethod
    def _values_are_text(cls, env: object) -> object:
        if not isinstance(env, dict):
            return env
        return {name: str(value) if isinstance(value, int | float) else value for name, value in env.items()}

    @model_validator(mode="after")
    def _one_place_for_replies(self) -> Self:
        if self.express and self.to:
            raise ValueError(Phrase("a sensor that can `express` gets its own replies: remove `to`"))
        return self
