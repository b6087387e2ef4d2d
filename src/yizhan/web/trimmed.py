"""Names, ids, addresses and keys are often pasted with a space at one end. Passwords and free text keep theirs."""

from typing import Annotated

from pydantic import AfterValidator, StringConstraints

from yizhan.core.json import Json

Trimmed = Annotated[str, StringConstraints(strip_whitespace=True)]


def _trimmed(value: object) -> object:
    if isinstance(value, dict):
        return trimmed_keys(value)
    if isinstance(value, list):
        return [_trimmed(each) for each in value]
    return value.strip() if isinstance(value, str) else value


def trimmed_keys(keys: Json) -> Json:
    return {name.strip(): value if "password" in name else _trimmed(value) for name, value in keys.items()}


ConfigKeys = Annotated[Json, AfterValidator(trimmed_keys)]
"""A part of config.yaml, as a form sends it."""
