"""The console's subjects. Each module here exports `SECTION`, and has its page in static/pages/ by the same name."""

import pkgutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Literal

from fastapi import APIRouter

from yizhan.core.language import Phrase
from yizhan.identity.tables.accounts import Role

Group = Literal["home", "work", "know", "behave", "system", "you"]
GROUPS: dict[Group, Phrase] = {
    "home": Phrase("", ""),
    "work": Phrase("Daily work", "日常"),
    "know": Phrase("What it knows", "知识与记忆"),
    "behave": Phrase("What it does", "行为"),
    "system": Phrase("System", "系统"),
    "you": Phrase("You", "个人"),
}
PLUGIN_PAGES = {
    "calendar": "reminders",
    "flows": "workflows",
    "knowledge": "knowledge",
    "ledger": "ledger",
    "memory": "memory",
    "rules": "rules",
    "skills": "skills",
    "style": "writing_style",
}


@dataclass(frozen=True)
class ConsoleSection:
    router: APIRouter
    title: Phrase
    role: Role
    """Who sees it in the navigation and hears its topics. Each route still declares its own."""
    group: Group
    order: int
    """Within the group. The console opens on the first page that its user may see."""
    icon: str
    """SVG path data, stroked on a 24 by 24 grid."""
    topics: Sequence[str] = ()
    """The store's signals that its page follows."""


@cache
def discover() -> dict[str, ConsoleSection]:
    """By name, in the order of the navigation."""
    found = {each.name: import_module(f"{__name__}.{each.name}").SECTION for each in pkgutil.iter_modules(__path__)}
    found |= {page: import_module(f"yizhan.plugins.{name}.routes").SECTION for page, name in PLUGIN_PAGES.items()}
    return dict(sorted(found.items(), key=lambda named: (list(GROUPS).index(named[1].group), named[1].order)))
