"""The keys of the channels that act as a signed-in person."""

from pydantic import Field

from yizhan.config.channels import ChannelSettings
from yizhan.config.section import Section


class Contact(Section):
    """Someone whose direct chat the program cannot find by itself, such as a person outside the company."""

    id: str = Field(min_length=1)
    name: str = ""
    chat: str = ""
    """The platform's id for the chat with them."""


class SignedInSettings(ChannelSettings):
    program: str = ""
    """Empty finds the maker's program on PATH."""
    poll_interval: float = Field(default=10, gt=0)
    contacts: tuple[Contact, ...] = ()
