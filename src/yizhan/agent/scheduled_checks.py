"""A turn that a schedule began. It is told so, is shown what its last run found, and may say nothing."""

from dataclasses import replace
from datetime import datetime

from yizhan.agent.citations import as_data, strip_citations
from yizhan.core.language import Phrase
from yizhan.core.sources import Provenance
from yizhan.core.verdict import Verdict
from yizhan.db.connection import Db
from yizhan.pipeline.tables import messages
from yizhan.pipeline.turn import Outcome, Turn
from yizhan.search.tables import entries

SILENT_MARK = "[SILENT]"
LONGEST_FINDING = 1000
SCHEDULED = (
    "This is a run of a task that they scheduled earlier. Nobody has just written, so do the task now and ask nothing. "
    f"If they want to hear only in some case, and this is not it, reply with {SILENT_MARK} and then a short note of "
    "what you found, for the next run. Nothing is then sent."
)
NOTHING_TO_REPORT = Verdict(
    "ignored",
    "nothing_to_report",
    Phrase("a scheduled check had nothing to report"),
    counts_as="other",
)


def briefing(db: Db, turn: Turn) -> tuple[list[str], Provenance]:
    """Lines of context for the model, and what they rest on."""
    earlier = messages.repeats_of(db, turn.messages[0], most=10)
    if last := next((each for each in earlier if each.details.get("finding", {}).get("text")), None):
        provenance = Provenance.from_json(last.details["finding"]["grounds"])
        if provenance.is_visible_to(turn.asker_readers, entries.audiences(db, sorted(provenance.entries))):
            when = datetime.fromtimestamp(last.at, turn.asker.timezone)
            found = f"Its last run, at {when:%Y-%m-%d %H:%M}, found: {as_data(last.details['finding']['text'])}"
            return [SCHEDULED, found], provenance
    return [SCHEDULED], Provenance()


def concluded(turn: Turn, outcome: Outcome, said: str, *, may_be_silent: bool) -> Outcome:
    """Keeps what the model `said` with the message that began the run, so that it is erased with that."""
    found = strip_citations(said.replace(SILENT_MARK, ""))[:LONGEST_FINDING]
    finding = {"text": found, "grounds": outcome.provenance.to_json()}

    def keep(db: Db) -> None:
        if (message := messages.get(db, turn.messages[0].id)) and message.state == "waiting":
            details = message.details | {"finding": finding}
            messages.rewrite(db, message.id, text=message.text, details=details, state=message.state)

    outcome = replace(outcome, effects=(*outcome.effects, keep))
    if may_be_silent and (SILENT_MARK in said or not (said.strip() or outcome.files)):
        return replace(outcome, verdict=NOTHING_TO_REPORT, text="", files=(), sources=())
    return outcome
