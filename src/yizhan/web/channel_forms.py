"""The fields of a form for a type of channel, read from its settings class."""

from typing import Literal

from yizhan.channels.registry import channel_type
from yizhan.config.channels import ChannelSettings
from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.core.language import Phrase
from yizhan.web.labels import label_of

Kind = Literal["text", "secret", "number", "switch", "choice"]
KINDS: dict[str, Kind] = {"string": "text", "integer": "number", "number": "number", "boolean": "switch"}


@frozen
class ChannelField:
    name: str
    label: Phrase
    kind: Kind
    required: bool
    default: str | bool | int | float | None
    choices: list[str]
    link: str = ""
    """The platform's page where its value is made."""


def fields_of(type_name: str) -> list[ChannelField]:
    """Its own keys, the required ones first, less lists and maps. Imports the channel, so it is for a thread."""
    schema = channel_type(type_name).settings.model_json_schema()
    own = {name: spec for name, spec in schema["properties"].items() if name not in ChannelSettings.model_fields}
    found = (_field(name, spec, required=name in schema["required"]) for name, spec in own.items())
    return sorted(filter(None, found), key=lambda field: not field.required)


def _field(name: str, spec: Json, *, required: bool) -> ChannelField | None:
    shape = spec.get("anyOf", [spec])[0]
    if shape.get("type") not in KINDS:
        return None
    if shape.get("format") == "password":
        return ChannelField(name, label_of(name), "secret", required, None, [], spec.get("link", ""))
    kind = "choice" if "enum" in shape else KINDS[shape["type"]]
    return ChannelField(name, label_of(name), kind, required, spec.get("default"), shape.get("enum", []))
