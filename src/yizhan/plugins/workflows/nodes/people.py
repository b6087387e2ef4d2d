"""Nodes that speak to people, and wait for them."""

from dataclasses import replace
from itertools import count
from typing import Annotated, Any

from pydantic import Field

from yizhan.approvals import service as approval_service
from yizhan.approvals import tables as approvals
from yizhan.approvals.notices import notify_approvers
from yizhan.approvals.tables import Approval
from yizhan.config.section import Identity
from yizhan.core.events import Attachment
from yizhan.core.json import Json
from yizhan.core.readers import EVERYONE, Audience, person_audience
from yizhan.identity.directory import person_of, readers_of
from yizhan.identity.tables import chats
from yizhan.pipeline import outbox
from yizhan.plugin import Db, Outcome, Phrase, Problem, Turn, Who, answered, escape
from yizhan.plugins.workflows.node import NodeContext, NodeWaiting, Text, Texts, node
from yizhan.plugins.workflows.nodes.acting import use_tool
from yizhan.plugins.workflows.reports import may_read
from yizhan.plugins.workflows.values import as_text
from yizhan.tools import access

WEEK = 7 * 86400.0
LONGEST_SHOWN = 12_000
ASKING = Phrase("{name} ({identity}) runs {flow}.")

WORKFLOW_MESSAGE = answered("workflow_message", Phrase("a workflow"))


@node(inputs=("context_data",), outputs=("human_reply", "context_data", "rejected", "decided_by"))
async def human_intervention(
    step: NodeContext,
    prompt_message: Text = "",
    context_data: Any = None,
    approvers: Texts = (),
    expiry: Annotated[float, Field(gt=0, le=520 * WEEK)] = WEEK,
) -> Json:
    context = step.context.secrets.scrub(as_text(context_data))
    if len(context) > LONGEST_SHOWN:
        raise Problem(
            "Its context_data is over {most:,} characters.", next_step="Show the person less.", most=LONGEST_SHOWN
        )
    turn, run = await step.turn(prompt_message), step.run
    slots = {"name": escape(turn.asker.name), "identity": escape(run.starter), "flow": escape(run.flow)}
    request = approval_service.ApprovalRequest(
        "flow",
        step.key,
        run.chat,
        run.starter,
        lambda language: "\n\n".join(filter(None, [ASKING.say(language, **slots), prompt_message, escape(context)])),
        {"run": run.id, "node": step.row.node},
        access.named(approvers or [run.starter]),
        needs=_needs(step, turn),
        seconds=expiry,
    )
    approval = await step.job.commit(_ask, step, request, turn.now)
    if approval.state == "pending":
        raise NodeWaiting(approval=approval.id)
    if approval.state == "approved":
        return {"human_reply": approval.text, "context_data": context_data, "decided_by": approval.decided_name}
    return {"rejected": approval.text or approval.state, "decided_by": approval.decided_name}


@node(inputs=("text", "chat", "files"))
async def send_message(
    step: NodeContext, text: Text, chat: Identity | None = None, files: Texts = (), markdown: bool = False
) -> Json:
    turn, chat = await step.turn(text), chat or step.run.chat
    theirs = chat == step.run.chat or chat in turn.asker.identities
    if not theirs and not access.has_role(turn.asker, Who.TRUSTED, step.context.settings().tools):
        raise Problem(
            "{who} may not write to other chats.", next_step="Add them to tools.trusted.", who=step.run.starter
        )
    attached = [file for path in files for file in (await use_tool(step, "send_file", {"path": path})).files]
    text = step.context.secrets.scrub(text)
    if text.strip() or attached:
        await step.job.commit(_send, step, turn, chat, text if markdown else escape(text), tuple(attached))
    return {}


def _needs(step: NodeContext, turn: Turn) -> tuple[Audience, ...]:
    """The starter hands over what is their own in the inputs, and nothing that the run has read since."""
    shared = EVERYONE | turn.chat.audience if turn.chat.is_group else EVERYONE
    handed_over = shared | person_audience(*turn.asker.identities)
    given = {each for each in step.run.provenance.audiences if each.isdisjoint(handed_over)}
    return tuple(given | {each for each in step.read.audiences if each.isdisjoint(shared)})


def _ask(db: Db, step: NodeContext, request: approval_service.ApprovalRequest, now: float) -> Approval:
    # One that was withdrawn as the run was stopped is asked again when it is resumed.
    for cause in (f"{request.cause}:{number}" for number in count()):
        earlier = approvals.by_cause(db, cause)
        if earlier is None or earlier.state != "withdrawn":
            break
    if earlier is not None:
        return earlier
    settings = step.context.settings()
    approval = approval_service.open_approval(db, settings, replace(request, cause=cause), step.resume, now)
    if not notify_approvers(db, settings, approval, now):
        raise Problem(
            "No approver may read all that it would show.",
            next_step="Name one who may in `approvers`, and check people.groups.",
        )
    return approval


def _send(db: Db, step: NodeContext, turn: Turn, chat: str, text: str, files: tuple[Attachment, ...]) -> None:
    settings, provenance, scheduled = step.context.settings(), step.provenance, outbox.Scheduled(step.run.starter)
    readers = readers_of(settings, chats.get(db, chat), person_of(db, settings, chat))
    if may_read(db, turn.asker_readers if chat in turn.asker.identities else readers, provenance):
        outbox.post(db, chat, text, turn.now, cause=step.key, files=files, provenance=provenance, scheduled=scheduled)
    elif chat == turn.chat.id and may_read(db, turn.asker_readers, provenance):
        # The shared rule takes it to the starter's direct chat instead.
        outcome = Outcome(WORKFLOW_MESSAGE, text, files, (), tuple(provenance.audiences), provenance.entries)
        outbox.answer(db, turn, outcome, turn.now, trace=None, scheduled=scheduled)
    else:
        raise Problem(
            "It was not sent: it draws on something that {chat} may not see, or that has since been deleted.",
            next_step="Send it to the starter, or declare a group's members under people.chats.",
            chat=chat,
        )
