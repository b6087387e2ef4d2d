"""`privacy`."""

from typing import Literal

from yizhan.plugin import Section

Masked = Literal["phone", "id", "card"]


class PrivacySettings(Section):
    mask: tuple[Masked, ...] = ()
    """The kinds of number to mask in incoming messages, before they are stored."""
