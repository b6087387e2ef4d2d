"""Acts on a message only when every clause was read. Otherwise the model reads it, or we ask and store nothing."""

import asyncio
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import field, replace
from datetime import datetime
from typing import Any, Generic, TypeVar

from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.core.language import Phrase
from yizhan.core.markdown import escape
from yizhan.core.wording import fold, pattern
from yizhan.db.connection import Db
from yizhan.db.store import Store
from yizhan.grammar.clauses import LONGEST, Clause, split
from yizhan.grammar.reading import Evidence, Read, Reading, understand
from yizhan.grammar.tokens import Text
from yizhan.grammar.words import yes_or_no
from yizhan.pipeline import undo
from yizhan.pipeline.edits import Edit, Plan, Records, combined, proposal
from yizhan.pipeline.turn import ExpectedReply, Outcome, Turn, answered

R = TypeVar("R")

TOPIC = "requests"
"""Its data may hold `about`, the keys just spoken of by kind; `changed`; `asked`, a message that awaits an answer; and
`offer`, edits that await a yes."""

SHALL_I = Phrase("Shall I do this? Reply yes or no, or correct it.")
UNREAD = Phrase("I did not understand “{words}”, and will leave it out.")
DROPPED = Phrase("All right, nothing was changed.")
STALE = Phrase("That has changed since I asked, so I did nothing. Please say it again.")


REQUEST_UNCONFIRMED = answered("request_unconfirmed", Phrase("a request was not certain"))
REQUEST_CONFIRMED = answered("request_confirmed", Phrase("a request was confirmed"))
REQUEST_DROPPED = answered("request_dropped", Phrase("a request was dropped"))
OFFER_STALE = answered("offer_stale", Phrase("what was offered had changed"))


@frozen
class Situation:
    """What a request may lean on, besides its words."""

    about: tuple[str, ...] = ()
    """The keys of this reader's records that were just spoken of, or whose confirmation is quoted."""
    answer: Any = None
    """The reply to our question about this request, as `ClauseReader.answer` read it."""


@frozen
class ClauseReader(Generic[R]):
    """A feature's part in reading everyday messages."""

    records: Records
    cue: str
    """A regular expression that every message for it matches, once folded. Others cost no parsing."""
    read: Callable[[Sequence[Clause]], Reading[R]]
    plan: Callable[[Db, Turn, Sequence[R], Situation], Plan | None]
    """None if the requests turn out to be about something else."""
    answer: Callable[[Text], object | None] = lambda _: None
    """Reads a reply that would complete or correct one of its requests."""
    amend: Callable[[Json, Any], Json] | None = None
    """Puts such a reply into an offered record that has no message to read again, as one from a picture has not."""


def expecting(turn: Turn) -> Json:
    return turn.expected.data if turn.expected and turn.expected.topic == TOPIC else {}


def spoken_of(turn: Turn, records: Records) -> tuple[str, ...]:
    return tuple(expecting(turn).get("about", {}).get(records.name, ()))


def conclude(turn: Turn, plans: Mapping[str, Plan], *, asked: Json | None = None, undoes: int | None = None) -> Outcome:
    """Carries out the plans of each kind of record, or asks. `asked` is what an answer would complete."""
    plan = combined(list(plans.values()))
    about = {name: [*each.about, *(edit.key for edit in each.edits)] for name, each in plans.items()}
    earlier = expecting(turn).get("about", {}) if plan.asks else {}
    state: Json = {"about": {name: keys or earlier.get(name, []) for name, keys in about.items()}}
    if plan.asks:
        outcome, state = plan.outcome(turn), state | {"asked": asked}
    elif plan.sure or not plan.edits:
        outcome, state = (
            plan.outcome(turn, undoable=undoes is None),
            state | {"changed": bool(plan.edits) and undoes is None},
        )
    else:
        text = f"{SHALL_I.say(turn.language)}\n\n{proposal(plan.edits, turn)}"
        outcome = Outcome(REQUEST_UNCONFIRMED, text, audiences=plan.needs(turn))
        edits = [vars(edit) | {"records": edit.records.name} for edit in plan.edits]
        state = {"about": expecting(turn).get("about", {}), "asked": asked}
        state["offer"] = {"edits": edits, "text": plan.text, "private": bool(plan.audiences), "undoes": undoes}
    return replace(outcome, expects=ExpectedReply(TOPIC, state))


@frozen
class Heard:
    """Two of these are equal if they ask for the same things, which is how a burst is told from one request."""

    requests: tuple[object, ...]
    text: Text = field(compare=False)
    likely: bool = True
    """False for a remark that is probably ordinary talk, and must not be parted from the messages around it."""


def _by_kind(plan: Plan) -> dict[str, Plan]:
    names = dict.fromkeys(edit.records.name for edit in plan.edits) or {"": None}
    parts = {name: replace(plan, edits=tuple(e for e in plan.edits if e.records.name == name)) for name in names}
    return {name: replace(part, effects=()) if n else part for n, (name, part) in enumerate(parts.items())}


def is_answer(state: Json, text: Text, readers: Sequence[ClauseReader[Any]]) -> bool:
    """Whether all of the text answers the question that `state` holds open."""
    if not (state.get("asked") or state.get("offer")):
        return False
    if (agreed := yes_or_no(text)) is not None:
        return not agreed or bool(state.get("offer"))
    waiting = (each for each in readers if not state.get("asked") or each.records.name in state["asked"]["by"])
    return any(reader.answer(text) is not None for reader in waiting)


def _reads(readers: Iterable[ClauseReader[Any]], about: Collection[str]) -> dict[str, Read]:
    """ "Make it 4" is for whichever was just spoken of, so that one reads first."""
    return {each.records.name: each.read for each in sorted(readers, key=lambda each: each.records.name not in about)}


def _hear(turn: Turn, readers: Sequence[ClauseReader[Any]]) -> Heard | None:
    text, state = Text(turn.text, turn.local_time), expecting(turn)
    clauses = split(text)
    if understood := understand(clauses, _reads(readers, state.get("about", {}))):
        requests = tuple(each for reading in understood.readings.values() for each in reading.requests)
        return Heard(requests, text, understood.evidence > Evidence.GUESS)
    follows_up = state or turn.messages[-1].quoted
    return (
        Heard((), text)
        if is_answer(state, text, readers)
        or undo.asks_to_undo(clauses)
        or (follows_up and (undo.takes_back(clauses) or undo.partly_takes_back(clauses)))
        else None
    )


@frozen
class Requests:
    store: Store
    readers: Callable[[], Sequence[ClauseReader[Any]]]
    has_model: Callable[[], bool]

    async def matches(self, turn: Turn) -> Heard | None:
        # Words in a picture or a file are not a request, and nor is what is overheard in a group.
        if len(turn.text) > LONGEST or any(each.kind != "voice" for said in turn.messages for each in said.attachments):
            return None
        state, folded = expecting(turn), fold(turn.text)
        follows_up = bool(state or turn.messages[-1].quoted)
        cued = [reader for reader in self.readers() if follows_up or pattern(reader.cue).search(folded)]
        if not (state or (turn.addressed_to_us and (cued or pattern(undo.CUE).search(folded)))):
            return None
        return await asyncio.to_thread(_hear, turn, cued)

    async def respond(self, turn: Turn, heard: Heard) -> Outcome | None:
        return await self.store.read(self._respond, turn, heard.text)

    @property
    def _kinds(self) -> dict[str, Records]:
        return {reader.records.name: reader.records for reader in self.readers()}

    def _respond(self, db: Db, turn: Turn, text: Text) -> Outcome | None:
        state, clauses = expecting(turn), split(text)
        if state.get("asked") or state.get("offer"):
            agreed = False if undo.takes_back(clauses) or undo.asks_to_undo(clauses) else yes_or_no(text)
            if agreed is False:
                return Outcome(REQUEST_DROPPED, DROPPED.say(turn.language))
            if agreed and state.get("offer"):
                return self._accept(db, turn, state["offer"])
            if not state.get("asked") and (amended := self._amended(state["offer"], text)):
                return self._accept(db, turn, amended)
            if state.get("asked") and (outcome := self._complete(db, turn, state["asked"], text)):
                return outcome
        if not turn.addressed_to_us:
            return None
        if undo.asks_to_undo(clauses):
            return self._undo(db, turn)
        outcome = self._act(db, turn, text, clauses, {})
        if outcome or not (state.get("changed") or turn.messages[-1].quoted):
            return outcome
        if undo.takes_back(clauses):
            return self._take_back(db, turn, sure=True)
        return (
            self._take_back(db, turn, sure=False) if undo.partly_takes_back(clauses) and not self.has_model() else None
        )

    def _undo(self, db: Db, turn: Turn) -> Outcome | None:
        change = undo.last_change(db, turn)
        if change is None and self.has_model():
            return None
        return conclude(turn, _by_kind(undo.undoing(db, turn, change, self._kinds)), undoes=change.id if change else 0)

    def _take_back(self, db: Db, turn: Turn, *, sure: bool) -> Outcome | None:
        """Unlike "undo", it is a change of its own, which can be undone in turn."""
        change = undo.last_change(db, turn)
        plan = undo.undoing(db, turn, change, self._kinds)
        # "Never mind" surely takes back something new, but may only close the matter after a deletion.
        sure = sure and plan.sure and not any(edit.after for edit in plan.edits)
        plan = replace(plan, sure=sure, effects=())
        if not plan.edits:
            return None
        outcome = conclude(turn, _by_kind(plan))
        return replace(outcome, expects=None) if sure else outcome

    def _accept(self, db: Db, turn: Turn, offer: Json) -> Outcome:
        kinds, undoes = self._kinds, offer["undoes"]
        edits = [
            Edit(**each | {"records": kinds[each["records"]]}) for each in offer["edits"] if each["records"] in kinds
        ]
        if len(edits) < len(offer["edits"]) or any(
            bool(e.records.get(db, turn, e.key)) != bool(e.before) for e in edits
        ):
            return Outcome(OFFER_STALE, STALE.say(turn.language))
        audiences = (turn.asker.audience,) if offer["private"] else ()
        effects = (undo.forgetting(undoes),) if undoes else ()
        plan = Plan(REQUEST_CONFIRMED, tuple(edits), offer["text"], audiences=audiences, effects=effects)
        return conclude(turn, _by_kind(plan), undoes=undoes)

    def _amended(self, offer: Json, reply: Text) -> Json | None:
        edit, *others = offer["edits"]
        reader = next((each for each in self.readers() if each.records.name == edit["records"]), None)
        if others or edit["before"] or not (reader and reader.amend) or (answer := reader.answer(reply)) is None:
            return None
        return offer | {"edits": [edit | {"after": reader.amend(edit["after"], answer)}]}

    def _complete(self, db: Db, turn: Turn, asked: Json, reply: Text) -> Outcome | None:
        """Reads the earlier message again, with this one as the answer to what was missing or doubtful in it."""
        waiting = (reader for reader in self.readers() if reader.records.name in asked["by"])
        answers = {each.records.name: answer for each in waiting if (answer := each.answer(reply)) is not None}
        if len(answers) != 1:
            return None
        earlier = Text(asked["text"], datetime.fromtimestamp(asked["at"], turn.asker.timezone))
        return self._act(db, turn, earlier, split(earlier), answers)

    def _act(
        self, db: Db, turn: Turn, text: Text, clauses: Sequence[Clause], answers: Mapping[str, object]
    ) -> Outcome | None:
        about, folded = self._about(db, turn), fold(text.said)
        readers = {
            reader.records.name: reader
            for reader in self.readers()
            if reader.records.name in about or pattern(reader.cue).search(folded)
        }
        while understood := understand(clauses, _reads(readers.values(), about)):
            plans: dict[str, Plan] = {}
            for name, reading in understood.readings.items():
                plan = readers[name].plan(
                    db, turn, reading.requests, Situation(tuple(about.get(name, ())), answers.get(name))
                )
                if plan is None:
                    del readers[name]
                    break
                plans[name] = replace(
                    plan, sure=plan.sure and (reading.sure or name in answers) and not understood.unread
                )
            else:
                return self._conclude(turn, text, plans, understood.unread, answered_before=bool(answers))
        return None

    def _conclude(
        self, turn: Turn, text: Text, plans: dict[str, Plan], unread: Sequence[Clause], *, answered_before: bool
    ) -> Outcome | None:
        whole = combined(list(plans.values()))
        if len({(edit.records.name, edit.key) for edit in whole.edits}) < len(whole.edits):
            return None
        if not whole.sure and self.has_model() and not answered_before:
            return None
        by = [name for name, plan in plans.items() if plan.asks or not (whole.asks or plan.sure)]
        outcome = conclude(turn, plans, asked={"text": text.said, "at": text.now.timestamp(), "by": by})
        words = escape("; ".join(clause.span.said for clause in unread)[:200])
        return (
            replace(outcome, text=f"{outcome.text}\n\n{UNREAD.say(turn.language, words=words)}") if unread else outcome
        )

    def _about(self, db: Db, turn: Turn) -> Mapping[str, Sequence[str]]:
        if not turn.messages[-1].quoted:
            about: Mapping[str, Sequence[str]] = expecting(turn).get("about", {})
            return about
        quoted: dict[str, list[str]] = {}
        for edit in change.edits if (change := undo.quoted_change(db, turn)) else ():
            quoted.setdefault(edit["records"], []).append(edit["key"])
        return quoted
