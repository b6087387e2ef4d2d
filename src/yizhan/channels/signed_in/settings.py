"""The keys of the channels that act as a signed-in person."""

from pydantic import Field

from yizhan.config.channels import ChannelSettings
from yizhan.config.section import Section


class Contact(Section):
    """Someone whose direct chat the program cannot find by itself, such as a person outside the company."""

    id: str = Field(min_length=1)
    """The person's id on the platform."""
    name: str = ""
    """What to call them."""
    chat: str = ""
    """The platform's id for the chat with them."""


class SignedInSettings(ChannelSettings):
    program: str = ""
    """The executable. Empty finds the maker's program on PATH. A `.cmd` or `.bat` file is refused."""
    poll_interval: float = Field(default=10, gt=0)
    """Seconds between polls."""
    contacts: tuple[Contact, ...] = ()
    """People whose direct chat the program cannot find by itself. Each costs a call a poll, and needs `allow`."""
