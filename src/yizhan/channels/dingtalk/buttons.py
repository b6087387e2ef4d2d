"""A DingTalk button is a link that makes the app send its command, as a message of whoever pressed it.

That needs no card template and no permission. A tag after the command names the reply, so a press counts once.
"""

import re
from urllib.parse import quote

from yizhan.core.events import Reply
from yizhan.core.json import Json

TAG_LENGTH = 8
_PRESSED = re.compile(rf"(/.+) \[([0-9a-f]{{{TAG_LENGTH}}})\]")


def links(reply: Reply) -> list[tuple[str, str]]:
    """Each button's label and address."""
    sent = [(button.label, f"{button.command} [{reply.key[-TAG_LENGTH:]}]") for button in reply.buttons]
    return [(label, f"dtmd://dingtalkclient/sendMessage?content={quote(text, safe='')}") for label, text in sent]


def read_press(text: str) -> tuple[str, str] | None:
    """The command and the reply's tag, if a button sent this."""
    found = _PRESSED.fullmatch(text)
    return (found[1], found[2]) if found else None


def for_reply_address(reply: Reply, markdown: Json) -> Json:
    if not reply.buttons:
        return {"msgtype": "markdown", "markdown": markdown}
    buttons = [{"title": label, "actionURL": url} for label, url in links(reply)]
    return {"msgtype": "actionCard", "actionCard": {**markdown, "btnOrientation": "1", "btns": buttons}}


def for_send_api(reply: Reply, markdown: Json) -> tuple[str, Json]:
    """The template, of which there is one for each number of buttons, and its values."""
    match links(reply):
        case []:
            return "sampleMarkdown", markdown
        case [(label, url)]:
            return "sampleActionCard", {**markdown, "singleTitle": label, "singleURL": url}
    values = dict(markdown)
    for number, (label, url) in enumerate(links(reply), 1):
        values |= {f"actionTitle{number}": label, f"actionURL{number}": url}
    return f"sampleActionCard{len(reply.buttons)}", values
