"""One run of the agent loop: its inputs, and what it gathers on the way."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from yizhan.agent.citations import CitationLabels
from yizhan.agent.journal import Journal
from yizhan.agent.limits import Limit
from yizhan.agent.transcript import Transcript
from yizhan.core.events import Attachment
from yizhan.core.model import Completion, OnText, Usage
from yizhan.core.profile import Profile
from yizhan.core.sources import Provenance
from yizhan.jobs.work import JobSpec
from yizhan.pipeline.tables.exchanges import Exchange
from yizhan.pipeline.turn import TraceStep, Turn
from yizhan.tools.tool import Call

LONG_TASK_ROUNDS = 3


@dataclass
class AgentRun:
    turn: Turn
    """It gains the messages that steer the run."""
    profile: Profile
    instructions: Sequence[str]
    past: Sequence[Exchange]
    transcript: Transcript
    citable: CitationLabels
    journal: Journal
    given: Provenance
    """What the past and the question rest on."""
    resume: Callable[[int], JobSpec] | None
    on_text: OnText | None = None
    gathered: Provenance = field(default_factory=Provenance)
    """What the rounds rest on, besides the labelled passages."""
    files: list[Attachment] = field(default_factory=list)
    steps: list[TraceStep] = field(default_factory=list)
    heard: set[int] = field(default_factory=set)
    """Messages that were pushed in between steps."""
    steers_heard: set[str] = field(default_factory=set)
    """A subtask's, by their names."""
    updates_sent: int = 0
    fitting_tokens: int | None = None
    """Set once a model has refused a prompt that should have fitted its window."""
    limit: Limit | None = None
    """What ended it before the model did."""
    usage: Usage = field(default_factory=Usage)
    model_calls: int = 0

    @property
    def provenance(self) -> Provenance:
        shown = self.citable.added
        labelled = Provenance(frozenset(entry.id for entry in shown), frozenset(entry.audience for entry in shown))
        return self.given | self.gathered | labelled

    @property
    def is_long(self) -> bool:
        """It has gone past the search or two of an ordinary question."""
        return len(self.transcript.rounds) >= LONG_TASK_ROUNDS

    def call(self, name: str) -> Call:
        return Call(
            f"{self.journal.run}:{name}", self.turn, self.journal.job, self.profile, self.provenance, self.resume
        )

    def count(self, completion: Completion) -> None:
        if len(self.transcript.rounds) >= self.journal.rounds_traced:
            self.usage, self.model_calls = self.usage + completion.usage, self.model_calls + 1
