"""Asks a person before a call. An approval is for one call's key, tool and arguments, and for nothing else."""

import json
import re
from dataclasses import replace

from yizhan.approvals import service as approval_service
from yizhan.approvals import tables as approvals
from yizhan.approvals.notices import notify_approvers
from yizhan.approvals.tables import Approval
from yizhan.config.settings import Settings
from yizhan.core.json import Json
from yizhan.core.language import Phrase
from yizhan.core.markdown import escape
from yizhan.core.model import ToolCall
from yizhan.core.readers import EVERYONE, Audience
from yizhan.db.connection import Db
from yizhan.search.tables import entries
from yizhan.tools.access import named
from yizhan.tools.tool import Call, ToolError

LONGEST_ARGUMENTS = 12_000
SHOWN = Phrase("For {name} ({identity}), I would run **{tool}** with exactly this:\n\n{arguments}")
SENDS_OUT = Phrase(
    "I have read things that are not public, and **{tool}** could send this outside. "
    "Approve it only if it holds nothing private:\n\n{arguments}"
)


class AwaitingApproval(Exception):
    """The call waits for this approval. `Call.resume`'s job is added once that is decided, or expires."""

    def __init__(self, approval: Approval) -> None:
        super().__init__(f"It waits for approval {approval.number}.")
        self.approval = approval


def approval_for(db: Db, settings: Settings, call: Call, wanted: ToolCall, key: str, now: float) -> Approval:
    """For a risky call. Opens it if need be. Raises ToolError, which undoes the transaction, if nobody could decide."""
    leave = approvals.by_cause(db, _leave_cause(key))
    if (
        leave
        and not leave.owners
        and approval_service.may_decide(call.turn.asker, replace(leave, **_approvers(settings)))
    ):
        return leave  # The asker is an approver, and has just approved these very arguments.
    return _open(db, settings, call, wanted, now, f"tool:{key}", SHOWN, _approvers(settings))


def outgoing_approval_for(db: Db, settings: Settings, call: Call, wanted: ToolCall, key: str, now: float) -> Approval:
    """The same for a call that could carry private text out, which is the asker's to decide."""
    turn, channel = call.turn, settings.channel(call.turn.chat.channel)
    # A program cannot be asked, and one that passes on strangers' text could be made to say yes.
    sensor = channel is not None and channel.type == "sensor" and not getattr(channel, "express", False)
    is_program = sensor or any(message.from_bot for message in turn.messages)
    deciders = _approvers(settings) if is_program else {"approvers": turn.asker.audience, "owners": False}
    return _open(db, settings, call, wanted, now, _leave_cause(key), SENDS_OUT, deciders)


def was_approval_asked(db: Db, key: str) -> bool:
    return approvals.by_cause(db, _leave_cause(key)) is not None


def _leave_cause(key: str) -> str:
    return f"outgoing:{key}"


def _approvers(settings: Settings) -> Json:
    return {"approvers": named(settings.tools.approvers), "owners": True}


def _open(
    db: Db, settings: Settings, call: Call, wanted: ToolCall, now: float, cause: str, shown: Phrase, deciders: Json
) -> Approval:
    turn = call.turn
    if existing := approvals.by_cause(db, cause):
        return existing
    if call.resume is None:
        raise ToolError(f"{wanted.name} needs approval, which cannot be asked for here.", next_step="Ask in a chat.")
    if len(wanted.arguments) > LONGEST_ARGUMENTS:
        raise ToolError("The arguments are too long for a person to check.", next_step="Do it in smaller steps.")
    arguments = json.loads(wanted.arguments.strip() or "{}")
    slots = {"name": escape(turn.asker.name), "identity": escape(turn.asker.identity), "tool": escape(wanted.name)}
    request = approval_service.ApprovalRequest(
        "tool",
        cause,
        turn.chat.id,
        turn.asker.identity,
        shown.filled(**slots, arguments=_exactly(arguments)).say,
        {"tool": wanted.name, "arguments": arguments},
        needs=_needs(db, call),
        **deciders,
    )
    approval = approval_service.open_approval(db, settings, request, call.resume, now)
    if not notify_approvers(db, settings, approval, now):
        raise ToolError(
            f"{wanted.name} needs approval, and no approver may read all that this request draws on.",
            next_step="The operator can name one in tools.approvers."
            if request.owners
            else "Use only the asker's own words.",
        )
    return approval


class Rejected(ToolError):
    """It quotes the approver, who was not speaking to a group."""


def check(approval: Approval) -> None:
    """Raises ToolError unless it was approved."""
    if approval.state == "approved":
        return
    why = f" They said: {json.dumps(approval.text, ensure_ascii=False)}" if approval.text else ""
    kind = Rejected if why else ToolError
    raise kind(f"It was not run: its approval was {approval.state}.{why}", next_step="Do not try it again.")


def _needs(db: Db, call: Call) -> tuple[Audience, ...]:
    """What is the asker's own, or was said in this chat, they hand over by asking."""
    drawn_on = {*call.provenance.audiences, *entries.audiences(db, sorted(call.provenance.entries)).values()}
    theirs = {*EVERYONE, *call.turn.chat.audience, *(f"person:{each}" for each in call.turn.asker.identities)}
    return tuple(audience for audience in drawn_on if audience.isdisjoint(theirs))


def _exactly(arguments: object) -> str:
    """A code block that nothing can break out of, with invisible characters spelt out."""
    text = json.dumps(arguments, ensure_ascii=False, indent=1)
    text = "".join(each if each.isprintable() or each == "\n" else json.dumps(each)[1:-1] for each in text)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"
