"""The keys of an `email` channel."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, ValidationInfo, field_validator

from yizhan.config.channels import ChannelSettings
from yizhan.core.events import UNVERIFIED
from yizhan.core.language import Phrase
from yizhan.core.proxy import is_this_machine
from yizhan.core.readers import GUEST_COMMANDS, GUEST_TOOLS, Guest

PORTS = {"imap": 143, "imaps": 993, "smtp": 587, "smtps": 465}
ADDRESS = re.compile(r"[\w.!#$%&'*+/=?^`{|}~-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){0,8}")


@dataclass(frozen=True)
class Server:
    host: str
    port: int
    tls: bool
    """From the first byte."""

    @classmethod
    def at(cls, url: str) -> "Server":
        parts = urlsplit(url)
        return cls(parts.hostname or "", parts.port or PORTS[parts.scheme], parts.scheme.endswith("s"))

    @property
    def starttls(self) -> bool:
        return not self.tls and not is_this_machine(self.host)

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"


class EmailSettings(ChannelSettings):
    address: str
    """The address that people write to, and that replies come from."""
    password: SecretStr
    """For both servers."""
    imap: str
    """`imaps://host` (port 993), or `imap://host` (143) for STARTTLS. Add `:port` for another."""
    smtp: str
    """`smtps://host` (port 465), or `smtp://host` (587) for STARTTLS."""
    authserv_id: str | None = None
    """The name that the operator's own server gives in `Authentication-Results`. Without it, no sender is verified."""
    username: str | None = None
    """The name to sign in with, if it is not `address`."""
    name: str = ""
    """The sender's name on replies."""
    folder: str = "INBOX"
    """The folder to read."""
    daily_tokens: int = Field(default=500_000, ge=0)
    """The daily cap for all unverified senders together."""
    daily_cost: float | None = Field(default=None, ge=0)
    """The same in money, which counts only models with a `price`."""

    def guest(self, sender: str) -> Guest | None:
        """Anybody can write under an unverified address, so it may not store, schedule, approve or erase anything."""
        if not sender.endswith(UNVERIFIED):
            return None
        return Guest(GUEST_COMMANDS, GUEST_TOOLS, self.daily_tokens, self.daily_cost)

    @property
    def login(self) -> str:
        return self.username or self.address

    @field_validator("address")
    @classmethod
    def _is_an_address(cls, address: str) -> str:
        if not (ADDRESS.fullmatch(address.strip()) and address.isascii()):
            raise ValueError(Phrase('write the address alone, such as "bot@example.com"'))
        return address.strip()

    @field_validator("imap", "smtp")
    @classmethod
    def _names_a_server(cls, url: str, info: ValidationInfo) -> str:
        kind, parts = info.field_name, urlsplit(url.strip())
        if parts.scheme not in (kind, f"{kind}s") or not parts.hostname or parts.username or parts.path.strip("/"):
            raise ValueError(
                Phrase(
                    'write it as "{kind}s://host", or "{kind}://host" for STARTTLS, with a port if need be', kind=kind
                )
            )
        Server.at(url.strip())
        return url.strip()
