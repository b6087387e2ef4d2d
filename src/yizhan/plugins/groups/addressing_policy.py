"""Whether a message was meant for us."""

from yizhan.core.verdict import Verdict

NOT_TO_US = Verdict("ignored", "it was said in a group, and not to us")


def addressed(*, in_group: bool, mentioned: bool, our_command: bool) -> bool:
    return not in_group or mentioned or our_command
