"""Changes to config.yaml that more than one page makes."""

import asyncio
import io
from collections.abc import Callable, Iterable
from typing import Any

from fastapi import HTTPException
from pydantic import BaseModel, Field, ValidationError
from ruamel.yaml import YAML

from yizhan.config.editing import edit_config
from yizhan.config.loading import parse_yaml
from yizhan.core.errors import Problem
from yizhan.core.json import Json
from yizhan.plugins.rules.config import Match, RuleSettings
from yizhan.web.request_context import RequestContext

SEEN = "The values that the form was opened with. Changes made since are then kept, and a clash is refused."


class RuleForm(BaseModel):
    match: Match = "contains"
    pattern: str = Field(max_length=2000, pattern=r"\S")
    reply: str = Field(max_length=20_000, pattern=r"\S")

    def checked(self) -> RuleSettings:
        try:
            return RuleSettings(match=self.match, pattern=self.pattern, reply=self.reply)
        except ValidationError as error:
            cause = error.errors()[0]["msg"].removeprefix("Value error, ")
            raise Problem(f"That rule cannot be used: {cause}.") from None


async def edit(ctx: RequestContext, change: Callable[[Any], object]) -> None:
    """Returns once the change is in force."""
    await asyncio.to_thread(edit_config, ctx.space.settings, change)
    await ctx.host.reload_config()


def changed_fields(new: Json, seen: Json | None, stored: Json) -> Json:
    """What a form changed from the values that it was opened with. Refuses to overwrite a change made since."""
    changes = {name: value for name, value in new.items() if value not in ((seen or stored)[name], stored[name])}
    if clashes := [name for name in changes if seen and seen[name] != stored[name]]:
        what = f"Someone has changed {', '.join(clashes)} since you opened this form"
        raise HTTPException(409, f"{what}, so nothing was saved. Reload the page to see the new value.")
    return changes


def check_literal(texts: Iterable[str]) -> None:
    if any("${" in text for text in texts):
        raise Problem("config.yaml would read `${` as an environment variable.", next_step="Put a space after the $.")


def put_rule(document: Any, rule: RuleSettings) -> None:
    """It goes last, unless there is one with its match and pattern, which then takes its reply."""
    check_literal([rule.pattern, rule.reply])
    written = document["rules"] = document.get("rules") or []
    if not isinstance(written, list) or not all(isinstance(each, dict) for each in written):
        raise Problem("`rules` in the config is not a list of rules.", next_step="Correct it first.")
    for each in written:
        if (each.get("match") or "contains", str(each.get("pattern"))) == (rule.match, rule.pattern):
            each["reply"] = rule.reply
            return
    written.append(rule.model_dump())


def with_rule(config: str, rule: RuleSettings) -> str:
    """A config's text, as adding the rule would leave it."""
    document, written = parse_yaml(config, "The candidate config"), io.StringIO()
    put_rule(document, rule)
    YAML().dump(document, written)
    return written.getvalue()
