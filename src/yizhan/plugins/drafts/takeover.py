"""On a person's own account, Yizhan keeps out of a chat that they are looking after themselves."""

from yizhan.core.verdict import Verdict

REPLIED = Verdict("ignored", "the account's owner has replied")
ACTIVE = Verdict("ignored", "the account's owner is active in this chat")
HAS_READ = Verdict("ignored", "the account's owner has read this chat")
NO_COMMANDS = Verdict("ignored", "a personal account takes no commands from its contacts", shut_out=True)


def taken_over(*, asked: float, owner_wrote: float | None, now: float, active_for: float) -> Verdict | None:
    if owner_wrote is None:
        return None
    if owner_wrote >= asked:
        return REPLIED
    return ACTIVE if now - owner_wrote < active_for else None
