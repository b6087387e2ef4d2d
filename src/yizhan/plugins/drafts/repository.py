"""A draft is a reply kept in an approval. These functions run inside the caller's transaction."""

from collections.abc import Sequence
from typing import Literal

from yizhan.approvals import service as approval_service
from yizhan.approvals import tables as approvals
from yizhan.approvals.kinds import ApprovalDetails
from yizhan.approvals.notices import describe_asker, excerpt, notify_approvers, quotation
from yizhan.approvals.tables import Approval, State
from yizhan.channels.markup import render
from yizhan.config.settings import Settings
from yizhan.core.events import Attachment
from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.core.language import Language
from yizhan.core.readers import Audience, Person, Readers, groups_audience
from yizhan.core.sources import Provenance
from yizhan.identity.directory import person_of, readers_of
from yizhan.identity.tables import chats
from yizhan.pipeline import outbox
from yizhan.pipeline.inbox import turn_key
from yizhan.pipeline.tables import messages
from yizhan.pipeline.tables.messages import Message
from yizhan.plugin import Db, JobSpec, Phrase, escape
from yizhan.plugins.drafts.config import DraftSettings
from yizhan.search.tables import entries

KIND = "draft"
SendPermit = Literal["reviewed", "answer"]

WROTE = Phrase("{who} wrote:\n\n{words}\n\nI would reply:\n\n{reply}")
UNPROMPTED = Phrase("I would write to {who}:\n\n{reply}")
OUTDATED = Phrase("Draft {n} was not sent: something that it rests on has changed.")
NO_REPLY = Phrase("Sorry, I have no reply that I can send to that.")
NO_REPLY_TO = Phrase("Sorry, I have no reply that I can send to “{question}”.")


@frozen
class ReplyDraft:
    """An approval's frozen arguments."""

    to: str
    """The chat that it goes to, which is the asker's own if a group may not read it."""
    text: str
    files: list[Json]
    grounds: Json | None
    """A `Provenance`, as it is stored."""
    answers: list[int]
    """The ids of the messages that it replies to."""
    language: Language
    as_person: bool


@frozen
class SendDraft(JobSpec):
    kind = "draft"
    approval: int


def open_draft(
    db: Db, settings: Settings, draft: ReplyDraft, now: float, *, cause: str, chat: str, asker: str, question: str = ""
) -> None:
    """Drafting a chat hands that chat to its reviewers. Anything else in the reply they must be allowed to read."""
    provenance, handed = Provenance.from_json(draft.grounds), chats.get(db, chat)
    needs: set[Audience] = {*provenance.audiences, *entries.audiences(db, sorted(provenance.entries)).values()}
    needs -= {handed.audience}
    last = messages.get(db, draft.answers[-1]) if draft.answers else None
    who = describe_asker(db, chat, asker, last.sender_name if last else "")
    reply = "\n\n".join([draft.text, *(escape(f"[{file['name'] or file['kind']}]") for file in draft.files)])
    quoted = "\n".join(f"> {line}" for line in reply.splitlines())
    shown = (WROTE if question else UNPROMPTED).filled(who=who, words=quotation(question), reply=quoted).say
    reviewers = groups_audience(filter(None, [None if draft.as_person else settings.section(DraftSettings).to]))
    request = approval_service.ApprovalRequest(
        KIND, cause, chat, asker, shown, vars(draft), reviewers, needs=tuple(needs)
    )
    notify_approvers(db, settings, approval_service.open_approval(db, settings, request, SendDraft, now), now)


def withdraw_drafts(db: Db, chat: str, now: float, why: str, *, message: int | None = None) -> None:
    """Those that reply to this message, or all of the chat's."""
    for approval in approvals.pending_in(db, chat, KIND):
        if message is None or message in ReplyDraft(**approval.arguments).answers:
            approval_service.withdraw(db, approval.id, now, why)


def conclude(db: Db, settings: Settings, approval_id: int, now: float) -> None:
    approval = approvals.get(db, approval_id)
    if approval is None or approval.state == "withdrawn":
        return
    draft, cause = ReplyDraft(**approval.arguments), f"draft:{approval.id}"
    if approval.state == "approved":
        if approval.text or _still_holds(db, settings, approval, draft):
            _send(db, approval, draft, now)
            return
        approvals.mark_outdated(db, approval.id)
        db.signal(approval_service.CHANGED, str(approval.id))
        told = OUTDATED.say(draft.language, n=approval.number)
        outbox.post(db, approval.decided_by, told, now, cause=f"outdated-{cause}")
    asked = messages.get(db, draft.answers[-1]) if draft.answers else None
    if asked and not draft.as_person and (asked.mentioned or asked.chat == asked.sender):
        question = excerpt(" ".join(each.text for said in draft.answers if (each := messages.get(db, said))))
        # In a group, quoting would have us post the words that were rejected. There, replying to the message names it.
        is_quoted = question and not chats.get(db, approval.chat).is_group
        sorry = (NO_REPLY_TO if is_quoted else NO_REPLY).say(draft.language, question=question)
        outbox.post(db, approval.chat, sorry, now, cause=f"no-{cause}", answering=asked, trace=asked.trace)


def _was_not_sent(db: Db, approval: Approval) -> bool:
    """Approved, yet called off or refused by the platform. Earlier versions left an outdated draft as approved, too."""
    if approval.state != "approved":
        return False
    to, cause = ReplyDraft(**approval.arguments).to, f"draft:{approval.id}"
    if sent := messages.by_key(db, to, outbox.reply_key(to, cause)):
        return sent.state == "failed" or "called_off" in sent.details
    return messages.by_key(db, approval.decided_by, outbox.reply_key(approval.decided_by, cause)) is not None


def permit_send(db: Db, message_id: int, clearance: SendPermit) -> None:
    """Mark a queued message as one that may be sent in a person's name."""
    if message := messages.get(db, message_id):
        details = message.details | {"cleared": clearance}
        messages.rewrite(db, message.id, text=message.text, details=details, state=message.state)


def _still_holds(db: Db, settings: Settings, approval: Approval, draft: ReplyDraft) -> bool:
    asker, provenance = person_of(db, settings, approval.asker), Provenance.from_json(draft.grounds)
    readers = readers_of(settings, chats.get(db, approval.chat), asker)
    if draft.to != approval.chat:
        readers = Readers(readers.labels | asker.readers.labels)
    return provenance.is_visible_to(readers, entries.audiences(db, sorted(provenance.entries)))


def _send(db: Db, approval: Approval, draft: ReplyDraft, now: float) -> None:
    asked = messages.get(db, draft.answers[-1]) if draft.answers else None
    sent = outbox.post(
        db,
        draft.to,
        escape(approval.text) or draft.text,
        now,
        cause=f"draft:{approval.id}",
        files=[] if approval.text else [Attachment(**file) for file in draft.files],
        answering=asked if draft.to == approval.chat else None,
        trace=asked.trace if asked else None,
        provenance=Provenance.from_json(draft.grounds),
    )
    if sent is not None:
        permit_send(db, sent, "reviewed")


def describe(db: Db, _: Person, approval: Approval) -> ApprovalDetails:
    draft = ReplyDraft(**approval.arguments)
    unsent = _was_not_sent(db, approval)
    return ApprovalDetails(render(draft.text, "plain"), message=max(draft.answers, default=None), unsent=unsent)


def holding(db: Db, asked: Sequence[Message]) -> State | None:
    draft = approvals.by_cause(db, f"draft:{turn_key(asked[0].id)}")
    return draft.state if draft else None
