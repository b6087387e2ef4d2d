"""`rules` and `screening`."""

from typing import Annotated

from pydantic import StringConstraints

from yizhan.config.section import Section

IntentName = Annotated[str, StringConstraints(pattern=r"^(social|action|domain)\.\w+$")]


class RuleSettings(Section):
    pass


class ScreeningSettings(Section):
    intents: dict[IntentName, tuple[str, ...]] = {}
    """More phrases for a built-in intent, or a new intent."""
