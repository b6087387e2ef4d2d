"""The way in: a message is stored, and its chat's turn is scheduled, in one transaction."""

from yizhan.config.settings import TERMINAL_CHANNEL
from yizhan.core.frozen import frozen
from yizhan.db.connection import Db
from yizhan.identity.tables import chats
from yizhan.jobs import work as jobs
from yizhan.pipeline.tables import messages


@frozen
class TakeTurn(jobs.JobSpec):
    """Deal with the chat's oldest waiting messages."""

    kind = "turn"
    chat: str
    immediate: bool = False
    """Only with its oldest immediate command, in a lane of its own, so that a long turn does not hold that up."""

    @property
    def queue(self) -> jobs.Queue:
        return "terminal" if self.chat.startswith(f"{TERMINAL_CHANNEL}:") else "worker"

    @property
    def lane(self) -> str:
        return f"turn:{self.key}"

    @property
    def key(self) -> str:
        return f"{self.chat} immediate" if self.immediate else self.chat


def turn_key(first_message: int) -> str:
    return f"turn:{first_message}"


def inject(db: Db, chat: str, sender: str, text: str, now: float, *, cause: str) -> None:
    """Start a turn as if `sender` had addressed us in this chat: once for each `cause`, with their permissions."""
    chats.touch(db, chat, is_group=chats.get(db, chat).is_group, at=now)
    details = messages.details(mentioned=True, injected=True)
    key = f"injected:{cause}"
    if messages.add(
        db, chat=chat, key=key, role="user", sender=sender, text=text, at=now, state="waiting", details=details
    ):
        jobs.add(db, TakeTurn(chat), now, background=True)
