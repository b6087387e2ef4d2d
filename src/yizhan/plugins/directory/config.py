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
    """`ldaps://`, or `ldap://`, which uses STARTTLS except to this machine."""
    bind_dn: str
    """An account that may read all the people and groups under `base_dn`, with paging."""
    password: SecretStr
    """That account's password."""
    base_dn: str
    """Where to search."""
    users: str = "(objectClass=person)"
    """A filter. Whoever stops matching it has left. Disabled accounts and computers are always left out."""
    email: str = "mail"
    """The attribute that joins accounts, or empty for none. People must not be able to edit it."""
    identities: tuple[Identity, ...] = ()
    """Ids on channels, such as `slack:{slackId}`, with an attribute's name in braces. `web:{uid}` applies only to
    accounts that have a password."""
    groups: MappedGroups = {}
    """For each of `people.groups`, the directory's groups, by name or DN. Nested groups count."""
    ca_file: str | None = None
    """The authority to check the server's certificate against."""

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
    """For each of `people.groups`, the departments or user groups, by name or id. Sub-departments count."""


class DirectorySettings(Section):
    sync_minutes: float = Field(default=15, ge=1)
    """The time between syncs."""
    ldap: LdapSettings | None = None
    """LDAP or Active Directory."""
    feishu: PlatformDirectory | None = None
    """Feishu's departments."""
    dingtalk: PlatformDirectory | None = None
    """DingTalk's departments."""
    wecom: PlatformDirectory | None = None
    """WeCom's departments."""
    slack: PlatformDirectory | None = None
    """Slack's user groups."""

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
