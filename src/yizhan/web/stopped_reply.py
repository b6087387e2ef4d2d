"""Takes in a web chat message. If it stops a reply, the part that was already shown stays in the chat."""

from yizhan.config.settings import WEB_CHANNEL
from yizhan.core.events import Event, Reply
from yizhan.core.sources import Provenance
from yizhan.db.connection import Db
from yizhan.pipeline.inbox import turn_key
from yizhan.pipeline.outbox import reply_key
from yizhan.pipeline.tables import messages
from yizhan.pipeline.tasks import unanswered
from yizhan.web.request_context import RequestContext

CUT_OFF = "cut_off"
"""The detail that marks such a part."""


async def accept_keeping_preview(ctx: RequestContext, event: Event) -> None:
    main = ctx.host.main
    if preview := ctx.host.chat.last_preview(event.sender):
        await main.store.write(_store, ctx, event, preview)
    else:
        await main.intake.accept(WEB_CHANNEL, [event])


def _store(db: Db, ctx: RequestContext, event: Event, preview: Reply) -> None:
    chat = ctx.caller.identity
    asked = unanswered(messages.waiting(db, chat), chat)
    ctx.host.main.intake.store_events(db, WEB_CHANNEL, [event])
    if not asked or messages.is_waiting(db, asked[0].id):
        return
    if preview.key != reply_key(chat, turn_key(asked[0].id)) or not preview.text.strip():
        return
    # What it rests on is known only when a turn ends. So it is for its asker alone, and no model is shown it.
    grounds = Provenance(audiences=frozenset({ctx.person(db).audience}))
    messages.add(
        db,
        chat=chat,
        key=preview.key,
        role="assistant",
        text=preview.text,
        at=ctx.now,
        state="sent",
        details={CUT_OFF: True, "progress": True, "grounds": grounds.to_json()},
        conversation=messages.CURRENT,
    )
