"""Whether a message was meant for us."""

from yizhan.core.verdict import Verdict


def addressed(*, in_group: bool, mentioned: bool, our_command: bool) -> Verdict | None:
    if not in_group or mentioned or our_command:
        return None
    return Verdict("ignored", "it was said in a group, and not to us")
