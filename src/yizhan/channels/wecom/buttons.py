"""WeCom has buttons only on a card, which holds too little text for a reply. So a small one follows the reply."""

import logging
from collections.abc import Awaitable, Callable

from yizhan.channels.markup import escape_mentions, render
from yizhan.core.errors import Problem
from yizhan.core.events import Reply
from yizhan.core.json import Json

TITLE_LENGTH = 26

log = logging.getLogger(__name__)


async def send_buttons(reply: Reply, send: Callable[[Json], Awaitable[object]]) -> None:
    """Best effort: failing would send the text a second time, and the commands can still be typed."""
    if not reply.buttons:
        return
    title = escape_mentions(render(reply.text, "plain").strip().partition("\n")[0])
    card = {
        "card_type": "button_interaction",
        "task_id": reply.key,
        "main_title": {"title": title if len(title) <= TITLE_LENGTH else f"{title[: TITLE_LENGTH - 1]}…"},
        "button_list": [{"text": button.label, "key": button.command} for button in reply.buttons],
    }
    try:
        await send({"msgtype": "template_card", "template_card": card})
    except Problem as problem:
        log.warning("A WeCom reply went without its buttons. %s", problem)
