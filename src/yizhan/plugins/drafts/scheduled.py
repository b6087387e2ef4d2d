"""In a chat where every reply is reviewed, so are reminders and the messages of workflows and sensors."""

from itertools import count, takewhile

from yizhan.approvals import service as approval_service
from yizhan.approvals import tables as approvals
from yizhan.approvals.tables import Approval
from yizhan.config.settings import Settings
from yizhan.identity.tables.chats import Chat
from yizhan.pipeline.hooks import PipelineHooks
from yizhan.pipeline.outbox import Scheduled, Series
from yizhan.pipeline.tables.messages import Message
from yizhan.plugin import Db, Phrase
from yizhan.plugins.drafts import repository as drafts
from yizhan.plugins.drafts.repository import ReplyDraft

HELD = Phrase("every message in this chat is reviewed first, so it became a draft").en
STILL_WAITING = Phrase("an earlier ring of this reminder still waits for review").en
REJECTED = Phrase("a reviewer rejected this reminder, so it was cancelled").en


def hold(
    db: Db, settings: Settings, chat: Chat, message: Message, scheduled: Scheduled, hooks: PipelineHooks, now: float
) -> str | None:
    """Why it is not sent now, or None. A series' words are reviewed once, however often they are sent."""
    cause = f"unsent:{message.id}"
    series = next(filter(None, (find(db, scheduled.series) for find in hooks.series)), None)
    # If it was reworded since it rang, a decision on this message says nothing of its new words.
    if series and series.words in message.text:
        found = (approvals.by_cause(db, f"{series.id}:{number}") for number in count())
        earlier = list(filter(None, takewhile(bool, found)))
        last = earlier[-1] if earlier else _confirmation(db, series)
        if last and last.state == "approved" and not last.text:
            return None
        if last and last.state == "rejected":
            series.cancel(db)
            return REJECTED
        series.note_held(db)
        if earlier and earlier[-1].state == "pending":
            if series.goes_on:
                return STILL_WAITING
            approval_service.withdraw(db, earlier[-1].id, now)
        cause = f"{series.id}:{len(earlier)}"
    files, language = [vars(file) for file in message.attachments], chat.language or settings.language
    draft = ReplyDraft(chat.id, message.text, files, message.provenance.to_json(), [], language, as_person=False)
    drafts.open_draft(db, settings, draft, now, cause=cause, chat=chat.id, asker=scheduled.by)
    return HELD


def _confirmation(db: Db, series: Series) -> Approval | None:
    """The draft of the reply that confirmed it, if that showed its words."""
    found = approvals.by_cause(db, f"draft:{series.turn}") if series.turn else None
    return found if found and series.words in ReplyDraft(**found.arguments).text else None
