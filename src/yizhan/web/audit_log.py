"""The audit log, as its reader sees it."""

import re
from dataclasses import dataclass

from yizhan.core.language import Phrase
from yizhan.identity.tables.audit import Change

CONTEXT = "audit log"
"""Of the log's messages. The title of a route's changes is the route's name, such as `add account`."""

_OTHER_ACTIONS = {
    "sign_in": Phrase("sign in", context="audit log"),
    "sign_in_by_link": Phrase("sign in by link", context="audit log"),
    "sign_on": Phrase("sign on", context="audit log"),
    "wrong_password": Phrase("wrong password", context="audit log"),
    "wrong_code": Phrase("wrong code", context="audit log"),
}
_TARGET = re.compile(r"(?:/\S* ?)?(.*?)(?: ?\(in ([\w-]+)\))?", re.DOTALL)


@dataclass(frozen=True)
class ShownChange(Change):
    title: Phrase
    """What `action` means."""
    detail: Phrase
    """What `target` says besides the request's path and the space."""
    space: str | None
    """Null for the main one."""


def shown(change: Change) -> ShownChange:
    title = _OTHER_ACTIONS.get(change.action) or Phrase(change.action.replace("_", " "), context=CONTEXT)
    parts = _TARGET.fullmatch(change.target)
    detail, space = parts.groups() if parts else (change.target, None)
    return ShownChange(**vars(change), title=title, detail=Phrase(detail, context=CONTEXT), space=space)
