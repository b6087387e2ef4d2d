"""Writes a keyword rule into config.yaml, or into a candidate for it."""

import io
from typing import Any

from fastapi import HTTPException
from pydantic import BaseModel, Field, ValidationError
from ruamel.yaml import YAML

from yizhan.config.loading import parse_yaml
from yizhan.core.errors import Problem
from yizhan.core.json import Json
from yizhan.core.validation import as_sentence, in_plain_words, mistakes_in
from yizhan.plugins.rules.config import Match, RuleSettings
from yizhan.web.config_edits import check_literal


class RuleForm(BaseModel):
    match: Match = "contains"
    pattern: str = Field(max_length=2000, pattern=r"\S")
    reply: str = Field(max_length=20_000, pattern=r"\S")

    def checked(self) -> RuleSettings:
        try:
            return RuleSettings(match=self.match, pattern=self.pattern, reply=self.reply)
        except ValidationError as error:
            cause = in_plain_words(error.errors()[0])
            raise Problem("That rule cannot be used: {reason:phrase}.", field="pattern", reason=cause) from None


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


def with_rule(config: str, form: Json) -> str:
    """A config's text, as adding the rule would leave it."""
    try:
        rule = RuleForm.model_validate(form).checked()
    except ValidationError as error:
        first, what = mistakes_in(error.errors())[0]
        raise HTTPException(422, as_sentence(["rule", *first], what)) from None
    document, written = parse_yaml(config, "The candidate config"), io.StringIO()
    put_rule(document, rule)
    YAML().dump(document, written)
    return written.getvalue()
