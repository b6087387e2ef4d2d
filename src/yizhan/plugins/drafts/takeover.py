"""On a person's own account, Yizhan keeps out of a chat that they are looking after themselves."""

from yizhan.core.verdict import Verdict
from yizhan.plugin import Phrase

REPLIED = Verdict("ignored", "owner_replied", Phrase("the account's owner has replied"))
ACTIVE = Verdict("ignored", "owner_active", Phrase("the account's owner is active in this chat"))
HAS_READ = Verdict("ignored", "owner_has_read", Phrase("the account's owner has read this chat"))
NO_COMMANDS = Verdict(
    "ignored",
    "contact_command",
    Phrase("a personal account takes no commands from its contacts"),
    shut_out=True,
)


def taken_over(*, asked: float, owner_wrote: float | None, now: float, active_for: float) -> Verdict | None:
    if owner_wrote is None:
        return None
    if owner_wrote >= asked:
        return REPLIED
    return ACTIVE if now - owner_wrote < active_for else None
