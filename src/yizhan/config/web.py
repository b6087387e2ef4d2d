"""`web`: the HTTP server."""

import re
from typing import Self
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, field_validator, model_validator

from yizhan.config.section import Section, Url
from yizhan.core.language import Phrase
from yizhan.core.proxy import is_this_machine

PUBLIC_ISSUERS = r"https://(accounts\.google\.com|gitlab\.com|login\.microsoftonline\.com/(consumers|9188040d-).*)"


class OidcSettings(Section):
    issuer: Url
    """The provider's address. It needs `https://`, except on this machine."""
    client_id: str
    """From the provider."""
    client_secret: SecretStr = SecretStr("")
    """From the provider."""
    title: str = ""
    """The provider's name on the sign-in page."""
    scopes: str = "openid profile email"
    """Some providers need `groups` too."""
    groups_claim: str = "groups"
    """Read from the ID token or the user info. It may be a path, such as `realm_access.roles`."""
    groups: dict[str, tuple[str, ...]] = {}
    """For one of `people.groups`, the claim's values that mean it. By default its own name does."""
    allow: tuple[str, ...] = ()
    """Values of the claim, and `@domain`s of verified emails. Empty admits everyone whom the provider signs in, so
    Google and other public providers require it."""
    owners: tuple[str, ...] = ()
    """Values of the claim that make an owner. The last owner stays one."""
    staff: tuple[str, ...] = ()
    """Values of the claim that make staff. With this or `owners`, roles follow the claim at each sign-in."""

    @model_validator(mode="after")
    def _is_safe(self) -> Self:
        if not self.issuer.startswith("https://") and not is_this_machine(urlsplit(self.issuer).hostname or ""):
            raise ValueError(Phrase("the issuer must begin with https://, as it is sent the client's secret"))
        if re.fullmatch(PUBLIC_ISSUERS, self.issuer) and not self.allow:
            raise ValueError(Phrase('anybody can have an account at this issuer: set allow, such as ["@example.com"]'))
        return self


class WebSettings(Section):
    host: str = "127.0.0.1"
    """The address to listen on. `0.0.0.0` opens it to the network. A change needs a restart."""
    port: int = Field(default=8080, ge=0, le=65535)
    """0 picks a free one, which the log shows. A change needs a restart."""
    public_url: Url | None = None
    """The address that people type, as through a proxy. Sign-in links use it. It cannot have a path."""
    oidc: OidcSettings | None = None
    """Single sign-on by OpenID Connect."""
    sign_on_with: tuple[str, ...] = ()
    """Ids of Feishu, DingTalk and WeCom channels whose people may sign in."""
    sign_on_hours: float = Field(default=12, gt=0, le=720)
    """How long a single sign-on session lasts. Groups and roles from claims are only as fresh as this."""

    @field_validator("public_url")
    @classmethod
    def _a_whole_site(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url.lower())
        if parts.path or parts.query or parts.fragment or parts.username or not parts.scheme.startswith("http"):
            raise ValueError(Phrase("write a site's address with no path, such as https://yizhan.example.com"))
        return parts.geturl().removesuffix(":443" if parts.scheme == "https" else ":80")
