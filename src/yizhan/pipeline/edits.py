"""Changes to a person's records, as data. The confirmation, the question before it and `undo` come from them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from yizhan.core.events import Attachment
from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.core.language import Phrase
from yizhan.core.readers import Audience
from yizhan.core.verdict import Verdict
from yizhan.db.connection import Db
from yizhan.pipeline.tables import changes
from yizhan.pipeline.turn import Outcome, PendingWrite, Turn

_PROPOSED = (
    Phrase("Add {noun}: {line}"),
    Phrase("Change {noun} to: {line}"),
    Phrase("Remove {noun}: {line}"),
)


@frozen
class Records:
    """One kind of thing that a person keeps with us. A record is JSON, under a key."""

    name: str
    noun: Phrase
    headings: tuple[Phrase, Phrase, Phrase]
    """For those added, changed and removed. Each has the slot `{lines}`."""
    line: Callable[[Json, Turn], str]
    audiences: Callable[[Json, Turn], tuple[Audience, ...]]
    """Who may read that line."""
    get: Callable[[Db, Turn, str], Json | None]
    """None unless it exists and is the asker's."""
    put: Callable[[Db, Turn, str, Json | None], object]
    """None removes it."""
    claim: str = ""
    """A regular expression for a model's words that say that one was changed."""
    evidence: tuple[str, ...] = ()
    """Patterns for the tools after which such words may be true although the log has no change."""


@frozen
class Edit:
    records: Records
    key: str
    before: Json | None
    after: Json | None

    @property
    def kind(self) -> int:
        """Its place among the headings."""
        return 0 if self.before is None else 2 if self.after is None else 1

    @property
    def shown(self) -> Json:
        return self.after or self.before or {}


@frozen
class Plan:
    """What would come of a request. Making one changes nothing."""

    verdict: Verdict
    edits: tuple[Edit, ...] = ()
    text: str = ""
    """An answer, a question, or a note under the confirmation."""
    asks: bool = False
    """Nothing can be done until `text` is answered."""
    sure: bool = True
    audiences: tuple[Audience, ...] = ()
    about: tuple[str, ...] = ()
    """The keys of records that it showed, in order, besides those that it edits."""
    files: tuple[Attachment, ...] = ()
    effects: tuple[PendingWrite, ...] = ()
    """Writes that are neither confirmed first nor undone."""

    def needs(self, turn: Turn) -> tuple[Audience, ...]:
        shown = (audience for edit in self.edits for audience in edit.records.audiences(edit.shown, turn))
        return tuple(dict.fromkeys([*self.audiences, *shown]))

    def outcome(self, turn: Turn, *, undoable: bool = True) -> Outcome:
        """Carried out, with a confirmation that is written from the edits themselves."""
        writes: list[PendingWrite] = [partial(_write, turn=turn, edit=edit) for edit in self.edits]
        if self.edits and undoable:
            before = [{"records": edit.records.name, "key": edit.key, "before": edit.before} for edit in self.edits]
            writes.append(lambda db: changes.add(db, turn.asker.identity, turn.chat.id, turn.key, turn.now, before))
        text = "\n\n".join(filter(None, (confirmation(self.edits, turn), self.text)))
        return Outcome(self.verdict, text, self.files, audiences=self.needs(turn), effects=(*writes, *self.effects))


def _write(db: Db, turn: Turn, edit: Edit) -> None:
    edit.records.put(db, turn, edit.key, edit.after)


def combined(plans: Sequence[Plan]) -> Plan:
    """All of them, or else the first question: one message is never done in part."""
    sure = all(plan.sure for plan in plans)
    if question := next((plan for plan in plans if plan.asks), None):
        return replace(question, sure=sure)
    return Plan(
        plans[0].verdict,
        tuple(edit for plan in plans for edit in plan.edits),
        "\n\n".join(dict.fromkeys(part for plan in plans for part in plan.text.split("\n\n") if part)),
        sure=sure,
        audiences=tuple(audience for plan in plans for audience in plan.audiences),
        about=tuple(key for plan in plans for key in plan.about),
        files=tuple(file for plan in plans for file in plan.files),
        effects=tuple(effect for plan in plans for effect in plan.effects),
    )


def confirmation(edits: Sequence[Edit], turn: Turn) -> str:
    groups: dict[Phrase, list[str]] = {}
    for edit in edits:
        groups.setdefault(edit.records.headings[edit.kind], []).append(edit.records.line(edit.shown, turn))
    listed = {
        heading: lines[0] if len(lines) == 1 else "\n\n" + "\n".join(f"- {line}" for line in lines)
        for heading, lines in groups.items()
    }
    return "\n\n".join(heading.say(turn.language, lines=lines) for heading, lines in listed.items())


def proposal(edits: Sequence[Edit], turn: Turn) -> str:
    language = turn.language
    return "\n".join(
        "- "
        + _PROPOSED[edit.kind].say(
            language, noun=edit.records.noun.say(language), line=edit.records.line(edit.shown, turn)
        )
        for edit in edits
    )
