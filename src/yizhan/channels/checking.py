"""Holds what a channel made of a payload to the types and sizes that the rest relies on.

An event that failed in storing would go unacknowledged, come back, and hold up every message behind it.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from yizhan.core.errors import Problem, describe
from yizhan.core.events import Event
from yizhan.core.language import Phrase

LONGEST_TEXT = 100_000
LONGEST_NAME = 500
MOST_ATTACHMENTS = 100
CUT = " […]"
MALFORMED = (LookupError, TypeError, AttributeError, ValueError)
CHECK_THE_WAY = Phrase("Check the network, any proxy and the address, or wait for the service to recover.")

log = logging.getLogger(__name__)


@contextmanager
def reject_malformed() -> Iterator[None]:
    """A channel trusts the shape of its platform's answers, so one of another shape ends as one of these errors."""
    try:
        yield
    except MALFORMED as error:
        log.debug("The cause:", exc_info=error)
        what = Phrase("The platform's answer could not be used ({reason:phrase}).", reason=describe(error))
        raise Problem(
            what, next_step=Phrase("{advice:phrase} If it lasts, report it as a bug.", advice=CHECK_THE_WAY)
        ) from None


@contextmanager
def skip_malformed(channel: str) -> Iterator[None]:
    """Around the reading of one message."""
    try:
        yield
    except MALFORMED as error:
        log.warning("%s: skipped a message that cannot be read (%s).", channel, describe(error))


def storable(event: Event) -> Event | None:
    """None without a text or the ids that place it. Any lesser part that makes no sense is left out."""
    ids = (event.id, event.sender, event.chat)
    if not isinstance(event.text, str) or not all(isinstance(each, str) and len(each) <= LONGEST_NAME for each in ids):
        return None
    files = (each for each in event.attachments[:MOST_ATTACHMENTS] if isinstance(each.ref, str))
    return replace(
        event,
        text=_cut(event.text, LONGEST_TEXT),
        quoted=_cut(event.quoted, LONGEST_TEXT),
        sender_name=_cut(event.sender_name, LONGEST_NAME),
        group_name=_cut(event.group_name, LONGEST_NAME),
        at=event.at if isinstance(event.at, int | float) and 0 < event.at < 2**53 else None,
        attachments=tuple(
            replace(each, name=_cut(each.name, LONGEST_NAME), transcript=_cut(each.transcript, LONGEST_TEXT))
            for each in files
        ),
    )


def _cut(text: object, longest: int) -> str:
    if not isinstance(text, str):
        return ""
    return text if len(text) <= longest else text[:longest] + CUT
