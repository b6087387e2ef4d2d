"""The keys of a `matrix` channel."""

import re

from pydantic import SecretStr, field_validator

from yizhan.config.channels import ChannelSettings
from yizhan.config.section import Url
from yizhan.core.language import Phrase


class MatrixSettings(ChannelSettings):
    homeserver: Url
    """The address of its client API, which may differ from the name in user IDs."""
    user: str
    """The full Matrix ID."""
    password: SecretStr
    """It signs in once, as a device named Yizhan, and again if that is signed out."""

    @field_validator("user")
    @classmethod
    def _is_a_full_id(cls, user: str) -> str:
        if not re.fullmatch(r"@[^:\s]+:\S+", user.strip()):
            raise ValueError(Phrase('write the full Matrix ID, such as "@bot:example.com"'))
        return user.strip()
