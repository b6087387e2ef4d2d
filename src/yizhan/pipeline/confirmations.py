"""Makes a model's reply true about a person's records: what was changed is told from the log of changes alone."""

import re
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from yizhan.config.settings import CurrentSettings
from yizhan.core.frozen import frozen
from yizhan.core.language import Phrase
from yizhan.db.connection import Db
from yizhan.db.store import Store
from yizhan.identity.directory import person_of
from yizhan.pipeline.edits import Edit, Records, confirmation
from yizhan.pipeline.hooks import PipelineHooks
from yizhan.pipeline.requests import TOPIC
from yizhan.pipeline.tables import changes
from yizhan.pipeline.turn import ExpectedReply, Outcome, TraceStep, Turn

NOT_DONE = Phrase(
    "No {noun} was saved or changed just now. If you wanted that, please say it again in a short sentence."
)
CLAIM_REMOVED = TraceStep(
    "review", Phrase("the model spoke of a change that was not made, and those words were removed").en
)

_SENTENCE = re.compile(r"(?:[^.!?。！？\n]|\.(?=\S))*(?:[.!?。！？]+ *|\n|$)")
_HEDGED = re.compile(
    r"(?i)[?？]\s*$|^\W*(?:if|once|when)\b|\b(?:tell|give) me\b|let me know|如果|告诉我|之前|\b(?:earlier|already)\b"
)
_ASSENT = re.compile(
    r"(?i)\W*(?:ok(?:ay)?|sure(?: thing)?|done|got it|all set|no problem|好的?|没问题|收到|搞定了?)\W*"
)


@frozen
class Confirmations:
    store: Store
    settings: CurrentSettings
    hooks: PipelineHooks

    async def review(self, turn: Turn, outcome: Outcome) -> Outcome:
        if not (
            turn.messages and outcome.text and (outcome.model_calls or any(s.kind == "model" for s in outcome.steps))
        ):
            return outcome
        ran = [step.text for step in outcome.steps if step.kind == "tool"]
        claimed = [reader.records for reader in self.hooks.clause_readers if _claims(outcome.text, [reader.records])]
        if not (ran or claimed or not outcome.model_calls):
            return outcome
        return await self.store.read(self._review, turn, outcome, ran, claimed)

    def _review(self, db: Db, turn: Turn, outcome: Outcome, ran: Sequence[str], claimed: Sequence[Records]) -> Outcome:
        # A tool may have changed their time zone.
        turn = replace(turn, asker=person_of(db, self.settings(), turn.asker.identity, turn.asker.name))
        edits = self._edits(db, turn)
        changed = {edit.records.name for edit in edits}
        worked = {each.partition(" ")[0] for each in ran if not each.endswith("(failed)")}
        # With a tool's result before it, or the same words from the asker, the model may well be right.
        false = [
            records
            for records in claimed
            if records.name not in changed
            and not any(fnmatchcase(name, pattern) for name in worked for pattern in records.evidence)
            and not re.search(records.claim, turn.text)
        ]
        real = [edit for edit in edits if edit.before or edit.after]
        if not (false or real):
            return outcome
        # The model's own account of a change may have the wrong time or amount.
        told = [*false, *(edit.records for edit in real)]
        kept = "".join(each for each in _SENTENCE.findall(outcome.text) if not _claims(each, told)).strip()
        notes = (NOT_DONE.say(turn.language, noun=records.noun.say(turn.language)) for records in false)
        parts = ["" if _ASSENT.fullmatch(kept) else kept, confirmation(real, turn), *notes]
        about = {name: [edit.key for edit in real if edit.records.name == name] for name in changed}
        needs = (audience for edit in real for audience in edit.records.audiences(edit.shown, turn))
        return replace(
            outcome,
            text="\n\n".join(filter(None, parts)),
            audiences=tuple(dict.fromkeys([*outcome.audiences, *needs])),
            expects=outcome.expects or (ExpectedReply(TOPIC, {"about": about, "changed": True}) if real else None),
            steps=(*outcome.steps, *[CLAIM_REMOVED] * bool(false)),
            # Or the model would be shown its false claim as something that it had said.
            once_said=() if false else outcome.once_said,
        )

    def _edits(self, db: Db, turn: Turn) -> list[Edit]:
        """From what each record was before this turn to what it is now."""
        kinds = {reader.records.name: reader.records for reader in self.hooks.clause_readers}
        made = (change for change in reversed(changes.latest(db, [turn.asker.identity])) if change.turn == turn.key)
        edits: dict[tuple[str, str], Edit] = {}
        for each in (each for change in made for each in change.edits if each["records"] in kinds):
            records, key = kinds[each["records"]], each["key"]
            edits.setdefault((records.name, key), Edit(records, key, each["before"], records.get(db, turn, key)))
        return list(edits.values())


def _claims(text: str, kinds: Sequence[Records]) -> bool:
    """Whether a sentence says outright that one of these was changed, and is no offer or question."""
    suspects = [records.claim for records in kinds if records.claim and re.search(records.claim, text)]
    sentences = (each for each in _SENTENCE.findall(text) if not _HEDGED.search(each)) if suspects else ()
    return any(re.search(claim, sentence) for sentence in sentences for claim in suspects)
