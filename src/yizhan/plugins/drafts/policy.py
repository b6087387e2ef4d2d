"""Whether a reply goes out, or waits for a person."""

from dataclasses import dataclass

from yizhan.plugins.drafts.config import DraftMode, DraftSettings


@dataclass(frozen=True)
class ProposedReply:
    confidence: float
    command: bool
    plain_answer: bool
    """It answers the question from a model or the documents, in the chat where it was asked, and adds no notice."""


def mode_for(settings: DraftSettings, chat: str, *, as_person: bool) -> DraftMode:
    by_channel = settings.chats.get(chat.partition(":")[0], "always" if as_person else "direct")
    return settings.chats.get(chat, by_channel)


def review_reason(reply: ProposedReply, mode: DraftMode, unsure_below: float, *, as_person: bool) -> str | None:
    if as_person and not reply.plain_answer:
        return "only a plain answer is sent in a person's name without review"
    if reply.command:
        return None
    if mode == "always":
        return "every reply in this chat is reviewed first"
    if mode == "unsure" and reply.confidence < unsure_below:
        return f"the reply's confidence is {reply.confidence:.2f}, and below {unsure_below:.2f} it is reviewed first"
    return None
