"""What can be asked of reminders. The grammar and the model's tools both make these."""

from dataclasses import dataclass

from yizhan.core.frozen import frozen
from yizhan.grammar.when import When


@frozen
class Target:
    """Which reminder is meant. With nothing, it is the one just spoken of."""

    words: str = ""
    when: When | None = None
    """If it names days, only a series' rings on those days are meant."""
    place: int = 0
    """In the list. -1 is the newest."""
    every: bool = False
    named: bool = False
    """It was called a reminder, so this is ours even if nothing fits."""
    once: bool = False
    """Only a series' next ring is meant."""


@frozen
class Create:
    subject: str
    when: When
    is_task: bool = False


@frozen
class Show:
    when: When | None = None
    agenda: bool = False
    """It asks what the person has on, and not for reminders alone."""
    words: str = ""
    """Of the reminder that it asks about."""


@frozen
class Snooze:
    when: When
    named: bool = True
    """It can hardly mean anything else, as "five more minutes" can."""
    postpones: bool = True
    """It may also be about a reminder that was just set."""


@frozen
class Cancel:
    target: Target


@frozen
class Done:
    target: Target


@dataclass(frozen=True)
class Change:
    target: Target
    when: When | None = None
    subject: str = ""
    shift: int = 0
    """Seconds later."""
    bare: bool = False
    """It is only a time, which corrects something only straight after that was set."""


@frozen
class Answer:
    """To our question about a request."""

    when: When | None = None
    place: int = 0
    every: bool = False


Request = Create | Show | Snooze | Cancel | Done | Change
