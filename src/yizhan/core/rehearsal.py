"""Trying a change on real history: what is asked for, and what comes back."""

from collections.abc import Callable
from dataclasses import field
from pathlib import Path
from typing import Literal, Protocol

from yizhan.core.frozen import frozen
from yizhan.core.verdict import VerdictKind

DEFAULT_MAX_TOKENS = 200_000

Change = Literal["same", "indirect", "reworded", "changed", "silenced", "woken"]
"""`woken`: silence has become a reply. `reworded`: a model wrote both, with the same documents and numbers.

`indirect`: the same model wrote both from the same instructions and passages, and only the talk before them differs.
"""
DIFFERENT: tuple[Change, ...] = ("changed", "silenced", "woken")


@frozen
class RehearsalPlan:
    since: float | None
    """The time from which history is replayed. None replays the pinned conversations."""
    config: str | None = field(default=None, repr=False)
    """The whole text of a candidate config.yaml. None is the config in force."""
    documents: Path | None = None
    """A file or folder that is added to the knowledge base, replacing documents of the same name."""
    max_tokens: int = DEFAULT_MAX_TOKENS

    @property
    def has_candidate(self) -> bool:
        return self.config is not None or self.documents is not None


@frozen
class Spend:
    calls: int = 0
    tokens: int = 0
    cost: float = 0.0

    def __add__(self, other: "Spend") -> "Spend":
        return Spend(self.calls + other.calls, self.tokens + other.tokens, self.cost + other.cost)


@frozen
class Estimate:
    turns: int
    spend: Spend
    at_most: Spend
    """If the candidate changes every request, so that no reply can be shared."""


@frozen
class Answer:
    verdict: VerdictKind
    reason: str
    text: str
    """Markdown: the reply, or the draft that was held. Empty for silence."""
    private: bool
    """It was asked in a group and answered in the asker's direct chat."""
    documents: tuple[str, ...]
    spend: Spend


@frozen
class Comparison:
    trace: int
    """Of the real turn."""
    chat: str
    asker: str
    at: float
    question: str
    before: Answer
    """Replayed with the present set-up."""
    after: Answer
    """Replayed with the candidate."""
    change: Change
    happened: Answer
    """What was really answered at the time."""
    pin: int | None = None
    breaks_pin: bool = False
    """`after` differs from what happened, whether or not the candidate is the cause."""

    @property
    def needs_reading(self) -> bool:
        return self.breaks_pin or self.change not in ("same", "indirect")


@frozen
class RehearsalReport:
    """It quotes every chat, so it is for owners alone."""

    estimate: Estimate
    comparisons: tuple[Comparison, ...]
    left_out: int
    """Turns that cannot be replayed: their words were erased, or they rest on a picture, a file or a recording."""
    spent: Spend
    """By the rehearsal itself, background calls included."""
    stopped: str
    """Why it ended early. Empty if it did not."""
    broken_pins: tuple[int, ...]
    """Those with an answer that differs from what happened, or a turn that was not replayed."""
    warnings: tuple[str, ...]

    @property
    def before(self) -> Spend:
        return sum((each.before.spend for each in self.comparisons), Spend())

    @property
    def after(self) -> Spend:
        return sum((each.after.spend for each in self.comparisons), Spend())


Progress = Callable[[int, int], None]
"""Given how many turns are done, and how many there are."""


class Rehearser(Protocol):
    """Both raise Problem for a plan that cannot be carried out. Cancelling a run removes its scratch copy."""

    async def estimate(self, plan: RehearsalPlan) -> Estimate:
        """Calls no model and copies nothing."""

    async def run(self, plan: RehearsalPlan, progress: Progress | None = None) -> RehearsalReport: ...
