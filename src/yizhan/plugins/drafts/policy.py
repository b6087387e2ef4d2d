"""Whether a reply goes out, or waits for a person."""

from yizhan.core.frozen import frozen
from yizhan.core.verdict import Verdict
from yizhan.plugin import Phrase
from yizhan.plugins.drafts.config import DraftMode, DraftSettings

IN_OWNERS_NAME = Phrase("only a plain answer is sent in a person's name without review")
ALWAYS = Phrase("every reply in this chat is reviewed first")
UNSURE = Phrase("the reply's confidence is {score:.2f}, and below {least:.2f} it is reviewed first")


@frozen
class ProposedReply:
    confidence: float
    command: bool
    plain_answer: bool
    """It answers the question from a model or the documents, in the chat where it was asked, and adds no notice."""


def mode_for(settings: DraftSettings, chat: str, *, as_person: bool) -> DraftMode:
    by_channel = settings.chats.get(chat.partition(":")[0], "always" if as_person else "direct")
    return settings.chats.get(chat, by_channel)


def review_verdict(reply: ProposedReply, mode: DraftMode, unsure_below: float, *, as_person: bool) -> Verdict | None:
    if as_person and not reply.plain_answer:
        return Verdict("held", "draft_in_owners_name", IN_OWNERS_NAME)
    if reply.command:
        return None
    if mode == "always":
        return Verdict("held", "draft_always", ALWAYS)
    if mode == "unsure" and reply.confidence < unsure_below:
        return Verdict("held", "draft_unsure", UNSURE.filled(score=reply.confidence, least=unsure_below))
    return None
