"""The keys that every channel has. Each type of channel adds its own in a subclass."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field, SecretStr

from yizhan.config.home import MAIN_SPACE
from yizhan.config.section import Name, Section
from yizhan.core.language import Phrase
from yizhan.core.readers import Guest


def _fits_in_a_header(token: SecretStr) -> SecretStr:
    value = token.get_secret_value().strip()
    if not re.fullmatch(r"[!-~]+", value):
        raise ValueError(Phrase("copy the token alone, with no space or other word"))
    return SecretStr(value)


HeaderToken = Annotated[SecretStr, AfterValidator(_fits_in_a_header)]


class ChannelSettings(Section):
    id: Name
    """Your name for it. A person's identity is `<id>:<platform id>`, so a new id starts new chats."""
    type: str
    """The platform."""
    enabled: bool = True
    """`false` stops it and keeps its config."""
    allow: tuple[str, ...] = ()
    """Platform ids of people or groups, `*` for everyone, `*@example.com` for a mail domain, or `*:example.com` for a
    Matrix server. Owners are always let in."""
    sends_per_second: float | None = Field(default=None, ge=0)
    """For the whole channel. By default the platform's own pace. 0 lifts all pacing."""
    buttons: bool = True
    """False writes commands out, even where the platform has buttons."""
    space: Name = MAIN_SPACE
    """The space whose database it uses. Nothing crosses between spaces."""

    def guest(self, sender: str) -> Guest | None:
        """The limits on this sender, if the platform does not vouch for who they are."""
        return None
