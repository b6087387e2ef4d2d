"""Audiences as people write them."""

from collections.abc import Sequence

from yizhan.config.settings import Settings
from yizhan.core.errors import Problem
from yizhan.core.language import Phrase
from yizhan.core.readers import EVERYONE, Audience, groups_audience


def audience_named(names: Sequence[str], settings: Settings) -> Audience | None:
    """From names in `people.groups`, or `everyone`. None for no names."""
    groups = settings.people.groups
    if set(names) == {"everyone"} and "everyone" not in groups:
        return EVERYONE
    for name in names:
        if name not in groups:
            next_step = (
                Phrase("Use {known} or, by itself, everyone; or add it under people.groups in config.yaml.")
                if groups
                else Phrase("Add it under people.groups in config.yaml.")
            )
            known = ", ".join(sorted(groups))
            raise Problem("There is no group {name!r}.", next_step=next_step.filled(known=known), name=name)
    return groups_audience(names) or None
