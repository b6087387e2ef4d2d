"""When the model cannot be used: an outage is waited out for a while, and an answer quoted instead says so."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from yizhan.core.language import Phrase
from yizhan.core.markdown import escape
from yizhan.core.model import ModelError, ModelsDown, NoRoomToAnswer
from yizhan.core.readers import Audience
from yizhan.core.verdict import Verdict
from yizhan.jobs.job import Job, RetryAt
from yizhan.pipeline.abilities import Ability
from yizhan.pipeline.tables import steps
from yizhan.pipeline.turn import Outcome, TraceStep, Turn

WITHOUT_MODEL = Phrase("(The model is unavailable, so I answered without it.)")
NO_ROOM = Phrase("(The model reached its length limit before it began to answer, so I answered without it.)")
TASK_NOT_RUN = Phrase("Your scheduled task could not be done this time, as the model is unavailable: {task}")
ALREADY_RAN = Phrase("(Before that I had already run {tools}. Check the result before you ask again.)")
NOT_KNOWN = Phrase("I don't know that. Send /help to see what I can do.")
ABILITIES = Phrase("I don't know that. I can {abilities}. Send /help for more.")
OPERATOR_ONLY = Audience()
LATEST_RETRY = 30.0
"""Seconds past the deadline. A job that runs later still was held up by us, not by the model."""

NO_ANSWER = Verdict("unknown", "no_answer", Phrase("nothing here can answer that"))


def retry_during_outage(error: ModelError, job: Job[Any], now: float, *, longest: float, retry: float = 2.0) -> None:
    """Raises RetryAt if the error may pass, unless the job has waited its longest."""
    give_up = job.row.created + longest
    if isinstance(error, ModelsDown) and now < give_up:
        raise RetryAt(min(give_up, now + (error.retry_after or retry)), str(error)) from None


def time_waited(job: Job[Any], turn: Turn, longest: float) -> float:
    """How much of `chat.model_wait` a turn has used up, if this is a retry."""
    waited = turn.now - job.row.created
    return waited if turn.messages and job.row.error and 0 < waited < longest + LATEST_RETRY else 0.0


def without_model(turn: Turn, quoted: Outcome, error: ModelError, ran: Sequence[str]) -> Outcome:
    paragraphs = [quoted.text, (NO_ROOM if isinstance(error, NoRoomToAnswer) else WITHOUT_MODEL).say(turn.language)]
    if turn.scheduled and quoted.verdict.kind == "unknown":
        paragraphs = [TASK_NOT_RUN.say(turn.language, task=escape(turn.text[:200]))]
    if ran:
        paragraphs.append(ALREADY_RAN.say(turn.language, tools=escape(", ".join(ran))))
    return replace(
        quoted,
        verdict=quoted.verdict.amended(Phrase("{reason:phrase}; no model could be used")),
        text="\n\n".join(paragraphs),
        steps=(*quoted.steps, TraceStep("model", str(error), OPERATOR_ONLY)),
        effects=(*quoted.effects, lambda db: steps.clear(db, turn.key)),
    )


def list_abilities(turn: Turn, abilities: Sequence[Ability]) -> Outcome:
    abilities = [each for each in abilities if each.offered is None]
    listed = Phrase(", ").say(turn.language).join(each.does.say(turn.language) for each in abilities)
    text = (ABILITIES if abilities else NOT_KNOWN).say(turn.language, abilities=listed)
    return Outcome(NO_ANSWER, text, confidence=0)
