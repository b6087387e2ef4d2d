"""Tells the model and the sender when a message was not read whole."""

from dataclasses import replace

from yizhan.core.language import Phrase
from yizhan.core.verdict import Verdict
from yizhan.pipeline.attachments import MOST_ATTACHMENTS
from yizhan.pipeline.build_turn import LONGEST_TEXT
from yizhan.pipeline.turn import Outcome, TraceStep, Turn

SHORTENED = TraceStep("cut", Phrase("the message was too long for the model, which read only its start").en)

TOO_LONG = Phrase("Your message is over {most:,} characters, and I read only that many. Send the rest separately.")
TOO_LONG_FOR_MODEL = Phrase(
    "Your message is too long for the model, which read only its start. Send it in shorter parts."
)
TOO_MANY_FILES = Phrase("I read only the first {most} attachments. Send the rest separately.")
COMMAND_TOO_LONG = Phrase("A command can have {most:,} characters, so I did nothing. Please shorten it.")

COMMAND_REFUSED = Verdict("answered", "command_too_long", Phrase("the command was too long"), counts_as="failed")


def refuse_cut_command(turn: Turn) -> Outcome | None:
    if not turn.command or not _is_cut(turn):
        return None
    verdict = COMMAND_REFUSED
    return Outcome(verdict, COMMAND_TOO_LONG.say(turn.language, most=LONGEST_TEXT))


def for_model(turn: Turn) -> Turn:
    """The note comes first, where no further shortening removes it."""
    missing = [f"the first {LONGEST_TEXT:,} characters"] * _is_cut(turn)
    missing += [f"the first {MOST_ATTACHMENTS} attachments"] * _has_more_files(turn)
    note = f"[This message was cut: you are given only {' and '.join(missing)}. Do not guess at the rest.]"
    return replace(turn, text=f"{note}\n{turn.text}") if missing else turn


def with_notice(turn: Turn, outcome: Outcome) -> Outcome:
    notices = [TOO_MANY_FILES.say(turn.language, most=MOST_ATTACHMENTS)] if _has_more_files(turn) else []
    if SHORTENED.kind in (step.kind for step in outcome.steps):
        notices.append(TOO_LONG_FOR_MODEL.say(turn.language))
    elif _is_cut(turn) and not turn.command:
        notices.append(TOO_LONG.say(turn.language, most=LONGEST_TEXT))
    return replace(outcome, text="\n\n".join([outcome.text, *notices])) if outcome.text and notices else outcome


def _is_cut(turn: Turn) -> bool:
    return any(len(message.text.strip()) > LONGEST_TEXT for message in turn.messages)


def _has_more_files(turn: Turn) -> bool:
    return sum(len(message.attachments) for message in turn.messages) > MOST_ATTACHMENTS
