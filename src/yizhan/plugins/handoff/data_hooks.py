"""What handoffs keep on a person, and the copies of their words in staff's chats."""

import re

from sqlalchemy import select

from yizhan.approvals import tables as approvals
from yizhan.core.catalogues import languages
from yizhan.core.json import Json
from yizhan.pipeline.tables.messages import Message, messages
from yizhan.plugin import Context, Db
from yizhan.plugins.handoff.pausing import passed_on_start
from yizhan.plugins.handoff.repository import KIND
from yizhan.plugins.handoff.tables import feedback, pauses, saved_answers
from yizhan.privacy.kernel_rows import LONGEST_PASSAGE, replies_holding


def export(_: Context, db: Db, identities: frozenset[str]) -> Json:
    return {
        "feedback": [vars(each) for each in feedback.given_by(db, identities)],
        "pauses": [vars(each) for each in pauses.running(db, 0) if each.person in identities],
        "questions assigned": [number for _, number, _ in _assigned_to(db, identities)],
        # An author gets their own words, and an asker their question.
        "saved answers": [
            {"answer": each.answer, "at": each.at} if each.author in identities else {"question": each.question}
            for each in saved_answers.involving(db, identities)
        ],
    }


def erase(_: Context, db: Db, identities: frozenset[str]) -> None:
    for handoff, _number, arguments in _assigned_to(db, identities):
        approvals.set_arguments(db, handoff, arguments | {"assignee": ""})


def _assigned_to(db: Db, who: frozenset[str]) -> list[tuple[int, int, Json]]:
    table = approvals.approvals.c
    rows = db.all(select(table.id, table.number, table.arguments).where(table.kind == KIND))
    return [(row.id, row.number, row.arguments) for row in rows if row.arguments.get("assignee") in who]


def copies(_: Context, db: Db, identities: frozenset[str]) -> list[Message]:
    asked = [each for each in approvals.asked_by(db, identities) if each.kind == KIND]
    passed_on = [passed_on_start(each, language) for each in asked for language in languages()]
    return [*replies_holding(db, passed_on), *_answers_typed_for(db, identities)]


def _answers_typed_for(db: Db, who: frozenset[str]) -> list[Message]:
    """The commands with which staff gave them an answer that was saved."""
    found: list[Message] = []
    for saved in saved_answers.involving(db, who):
        if saved.asker in who and saved.author and (handoff := approvals.get(db, saved.handoff)):
            holds = messages.c.text.contains(saved.answer[:LONGEST_PASSAGE], autoescape=True)
            typed = (Message(*row) for row in db.all(select(messages).where(messages.c.sender == saved.author, holds)))
            found += [each for each in typed if re.match(rf"\s*[/／]\S+\s+#?{handoff.number}\b", each.text)]
    return found
