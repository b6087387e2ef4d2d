"""Who may use a channel at all."""

from collections.abc import Collection

from yizhan.core.language import Phrase
from yizhan.core.readers import Person
from yizhan.core.verdict import Verdict

NOT_ALLOWED = Verdict(
    "ignored",
    "not_allowed",
    Phrase("the sender is not on this channel's allow list"),
    shut_out=True,
)


def admit(asker: Person, chat: str, allow: Collection[str]) -> Verdict | None:
    """`allow` holds "*", ids of people and groups, with or without their channel's prefix, and whole domains."""
    names = {"*", asker.identity, asker.identity.partition(":")[2], chat, chat.partition(":")[2]}
    domains = tuple(each[1:] for each in allow if each.startswith(("*@", "*:")))
    if asker.owner or not names.isdisjoint(allow) or asker.identity.partition(":")[2].endswith(domains):
        return None
    return NOT_ALLOWED
