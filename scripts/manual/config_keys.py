"""The reference of config keys, from the settings classes and their fields' docstrings."""

import ast
import inspect
import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel, RootModel
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from yizhan import plugins
from yizhan.channels.registry import BUILT_IN, channel_type
from yizhan.config.channels import ChannelSettings
from yizhan.config.settings import Settings
from yizhan.plugin_system.discovery import installed_plugins
from yizhan.plugins.sources import types as source_types
from yizhan.plugins.sources.config import SourceSettings, WrittenSource

TYPE_NAMES = {
    "str": "text",
    "SecretStr": "secret",
    "int": "integer",
    "float": "number",
    "bool": "boolean",
    "JsonValue": "anything",
    "Any": "anything",
}


@dataclass(frozen=True)
class Key:
    name: str
    type: str
    default: str
    meaning: str


@cache
def _docstrings(model: type) -> dict[str, str]:
    """Read here, since pydantic's `use_attribute_docstrings` would parse the source at every start."""
    (definition,) = ast.parse(inspect.getsource(model)).body
    found = {}
    for pair in pairwise(definition.body):
        match pair:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                found[name] = " ".join(text.split())
    return found


def _meaning(model: type, name: str) -> str:
    return next((_docstrings(base)[name] for base in model.__mro__[:-1] if name in _docstrings(base)), "")


def _is_section(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, BaseModel)


def _type_name(kind: Any) -> str:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return _type_name(arguments[0])
    if origin is Literal:
        return ", ".join(f"`{json.dumps(each).strip(chr(34))}`" for each in arguments)
    if origin in (Union, UnionType):
        return " or ".join(dict.fromkeys(_type_name(each) for each in arguments if each is not NoneType))
    if origin is dict:
        return f"map to {_type_name(arguments[1])}"
    if origin in (tuple, list, frozenset):
        return f"list of {_type_name(arguments[0])}"
    return "section" if _is_section(kind) else TYPE_NAMES.get(kind.__name__, kind.__name__.lower())


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    if field.default_factory or isinstance(field.default, BaseModel) or field.default in (None, "", (), {}):
        return ""
    value = to_jsonable_python(field.default, fallback=lambda secret: secret.get_secret_value())
    shown = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False).removesuffix(".0")
    return f"`{shown}`" if shown else ""


def _keys_inside(kind: Any, path: str) -> Iterator[Key]:
    origin, arguments = get_origin(kind), get_args(kind)
    if _is_section(kind) and issubclass(kind, RootModel):
        yield from _keys_inside(kind.model_fields["root"].annotation, path)
    elif _is_section(kind):
        yield from _keys_of(SourceSettings if kind is WrittenSource else kind, f"{path}.")
    else:
        step = {dict: ".NAME", tuple: "[]", list: "[]"}.get(origin, "")
        for argument in arguments:
            yield from _keys_inside(argument, path + step)


def _keys_of(model: type[BaseModel], prefix: str = "") -> Iterator[Key]:
    for name, field in model.model_fields.items():
        if not field.exclude:
            path = prefix + (field.alias or name)
            yield Key(path, _type_name(field.annotation), _default(field), _meaning(model, name))
            yield from _keys_inside(field.annotation, path)


def _own_keys(model: type[BaseModel], shared: type[BaseModel]) -> list[Key]:
    common = set(_keys_of(shared))
    return [key for key in _keys_of(model) if key not in common]


def tables() -> dict[str, list[Key]]:
    """By heading: each section, then each type of channel and of source."""
    found: dict[str, list[Key]] = {}
    keys = list(_keys_of(Settings))
    for plugin in installed_plugins().values():
        if plugin.built_in:
            keys += [key for name, section in plugin.sections.items() for key in _keys_inside(section, name)]
    for key in keys:
        section, dot, _ = key.name.partition(".")
        found.setdefault(section.removesuffix("[]") if dot else "Top level", []).append(key)
    found = dict(sorted(found.items()))
    of_plugins = sorted(file.parent.name for file in Path(plugins.__file__).parent.glob("*/channel.py"))
    for name in (*BUILT_IN, *of_plugins):
        found[f"Channel: {name}"] = _own_keys(channel_type(name).settings, ChannelSettings)
    for source in source_types.BUILT_IN:
        found[f"Source: {source.name}"] = _own_keys(source.settings, SourceSettings)
    return found
