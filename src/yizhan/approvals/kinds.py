"""What the inbox needs from whoever opens a kind of approval."""

from collections.abc import Callable, Sequence

from yizhan.approvals.tables import Approval, State
from yizhan.core.frozen import frozen
from yizhan.core.readers import Audience, Person
from yizhan.db.connection import Db
from yizhan.pipeline.tables.messages import Message


@frozen
class EarlierAnswer:
    question: str
    answer: str


@frozen
class Assignment:
    team: str
    assignee: str
    """A name. Empty if nobody has it."""
    mine: bool
    due: float | None
    other_teams: list[str]
    """Those that it can be passed to."""


@frozen
class ApprovalDetails:
    """For one person who may decide it."""

    proposed: str = ""
    message: int | None = None
    """The last of the messages that it is about."""
    unsent: bool = False
    readable: bool = True
    """They may read the text that it was decided with."""
    shareable: bool = False
    shared_with: Audience | None = None
    """The audience that was chosen with the decision."""
    earlier: EarlierAnswer | None = None
    assignment: Assignment | None = None


@frozen
class ApprovalKind:
    name: str
    describe: Callable[[Db, Person, Approval], ApprovalDetails] = lambda *_: ApprovalDetails()
    on_approved: Callable[[Db, Approval, Audience | None, float], None] = lambda *_: None
    """In the transaction of a decision in the console, with the audience chosen. Raising undoes the decision."""
    holding: Callable[[Db, Sequence[Message]], State | None] = lambda *_: None
    """Given a held turn's messages, the state of the approval of this kind that they wait or waited for."""
