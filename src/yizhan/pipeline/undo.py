"""Taking back the last change of any kind, and finding the change that a quoted reply confirmed."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from yizhan.core.clock import DAY
from yizhan.core.language import Phrase
from yizhan.db.connection import Db
from yizhan.grammar.clauses import Clause, together
from yizhan.grammar.rules import phrases
from yizhan.grammar.words import PLEASE, SORRY, THANKS, is_question
from yizhan.pipeline import outbox
from yizhan.pipeline.edits import Edit, Plan, Records
from yizhan.pipeline.tables import changes, messages
from yizhan.pipeline.tables.changes import Change
from yizhan.pipeline.turn import Turn, answered

UNASKED_WITHIN = 1200
CUE = "undo|revert|scratch|back|撤|恢复"

UNDONE = Phrase("That change is undone.")
NOTHING = Phrase("There is nothing to undo.")
GONE = Phrase("What that changed is already gone.")

CHANGE_UNDONE = answered("change_undone", Phrase("a change was undone"))
NOTHING_TO_UNDO = answered("nothing_to_undo", Phrase("there was nothing to undo"))

_AROUND = "{<please> | <sorry> | <thanks> | ,}"
_UNDO = phrases(
    f"""{_AROUND} ((撤销 | 撤回 | 恢复) [一下] [上一步 | (刚才 | 刚刚) [的] [操作 | 那个 | 修改 | 删除]] | 再撤销一次
    | (undo | revert) [that | it | this | again | [the | my] last [one | change | action]] | scratch that
    | (put | bring | change) (it | that) back) {_AROUND}""",
    please=PLEASE,
    sorry=SORRY,
    thanks=THANKS,
)
_NO_NEED = phrases(
    """算了 | 不用了 | 不要了 | 不需要了 | 不必了 | 取消 [掉] | 删 (掉 | 了) | 别记了 | 不记了 | 当我没说
    | never mind [that] | nevermind | nvm
    | (forget | cancel | ignore | delete) (it | that) | cancel | forget about it | dont bother | no need
    | i changed my mind"""
)
_NEVER_MIND = phrases(
    f"{_AROUND} <a> {{<a> | <please> | <thanks> | , | 。 | .}}", a=_NO_NEED, please=PLEASE, sorry=SORRY, thanks=THANKS
)


def asks_to_undo(clauses: Sequence[Clause]) -> bool:
    return bool(clauses and _UNDO.whole(together(clauses)))


def takes_back(clauses: Sequence[Clause]) -> bool:
    """ "Never mind", which is about a change only straight after one."""
    return bool(clauses and _NEVER_MIND.whole(together(clauses)))


def partly_takes_back(clauses: Sequence[Clause]) -> bool:
    """ "Never mind, I called him already", or "I called him already, cancel it" """
    return (takes_back(clauses[:1]) or takes_back(clauses[-1:])) and not any(
        is_question(clause.span) for clause in clauses
    )


def last_change(db: Db, turn: Turn) -> Change | None:
    """The one whose confirmation is quoted, or else the latest of the past day."""
    if turn.messages[-1].quoted:
        return quoted_change(db, turn)
    return next((each for each in changes.latest(db, turn.asker.identities)[:1] if each.at > turn.now - DAY), None)


def quoted_change(db: Db, turn: Turn) -> Change | None:
    # Platforms quote our Markdown as they showed it, and may cut it short.
    quoted = _letters(turn.messages[-1].quoted)
    for change in changes.latest(db, turn.asker.identities) if quoted else ():
        reply = messages.by_key(db, turn.chat.id, outbox.reply_key(turn.chat.id, change.turn))
        if reply and quoted in _letters(reply.text):
            return change
    return None


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def undoing(db: Db, turn: Turn, change: Change | None, kinds: Mapping[str, Records]) -> Plan:
    if change is None:
        return Plan(NOTHING_TO_UNDO, text=NOTHING.say(turn.language))
    edits = [
        Edit(records, each["key"], records.get(db, turn, each["key"]), each["before"])
        for each in reversed(change.edits)
        if (records := kinds.get(each["records"]))
    ]
    plan = Plan(
        CHANGE_UNDONE,
        tuple(edit for edit in edits if edit.before or edit.after),
        effects=(forgetting(change.id),),
    )
    recent = change.at > turn.now - UNASKED_WITHIN or bool(turn.messages[-1].quoted)
    return replace(plan, text=(UNDONE if plan.edits else GONE).say(turn.language), sure=recent)


def forgetting(change: int) -> "partial[None]":
    return partial(changes.remove, change=change)
