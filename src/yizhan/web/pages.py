"""The console's menu."""

from collections.abc import Iterable
from dataclasses import replace

from yizhan.core.language import Phrase
from yizhan.plugin_system.manifest import Page, PageGroup, Plugin

GROUPS: dict[PageGroup, Phrase] = {
    "home": Phrase("", ""),
    "work": Phrase("Daily work", "日常"),
    "know": Phrase("What it knows", "知识与记忆"),
    "behave": Phrase("What it does", "行为"),
    "system": Phrase("System", "系统"),
    "you": Phrase("You", "个人"),
}


def menu(own: Iterable[Page], plugins: Iterable[Plugin]) -> list[Page]:
    pages = {page.name: replace(page, module=f"/static/pages/{page.name}.js") for page in own}
    for plugin in plugins:
        for page in plugin.pages:
            file = page.module.removeprefix("static/") or f"{page.name}.js"
            pages.setdefault(page.name, replace(page, module=f"/static/plugins/{plugin.name}/{file}"))
    return sorted(pages.values(), key=lambda page: (list(GROUPS).index(page.group), page.order))
