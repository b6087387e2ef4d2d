"""Reports a chat that a damaged database has left unanswered. `app/damage_notices.py` then tells it."""

import json

from yizhan.core.events import Route
from yizhan.core.frozen import frozen
from yizhan.db.connection import Db
from yizhan.db.store import Store

TOPIC = "damage:unanswered"
DAMAGE_NOTE = ("store", "damage")
"""Not empty from when damage is found until a check passes, for other processes and for the next start."""


@frozen
class Unanswered:
    chat: str
    sender: str = ""
    """Who addressed us, if that is known."""
    route: Route | None = None
    had_reply: bool = False
    """A reply was on its way, so we are certainly meant to speak there."""


def report_unanswered(store: Store, unanswered: Unanswered) -> None:
    detail = json.dumps(vars(unanswered), default=dict)
    store.signals.notify_local([(TOPIC, detail)])
    # Another process may hold the channel. A signal needs no table, so it most likely gets through.
    store.write_behind(Db.signal, TOPIC, detail)
