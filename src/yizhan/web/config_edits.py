"""Changes to config.yaml that more than one page makes."""

import asyncio
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from fastapi import HTTPException

from yizhan.config.editing import edit_config, edited_text
from yizhan.config.loading import ConfigError, read_text
from yizhan.config.settings import Settings
from yizhan.core.errors import Problem
from yizhan.core.json import Json
from yizhan.core.language import Phrase
from yizhan.core.validation import as_sentence, dotted
from yizhan.web.request_context import RequestContext

SEEN = "The values that the form was opened with. Changes made since are then kept, and a clash is refused."


@contextmanager
def _by_field(within: str) -> Iterator[None]:
    """A form names a field as the config names its key, in the part of its request that `within` names."""
    try:
        yield
    except ConfigError as error:
        for place, what in error.mistakes:
            if key := [step for step in place if isinstance(step, str)][-1:]:
                error.fields[dotted([within, *key] if within else key)] = as_sentence((), what)
        raise


async def edit(ctx: RequestContext, change: Callable[[Any], object], within: str = "") -> None:
    """Returns once the change is in force."""
    with _by_field(within):
        await asyncio.to_thread(edit_config, ctx.space.settings, change)
    await ctx.host.reload_config()


def changed_fields(new: Json, seen: Json | None, stored: Json) -> Json:
    """What a form changed from the values that it was opened with. Refuses to overwrite a change made since."""
    changes = {name: value for name, value in new.items() if value not in ((seen or stored)[name], stored[name])}
    if clashes := [name for name in changes if seen and seen[name] != stored[name]]:
        raise HTTPException(
            409,
            Phrase(
                "Someone has changed {fields} since you opened this form, so nothing was saved. "
                "Reload the page to see the new value.",
                fields=", ".join(clashes),
            ),
        )
    return changes


def check_literal(texts: Iterable[str]) -> None:
    if any("${" in text for text in texts):
        raise Problem("config.yaml would read `${` as an environment variable.", next_step="Put a space after the $.")


async def trial(ctx: RequestContext, change: Callable[[Any], object], within: str = "") -> Settings:
    """The settings as they would be after this change, which is not saved."""
    config = ctx.space.settings

    def parsed() -> Settings:
        return config.parse(edited_text(read_text(config.path), config.path.name, change))

    with _by_field(within):
        return await asyncio.to_thread(parsed)


def put_section(document: Any, path: str, keys: Json | None, *, secret: str, sent_to: str) -> None:
    """Replaces a section, or for None removes it. A form is never given the secret, so without one the old is kept."""
    *parents, last = path.split(".")
    parent = document
    for step in parents:
        parent[step] = parent.get(step) or {}
        parent = parent[step]
    old = parent.get(last) or {}
    if keys is None:
        parent.pop(last, None)
        return
    kept = {secret: old[secret]} if secret in old and not keys.get(secret) else {}
    if kept and str(keys.get(sent_to)).rstrip("/") != str(old.get(sent_to)).rstrip("/"):
        raise Problem(
            "The saved {secret} is not sent to a new {sent_to}.",
            next_step="Type it again.",
            field=secret,
            secret=secret,
            sent_to=sent_to,
        )
    parent[last] = {key: value for key, value in keys.items() if value not in ("", [], {}, None)} | kept


def add_groups(document: Any, names: Iterable[str]) -> None:
    """Those that `people.groups` lacks, with nobody in them."""
    for name in names:
        check_group_name(name)
        section = document["people"] = document.get("people") or {}
        section["groups"] = section.get("groups") or {}
        section["groups"].setdefault(name, [])


def check_group_name(name: str) -> None:
    if name == "everyone" or not is_plain(name):
        raise Problem("A group cannot be called {name!r}.", next_step="Use one word, such as hr.", name=name)


def is_plain(word: str) -> bool:
    """In the config, `${NAME}` would be read from the environment."""
    return word.isprintable() and word.split() == [word] and "${" not in word
