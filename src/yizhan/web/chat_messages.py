"""A stored message as web chat shows it to its reader."""

import mimetypes
from dataclasses import dataclass

from yizhan.agent.citations import SOURCES
from yizhan.approvals.holds import hold_of
from yizhan.core.catalogues import languages
from yizhan.core.events import Button
from yizhan.core.frozen import frozen
from yizhan.core.markdown import escape
from yizhan.core.places import place_in
from yizhan.core.verdict import VerdictKind
from yizhan.db.connection import Db
from yizhan.pipeline.buttons import press_key
from yizhan.pipeline.ingest import STOPPED
from yizhan.pipeline.outbox import Scheduled
from yizhan.pipeline.tables import messages, traces
from yizhan.pipeline.tables.messages import Message, State
from yizhan.pipeline.tables.traces import Trace
from yizhan.web.markdown import to_html
from yizhan.web.request_context import RequestContext
from yizhan.web.stopped_reply import CUT_OFF

SHOWN_IN_PLACE = ("image/png", "image/jpeg", "image/gif", "image/webp")
LONGEST_NEWS = 200


@dataclass(frozen=True)
class Citation:
    document: str
    where: str


@frozen
class ListedFile:
    name: str
    is_picture: bool


@frozen
class ShownButton:
    label: str
    pressed: bool


@frozen
class ChatMessage:
    id: int
    key: str
    mine: bool
    text: str
    html: str
    """Of a reply, less its line of sources."""
    at: float
    state: State
    verdict: VerdictKind | None
    awaits_person: bool
    """It was held for a person, who has yet to deal with it."""
    sources: list[Citation]
    files: list[ListedFile]
    buttons: list[ShownButton]
    from_button: bool
    """It is the command that a button sent."""
    stopped: bool
    """A request that was stopped, or as much of its reply as had been written."""


@frozen
class NewsItem:
    id: int
    html: str
    """Its first words."""
    scheduled: bool
    """A clock or an event caused it, as with a reminder."""


def own_trace(db: Db, ctx: RequestContext, message: Message) -> Trace | None:
    """A notice to staff may carry the trace of somebody else's turn, which is not theirs to read."""
    trace = traces.get(db, message.trace) if message.trace else None
    return trace if trace and trace.asker == ctx.caller.identity else None


def shown_message(db: Db, ctx: RequestContext, message: Message) -> ChatMessage:
    trace, mine = own_trace(db, ctx, message), message.role != "assistant"
    paragraphs = message.text.split("\n\n")
    source_lines = tuple(SOURCES.say(language, places="") for language in languages())
    prose = [each for each in paragraphs if "\n" in each or not each.startswith(source_lines)]
    cited = trace.sources if trace and not mine and prose != paragraphs else []
    return ChatMessage(
        id=message.id,
        key=message.key,
        mine=mine,
        text=message.text,
        html="" if mine else to_html("\n\n".join(prose) if cited else message.text),
        at=message.at,
        state=message.state,
        verdict=trace.verdict if trace else None,
        awaits_person=mine and hold_of(db, ctx.space.hooks.approval_kinds, trace) == "pending",
        sources=[
            Citation(source["document"].rpartition("/")[2], place_in(source["where"], ctx.language)) for source in cited
        ],
        files=[ListedFile(file.name, bool(picture_type(file.name))) for file in message.attachments],
        buttons=[ShownButton(each.label, _was_pressed(db, ctx, message, each)) for each in message.buttons],
        from_button="pressed" in message.details or (message.stops and message.text == "/stop"),
        stopped=CUT_OFF in message.details or (trace is not None and trace.code == STOPPED.code),
    )


def is_news(message: Message) -> bool:
    in_chat = message.conversation is not None and message.state != "recalled"
    return in_chat and message.role == "assistant" and not message.is_progress


def news_item(message: Message) -> NewsItem:
    text = message.text.strip() or escape(", ".join(file.name for file in message.attachments))
    start = text if len(text) <= LONGEST_NEWS else text[:LONGEST_NEWS] + "…"
    return NewsItem(message.id, to_html(start), Scheduled.of(message) is not None)


def _was_pressed(db: Db, ctx: RequestContext, message: Message, button: Button) -> bool:
    key = press_key(message.key, ctx.caller.account.name, button.command)
    return messages.by_key(db, message.chat, key) is not None


def picture_type(name: str) -> str | None:
    guessed = mimetypes.guess_type(name)[0]
    return guessed if guessed in SHOWN_IN_PLACE else None
