"""`sources`: where documents are synced from, by name."""

from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, ConfigDict, Field, RootModel, SecretStr, ValidationInfo, field_validator

from yizhan.config.home import MAIN_SPACE
from yizhan.config.people import OneOrMany
from yizhan.config.section import Name
from yizhan.plugin import Phrase, Section


class SourceSettings(Section):
    """The keys of every source. A type's subclass adds its own."""

    type: str
    """A built-in type of source, or a plugin's."""
    audience: OneOrMany = Field(min_length=1)
    """Who reads the documents that have no restriction of their own: names from `people.groups`, or `everyone`."""
    groups: dict[str, OneOrMany] = {}
    """For each of `people.groups`, the source's groups that it stands for."""
    secret: SecretStr | None = None
    """Its password or token. The console never shows it again, nor sends it to a changed `url`."""
    space: Name = MAIN_SPACE
    """The space whose knowledge base it joins."""
    sync_minutes: float = Field(default=60, ge=1)
    """The time between syncs. It also syncs at a start, and when its keys change."""

    @property
    def password(self) -> str:
        return self.secret.get_secret_value() if self.secret else ""


class WrittenSource(SourceSettings):
    """A type's own keys are checked later, as the plugin that has the type is not loaded yet."""

    model_config = ConfigDict(extra="allow")

    @field_validator("space")
    @classmethod
    def _space_exists(cls, space: str, info: ValidationInfo) -> str:
        if info.context and space not in info.context.spaces:
            raise ValueError(
                Phrase(
                    "there is no space {space!r}: use one of {spaces}",
                    space=space,
                    spaces=", ".join(info.context.spaces),
                )
            )
        return space


class Sources(RootModel[dict[Name, WrittenSource]]):
    model_config = ConfigDict(frozen=True, hide_input_in_errors=True, defer_build=True)

    root: dict[Name, WrittenSource] = {}

    def of_space(self, space: str) -> dict[str, WrittenSource]:
        return {name: source for name, source in self.root.items() if source.space == space}


def address(*schemes: str) -> Any:
    def check(url: str) -> str:
        parts = urlsplit(url.strip())
        if parts.scheme not in schemes or not parts.hostname:
            raise ValueError(Phrase("write a full address that begins with {schemes}://", schemes=schemes[0]))
        if parts.username is not None:
            raise ValueError(Phrase("keep the name and the password out of the address: they have keys of their own"))
        return url.strip()

    return AfterValidator(check)


WebAddress = Annotated[str, address("https", "http")]
