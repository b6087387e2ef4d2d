"""A chat's messages as the console shows them to one person."""

import re

from yizhan.approvals import tables as approvals
from yizhan.approvals.holds import hold_of
from yizhan.core.frozen import frozen
from yizhan.core.markdown import escape
from yizhan.core.verdict import VerdictKind
from yizhan.pipeline.chat_view import WRITTEN_BY, ChatAccess, ChatView
from yizhan.pipeline.tables import traces
from yizhan.pipeline.tables.messages import Message, Role, State
from yizhan.web.markdown import to_html
from yizhan.web.request_context import RequestContext


@frozen
class ChatLine:
    id: int
    at: float
    role: Role
    state: State
    withheld: bool = False
    """The caller may not read it, so the rest is empty."""
    name: str = ""
    text: str = ""
    html: str = ""
    """For a reply."""
    files: tuple[str, ...] = ()
    verdict: VerdictKind | None = None
    hold: approvals.State | None = None
    """What has become of a message that was held for a person."""


def chat_access(ctx: RequestContext) -> ChatAccess:
    return next(iter(ctx.space.hooks.chat_access), ChatAccess())


def line_of(ctx: RequestContext, view: ChatView, message: Message) -> ChatLine:
    if not view.may_read(message):
        return ChatLine(message.id, message.at, message.role, message.state, withheld=True)
    trace = traces.get(view.db, message.trace) if message.trace else None
    ours = message.role == "assistant"
    author = message.details.get(WRITTEN_BY, "")
    # The chat was sent "Hana: …", but here the name stands above the text.
    text = re.sub(rf"\A{re.escape(escape(author))}(: |：)", "", message.text) if author else message.text
    return ChatLine(
        message.id,
        message.at,
        message.role,
        message.state,
        name=author if ours else message.sender_name or message.sender,
        text=text,
        html=to_html(text) if ours else "",
        files=tuple(file.name or file.kind for file in message.attachments),
        verdict=trace.verdict if trace else None,
        hold=None if ours else hold_of(view.db, ctx.space.hooks.approval_kinds, trace),
    )
