"""`directory`: where people and groups are read from."""

import re
from typing import Literal, Self, get_args
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, ValidationInfo, field_validator, model_validator

from yizhan.config.people import MappedGroups
from yizhan.config.section import Identity
from yizhan.plugin import Phrase, Section

Kind = Literal["ldap", "feishu", "dingtalk", "wecom", "slack"]
KINDS: tuple[Kind, ...] = get_args(Kind)
CHANNEL_TYPES = {"feishu": "feishu", "dingtalk": "dingtalk", "wecom": "wecom-app", "slack": "slack"}
ATTRIBUTE = re.compile(r"\{([A-Za-z][\w-]*)\}")


class LdapSettings(Section):
    url: str
    bind_dn: str
    password: SecretStr
    base_dn: str
    users: str = "(objectClass=person)"
    """A filter. Whoever stops matching it has left."""
    email: str = "mail"
    identities: tuple[Identity, ...] = ()
    """Such as `slack:{slackId}`, with an attribute's name in braces."""
    groups: MappedGroups = {}
    ca_file: str | None = None

    @field_validator("url")
    @classmethod
    def _is_ldap(cls, url: str) -> str:
        if urlsplit(url).scheme not in ("ldap", "ldaps") or not urlsplit(url).hostname:
            raise ValueError(Phrase("write an address such as ldaps://dc.example.com"))
        return url

    @field_validator("identities")
    @classmethod
    def _each_names_one_attribute(cls, templates: tuple[str, ...]) -> tuple[str, ...]:
        if any(len(ATTRIBUTE.findall(each)) != 1 or ATTRIBUTE.match(each) for each in templates):
            raise ValueError(Phrase('write each as a channel\'s id and one attribute, such as "slack:{slackId}"'))
        return templates


class PlatformDirectory(Section):
    channel: str
    """Whose credentials are used, and whose identities its people have."""
    groups: MappedGroups = {}


class DirectorySettings(Section):
    sync_minutes: float = Field(default=15, ge=1)
    ldap: LdapSettings | None = None
    feishu: PlatformDirectory | None = None
    dingtalk: PlatformDirectory | None = None
    wecom: PlatformDirectory | None = None
    slack: PlatformDirectory | None = None

    @property
    def configured(self) -> dict[Kind, LdapSettings | PlatformDirectory]:
        return {kind: source for kind in KINDS if (source := getattr(self, kind))}

    @model_validator(mode="after")
    def _channels_exist(self, info: ValidationInfo) -> Self:
        for kind, source in self.configured.items():
            if info.context and isinstance(source, PlatformDirectory):
                channel = info.context.channel(source.channel)
                if channel is None or channel.type != CHANNEL_TYPES[kind]:
                    raise ValueError(
                        Phrase(
                            "{kind}.channel must be the id of a channel of the type {channel_types}",
                            kind=kind,
                            channel_types=CHANNEL_TYPES[kind],
                        )
                    )
        return self
