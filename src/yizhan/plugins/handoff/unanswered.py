"""What was asked during a pause and got no reply from staff is Yizhan's to answer once the pause is over."""

from yizhan.core.frozen import frozen
from yizhan.jobs import work as jobs
from yizhan.pipeline import outbox
from yizhan.pipeline.commit import schedule_next_turn
from yizhan.pipeline.tables import messages
from yizhan.pipeline.tables.messages import Message
from yizhan.plugin import Db, JobSpec
from yizhan.plugins.handoff.tables import pauses
from yizhan.search.tables import entries

OWED_TO = "owed_to"
"""In the details of a question, or of a reply that a pause stopped: the person who still waits."""
LOOKED_AT = 500
NEXT_LOOK = 1.0


@frozen
class ResumeChat(JobSpec):
    kind = "resume-chat"
    chat: str

    @property
    def key(self) -> str:
        return self.chat


def owe(db: Db, message: int, asker: str, now: float) -> None:
    if found := messages.get(db, message):
        messages.rewrite(db, found.id, text=found.text, details=found.details | {OWED_TO: asker}, state=found.state)
        jobs.add(db, ResumeChat(found.chat), now)


def staff_replied(db: Db, chat: str, asker: str | None = None, quoted: str = "") -> None:
    """In a group, a reply that names and quotes nobody is taken to be for whoever asked last."""
    if owed := _owed(db, chat):
        meant = next((each for each in owed if quoted and each.text == quoted), owed[-1])
        for message in owed:
            if message.details[OWED_TO] == (asker or meant.details[OWED_TO]):
                _settle(db, message)


def end_pause(db: Db, chat: str, person: str, now: float) -> None:
    pauses.lift(db, chat, person)
    jobs.add(db, ResumeChat(chat), now)


def resume(db: Db, work: ResumeChat, now: float) -> None:
    """One turn at a time, as questions that wait together would be read as one."""
    owed = [(each, pauses.in_force(db, work.chat, each.details[OWED_TO], now)) for each in _owed(db, work.chat)]
    free = [each for each, pause in owed if pause is None]
    if free and not messages.waiting(db, work.chat):
        for message in (each for each in free if each.trace == free[0].trace):
            _take_up(db, message, now)
    if owed:
        jobs.add(db, work, now, due=min(pause.until if pause else now + NEXT_LOOK for _, pause in owed))


def _owed(db: Db, chat: str) -> list[Message]:
    return [each for each in messages.latest(db, chat, LOOKED_AT) if OWED_TO in each.details]


def _settle(db: Db, message: Message) -> None:
    details = {name: value for name, value in message.details.items() if name != OWED_TO}
    messages.rewrite(db, message.id, text=message.text, details=details, state=message.state)


def _still_holds(db: Db, reply: Message) -> bool:
    """Its question has not been taken back, and no passage under it has been changed or restricted."""
    asked = messages.by_key(db, reply.chat, reply.reply_to or "")
    passages = reply.provenance.entries
    return asked is not None and asked.state == "done" and entries.audiences(db, passages).keys() == passages


def _take_up(db: Db, message: Message, now: float) -> None:
    _settle(db, message)
    if message.role == "assistant":
        # Its turn has had its effects, such as an expense booked, so only the words are owed.
        if _still_holds(db, message):
            outbox.send_after_all(db, message.id, now)
    elif message.state == "done":
        messages.set_state(db, message.id, "waiting", trace=None, conversation=None)
        schedule_next_turn(db, message.chat, now)
