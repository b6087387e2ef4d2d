"""`/approve`, `/reject` and `/pending`."""

import re
from functools import partial

from yizhan.approvals import service, tables
from yizhan.approvals.notices import buttons_for, notice
from yizhan.approvals.tables import Approval, Series
from yizhan.core.language import Phrase
from yizhan.db.connection import Db
from yizhan.pipeline.commands.dispatch import transactional
from yizhan.pipeline.turn import Command, CommandRefused, Outcome, Turn, answered, command_ran

LISTED = 10
USAGE = Phrase("Give its number, as in /{name} 3. /pending lists them.")
NOT_YOURS = Phrase("Nothing with that number is waiting for you. /pending lists what is.")
STATES = {
    "approved": Phrase("Number {n} is approved."),
    "rejected": Phrase("Number {n} is rejected."),
    "expired": Phrase("Number {n} has expired."),
    "withdrawn": Phrase("Number {n} was withdrawn."),
    "outdated": Phrase("Number {n} went out of date, and was not sent."),
}
TOO_LATE = Phrase("Too late, so nothing has changed. {state}")
NOTHING = Phrase("Nothing is waiting for you.")
MORE = Phrase("Older ones are waiting too.")

_NUMBERED = re.compile(r"#?(\d{1,9})(?:[\s:：,，]+|(?=[\u3400-\u9fff])|$)(.*)", re.DOTALL)

APPROVAL_DECIDED = answered("approval_decided", Phrase("an approval was decided"))


def approval_named_in(db: Db, turn: Turn, series: Series, arguments: str) -> tuple[Approval, str]:
    """The approval whose number the arguments begin with, if it is the asker's to decide, and the text after it."""
    found = _NUMBERED.fullmatch(arguments)
    if found is None:
        raise CommandRefused(USAGE.say(turn.language, name=turn.command[0] if turn.command else ""))
    approval = tables.numbered(db, series, int(found[1]))
    if approval is None or not service.may_decide(turn.asker, approval):
        raise CommandRefused(NOT_YOURS.say(turn.language))
    return approval, found[2].strip()


def decide(db: Db, turn: Turn, approval: Approval, *, approve: bool, text: str) -> Approval:
    try:
        return service.resolve(db, approval.id, turn.asker, turn.now, approve=approve, text=text)
    except service.AlreadyClosed as late:
        state = STATES[late.state].say(turn.language, n=approval.number)
        raise CommandRefused(TOO_LATE.say(turn.language, state=state)) from None


def approve_or_reject(db: Db, turn: Turn, arguments: str, *, approve: bool) -> Outcome:
    approval, text = approval_named_in(db, turn, "approval", arguments)
    closed = decide(db, turn, approval, approve=approve, text=text)
    return Outcome(APPROVAL_DECIDED, STATES[closed.state].say(turn.language, n=closed.number))


def pending(db: Db, turn: Turn, _: str) -> Outcome:
    waiting = service.inbox(db, turn.asker, limit=LISTED + 1)
    if not waiting:
        return Outcome(command_ran("pending"), NOTHING.say(turn.language))
    listed = waiting[:LISTED]
    parts = [notice(approval, turn.language) for approval in listed] + [MORE.say(turn.language)] * (waiting != listed)
    needs = {turn.asker.audience, *(audience for approval in listed for audience in approval.needs)}
    buttons = buttons_for(listed[0], turn.language) if len(listed) == 1 else ()
    return Outcome(command_ran("pending"), "\n\n".join(parts), buttons=buttons, audiences=tuple(needs))


def approval_commands() -> list[Command]:
    return [
        transactional("pending", Phrase("list what waits for your decision"), pending),
        transactional("approve", Phrase("approve number N"), partial(approve_or_reject, approve=True)),
        transactional("reject", Phrase("reject number N"), partial(approve_or_reject, approve=False)),
    ]
