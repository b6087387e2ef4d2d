"""What has become of a message that was held for a person."""

from collections.abc import Sequence

from yizhan.approvals.kinds import ApprovalKind
from yizhan.approvals.tables import State
from yizhan.db.connection import Db
from yizhan.pipeline.tables import messages
from yizhan.pipeline.tables.traces import Trace


def hold_of(db: Db, kinds: Sequence[ApprovalKind], trace: Trace | None) -> State | None:
    """`pending` while it still waits. None if it was not held, or if what held it is no longer known."""
    if trace is None or trace.verdict != "held":
        return None
    asked = [each for each in messages.of_trace(db, trace.id) if each.role != "assistant"]
    return next(filter(None, (kind.holding(db, asked) for kind in kinds)), None) if asked else None
