"""Opening and deciding approvals. Every function runs inside the caller's transaction.

    @dataclass(frozen=True)
    class Deploy(Work):
        kind = "deploy"
        approval: int

    request = Request("deploy", cause=call.key, chat=chat, asker=asker, shown=DEPLOY.say, arguments={"v": 2})
    approval = approval_service.open_approval(db, settings, request, Deploy, now)
    tell_approvers(db, settings, approval, now)

The job `Deploy(approval.id)` is added exactly once, when the approval is approved, rejected, expired or withdrawn.
Its handler reads `store.approvals.get(db, id)` for `state`, `text`, `decided_by` and the frozen `arguments`; that
gives None if the asker has been erased. Until then there are only two rows: the approval, and the job that expires it.
"""

from collections.abc import Callable
from dataclasses import field
from math import inf

from yizhan.approvals import tables
from yizhan.approvals.tables import Approval, Series, State
from yizhan.config.settings import Settings
from yizhan.core.catalogues import ENGLISH, languages
from yizhan.core.errors import Problem
from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.core.language import Language
from yizhan.core.readers import Audience, Person
from yizhan.db.connection import Db
from yizhan.jobs import work as jobs
from yizhan.jobs.tables import jobs as job_rows
from yizhan.pipeline.tables.messages import END

CHANGED = "approvals"
"""Signalled with an approval's id when it is opened or closed."""


@frozen
class ApprovalRequest:
    kind: str
    """`tool`, `flow`, `draft` and so on."""
    cause: str
    """Names the occasion. Opening the same cause again gives the same approval."""
    chat: str
    asker: str
    shown: Callable[[Language], str]
    """Markdown for the approvers, in their language. Escape whatever people, models or documents wrote."""
    arguments: Json = field(default_factory=dict)
    approvers: Audience = frozenset()
    """People and groups: see `person_audience` and `groups_audience`."""
    owners: bool = True
    """Owners may decide too."""
    needs: tuple[Audience, ...] = ()
    """The audiences of whatever `shown` reveals, beyond what the asker hands over. An approver must be in each."""
    seconds: float | None = None
    """Until it expires. None is `approvals.expiry`."""
    series: Series = "approval"


@frozen
class ExpireApproval(jobs.JobSpec):
    kind = "approval-expiry"
    approval: int

    @property
    def key(self) -> str:
        return str(self.approval)


class ApprovalNotFound(Problem):
    """Says the same whether or not the approval exists."""

    def __init__(self) -> None:
        super().__init__("Nothing with that number is waiting for you.", next_step="/pending lists what is.")


class AlreadyClosed(Problem):
    def __init__(self, state: State) -> None:
        super().__init__("That is already {state}.", next_step="/pending lists what still waits.", state=state)
        self.state = state


def open_approval(
    db: Db, settings: Settings, request: ApprovalRequest, then: Callable[[int], jobs.JobSpec], now: float
) -> Approval:
    """`then` is given the approval's id, and makes the job to park. Nobody is told: see `notices.tell_approvers`."""
    if existing := tables.by_cause(db, request.cause):
        return existing
    expires = now + (settings.approvals.expiry if request.seconds is None else request.seconds)
    columns = {name: value for name, value in vars(request).items() if name != "seconds"}
    shown = {language: request.shown(language) for language in languages()}
    columns |= {"shown": shown.pop(ENGLISH), "translations": shown}
    approval = tables.add(db, **columns, created=now, expires=expires)
    jobs.add(db, ExpireApproval(approval), now, due=expires)
    db.signal(CHANGED, str(approval))
    work = then(approval)
    parked = {"kind": work.kind, "payload": vars(work), "queue": work.queue, "lane": work.lane, "key": work.key}
    return tables.add_waiting(db, approval, parked)


def may_decide(person: Person, approval: Approval) -> bool:
    named = (approval.owners and person.owner) or person.readers.may_see(approval.approvers)
    return named and person.readers.may_see_all(approval.needs)


def resolve(db: Db, approval_id: int, person: Person, now: float, *, approve: bool, text: str = "") -> Approval:
    """The one way to decide. `person` must have been authenticated: by their platform, or by signing in.

    Never call it with anything that a model, a document or a tool wrote. Raises NotYours or AlreadyClosed.
    """
    approval = tables.get(db, approval_id)
    if approval is None or not may_decide(person, approval):
        raise ApprovalNotFound
    if approval.state == "pending" and now >= approval.expires:
        raise AlreadyClosed("expired")
    closed = _close(db, approval_id, "approved" if approve else "rejected", now, person, text)
    if closed is None:
        raise AlreadyClosed((tables.get(db, approval_id) or approval).state)
    return closed


def withdraw(db: Db, approval_id: int, now: float, why: str = "") -> bool:
    """It no longer needs deciding. Its job still runs. False if it was closed already."""
    return _close(db, approval_id, "withdrawn", now, None, why) is not None


def expire(db: Db, approval_id: int, now: float) -> None:
    _close(db, approval_id, "expired", now, None, "")


def inbox(
    db: Db, person: Person, *, state: State | None = "pending", before: int = END, limit: int = 50
) -> list[Approval]:
    """Those that this person may decide, newest first. For the next page, give the last one's id as `before`."""
    found: list[Approval] = []
    while len(found) < limit and (page := tables.page(db, state, before=before, limit=max(limit, 200))):
        found += [approval for approval in page if may_decide(person, approval)]
        before = page[-1].id
    return found[:limit]


def export(db: Db, identities: frozenset[str]) -> list[Json]:
    """Without what the approvers were shown, which may be more than the asker is allowed to read."""
    return [
        {"kind": each.kind, "number": each.number, "chat": each.chat, "at": each.created, "state": each.state}
        for each in tables.asked_by(db, identities)
    ]


def erase(db: Db, identities: frozenset[str], now: float) -> None:
    for approval in tables.asked_by(db, identities):
        withdraw(db, approval.id, now)
    tables.erase(db, identities)


def _close(db: Db, approval_id: int, state: State, now: float, by: Person | None, text: str) -> Approval | None:
    identity, name = (by.identity, by.name) if by else ("", "")
    closed = tables.close(db, approval_id, state, now, by=identity, name=name, text=text)
    if closed and closed.parked:
        jobs.cancel(db, ExpireApproval(approval_id))
        job_rows.add(db, **closed.parked, due=now, latest=inf, now=now)
        db.signal(jobs.wake_topic(closed.parked["queue"]))
        db.signal(CHANGED, str(approval_id))
    return closed
