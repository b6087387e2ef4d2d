"""The node types as the editor offers them, each with a form that is made from its function's signature."""

import inspect
from collections.abc import Mapping
from typing import Any, Literal, get_type_hints

from pydantic import PydanticUserError, TypeAdapter
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.core.language import verbatim
from yizhan.plugin import Phrase
from yizhan.plugins.workflows import labels
from yizhan.plugins.workflows.node import NodeType

Kind = Literal["text", "number", "switch", "choice", "lines", "names", "json", "any"]

_KINDS: Mapping[str, Kind] = {"string": "text", "integer": "number", "number": "number", "boolean": "switch"}


@frozen
class FormField:
    name: str
    """A config key."""
    label: Phrase
    hint: Phrase
    kind: Kind
    required: bool
    default: Any
    choices: list[Any]


@frozen
class OfferedType:
    type: str
    title: Phrase
    about: Phrase
    group: Phrase
    fields: list[FormField]


def offered_types(types: Mapping[str, NodeType]) -> list[OfferedType]:
    """The built-in ones in their groups, and then those of plugins, which their docstrings describe."""
    offered = []
    for group, described in labels.TYPES.items():
        offered += [OfferedType(name, *words, group, _fields(types[name], name)) for name, words in described.items()]
    for name in sorted(types.keys() - {each.type for each in offered}):
        about = Phrase((inspect.getdoc(types[name].function) or "").partition("\n\n")[0])
        offered.append(OfferedType(name, _title(name), about, labels.FROM_PLUGINS, _fields(types[name], name)))
    return offered


def tool_fields(parameters: Json) -> list[FormField]:
    """From a tool's JSON schema."""
    fields = []
    for name, schema in (parameters.get("properties") or {}).items():
        plain = _plain(schema if isinstance(schema, dict) else {}, parameters)
        hint, required = verbatim(str(plain.get("description", ""))), name in (parameters.get("required") or ())
        fields.append(
            FormField(name, verbatim(name), hint, _kind(plain), required, plain.get("default"), _choices(plain))
        )
    return fields


def _fields(kind: NodeType, type_name: str) -> list[FormField]:
    hints, signature = get_type_hints(kind.function, include_extras=True), inspect.signature(kind.function)
    fields = []
    for name, adapter in kind.parameters.items():
        schema, told = _schema(adapter), FieldInfo.from_annotation(hints[name])
        own = Phrase(told.title) if told.title else _title(name), Phrase(told.description or "")
        label, hint = labels.FIELDS.get(f"{type_name}.{name}", own)
        required = name in kind.required
        default = None if required else to_jsonable_python(signature.parameters[name].default, serialize_unknown=True)
        fields.append(FormField(name, label, hint, _kind(schema), required, default, _choices(schema)))
    return fields


def _title(name: str) -> Phrase:
    return Phrase(name.replace("_", " ").capitalize())


def _schema(adapter: TypeAdapter[Any]) -> Json:
    try:
        whole = adapter.json_schema()
    except PydanticUserError:
        return {}
    return _plain(whole, whole)


def _plain(schema: Json, whole: Json) -> Json:
    """Without its choice of null, and with a reference followed."""
    options = [each for each in schema.get("anyOf", ()) if isinstance(each, dict) and each.get("type") != "null"]
    schema = options[0] | schema if len(options) == 1 else schema
    referred: Json = whole.get("$defs", {}).get(str(schema.get("$ref")).rpartition("/")[2], {})
    return referred | schema


def _choices(schema: Json) -> list[Any]:
    return list(schema.get("enum") or ())


def _kind(schema: Json) -> Kind:
    match schema:
        case {"enum": [_, *_]}:
            return "choice"
        case {"type": "array", "items": {"type": "string"}}:
            return "lines"
        case {"type": "array", "items": {"$ref": "#/$defs/Named"}}:
            return "names"
        case {"type": "object"} | {"type": "array", "items": {"type": _} | {"$ref": _}}:
            return "json"
    return _KINDS.get(str(schema.get("type")), "any")
