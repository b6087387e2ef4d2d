"""Who may use a channel at all."""

from collections.abc import Collection

from yizhan.core.language import Phrase
from yizhan.core.readers import Person
from yizhan.core.verdict import Verdict

NOT_ALLOWED = Verdict(
    "ignored",
    "not_allowed",
    Phrase("the sender is not on this channel's allow list", "发送者不在这个渠道的允许名单中"),
    shut_out=True,
)


def admit(asker: Person, chat: str, allow: Collection[str]) -> Verdict | None:
    """`allow` holds "*", or ids of people and groups, with or without their channel's prefix."""
    names = {"*", asker.identity, asker.identity.partition(":")[2], chat, chat.partition(":")[2]}
    if asker.owner or not names.isdisjoint(allow):
        return None
    return NOT_ALLOWED
