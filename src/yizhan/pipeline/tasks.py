"""Work that is under way for a person, and the words that stop it."""

import re
from collections.abc import Iterable, Sequence

from yizhan.core.frozen import frozen
from yizhan.core.sources import Provenance
from yizhan.pipeline.intents import words_of
from yizhan.pipeline.tables.messages import Message
from yizhan.pipeline.turn import PendingWrite

LONGEST_STOP = 60
# Not "cancel" or 取消, which may answer a question about something else.
_STOP = (
    r"(?:(?:please|pls|ok|okay|no|wait|hey|just|now|请|先|快|你|好了|算了|等等|麻烦)*"
    r"(?:(?:stop|abort|halt)(?:it|that|this|everything|all|working|thetask)?"
    r"|(?:全部|都)?(?:停(?:下来?|止|掉|一下|手)?|中止|终止|打住)(?:任务)?|(?:别|不要|不用)(?:再|继续)?(?:做|弄|查|干|继续)了)"
    r"(?:please|pls|now|rightnow|thanks|吧|啊|啦|谢谢)*)+"
)


@frozen
class Task:
    title: str
    details: Sequence[str]
    """Like the title, Markdown in the asker's language."""
    provenance: Provenance
    stop: PendingWrite | None
    """None if `/stop` leaves it running."""


def asks_to_stop(text: str) -> bool:
    """The whole message says so. "Stop at page ten" does not."""
    return len(text) <= LONGEST_STOP and re.fullmatch(_STOP, "".join(words_of(text))) is not None


def unanswered(waiting: Iterable[Message], sender: str) -> list[Message]:
    return [message for message in waiting if message.sender == sender and not message.immediate]
