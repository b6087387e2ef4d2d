"""Reads a graph's file, as JSON or YAML. What it says is checked in `checking`."""

import difflib
import json
import re
from collections.abc import Collection, Iterable
from datetime import date
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from yizhan.config.bounded_yaml import DEEPEST
from yizhan.config.loading import parse_yaml, read_text
from yizhan.core.json import Json
from yizhan.plugin import Problem
from yizhan.plugins.workflows.node import Names, Texts

DEFAULT_PORT = "default"

_ARROW = re.compile(r"\s*([^.]+?)(?:\.(.+?))?\s*(?:->|→)\s*([^.]+?)(?:\.(.+?))?\s*")

Word = Annotated[str, BeforeValidator(lambda v: str(v).strip() if isinstance(v, str | int) else v), Field(min_length=1)]
Seconds = Annotated[float, Field(gt=0, le=3650 * 86400)]


def misspelt(keys: Iterable[str], known: Collection[str]) -> str | None:
    """Editors save fields of their own, so an unknown key is a mistake only if it is close to one of ours."""
    by_lower = {name.lower(): name for name in known}
    for key in keys:
        near = [] if key in known else difflib.get_close_matches(key.lower().strip(), by_lower, n=1, cutoff=0.76)
        # Such as `sourceX`, which is an editor's.
        if near and not re.fullmatch(f"{near[0]}[A-Z].*", key):
            return f"there is no key {key!r}. The nearest is `{by_lower[near[0]]}`"
    return None


class FileModel(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        if mistake := misspelt(given, [field.alias or name for name, field in cls.model_fields.items()]):
            raise ValueError(mistake)
        return {key: value for key, value in given.items() if value not in (None, "")}


class NodeModel(FileModel):
    id: Word
    type: Word
    name: str = ""
    config: Json = {}
    retries: int = Field(default=0, ge=0, le=20)
    timeout: Seconds | None = None


class EdgeModel(FileModel):
    source: Word
    source_port: Word = Field(default=DEFAULT_PORT, alias="sourceHandle")
    target: Word
    target_port: Word = Field(default=DEFAULT_PORT, alias="targetHandle")

    def __str__(self) -> str:
        return f"{self.source}.{self.source_port} -> {self.target}.{self.target_port}"


def _edge(given: Any) -> Any:
    if not isinstance(given, str):
        return given
    if len(given) > 500 or not (found := _ARROW.fullmatch(given)):
        raise ValueError("write an edge as `node.port -> node.port`")
    return dict(zip(("source", "sourceHandle", "target", "targetHandle"), found.groups(), strict=True))


def _declared(given: Any, *, required: bool) -> Any:
    """From a list of names, or a mapping from each name to its facts or its description."""
    if isinstance(given, dict):
        given = [(f if isinstance(f, dict) else {"description": f}) | {"name": name} for name, f in given.items()]
    if not isinstance(given, list):
        return given
    return [{"required": required} | (each if isinstance(each, dict) else {"name": each}) for each in given]


class GraphModel(FileModel):
    description: str = ""
    allow: Texts = ()
    timeout: Seconds | None = None
    global_schema: Annotated[Names, BeforeValidator(lambda given: _declared(given, required=False))] = ()
    required_inputs: Annotated[Names, BeforeValidator(lambda given: _declared(given, required=True))] = ()
    nodes: list[NodeModel] = Field(min_length=1)
    edges: list[Annotated[EdgeModel, BeforeValidator(_edge)]] = []


def text_of(path: Path) -> str:
    if not path.is_file():
        raise Problem(f"There is no file {path}.", next_step="Give the path of a workflow's JSON or YAML file.")
    if not (text := read_text(path)).strip():
        raise Problem(f"{path.name} is empty.", next_step="A workflow needs `nodes` and `edges`.")
    return text


def parse(text: str, name: str) -> GraphModel:
    document = _from_json(text, name) if name.lower().endswith(".json") else parse_yaml(text, name)
    try:
        return GraphModel.model_validate(_plain(document, name, 0))
    except ValidationError as invalid:
        lines = [
            ": ".join(filter(None, [name, _place(error["loc"]), error["msg"].removeprefix("Value error, ") + "."]))
            for error in invalid.errors()[:20]
        ]
        raise Problem("\n".join(re.sub(r" or instance of \w+", "", line) for line in lines)) from None


def _from_json(text: str, name: str) -> Any:
    def once_each(pairs: list[tuple[str, Any]]) -> Json:
        built: Json = {}
        for key, value in pairs:
            if key in built:
                raise Problem(f"{name}: the key {key!r} is given twice in one object.", next_step="Remove one.")
            built[key] = value
        return built

    try:
        return json.loads(text, object_pairs_hook=once_each)
    except json.JSONDecodeError as error:
        raise Problem(
            f"{name}, line {error.lineno}, column {error.colno}: {error.msg}.",
            next_step="JSON takes straight double quotes, no comments and no trailing commas.",
        ) from None
    except (RecursionError, ValueError):
        raise Problem(f"{name} is nested too deeply, or holds too long a number.") from None


def _plain(value: Any, name: str, depth: int) -> Any:
    """Without YAML's own types."""
    if depth > DEEPEST:
        raise Problem(f"{name} is nested too deeply.", next_step=f"Keep to {DEEPEST} levels.")
    if isinstance(value, dict):
        return {str(key): _plain(inner, name, depth + 1) for key, inner in value.items()}
    if isinstance(value, list):
        return [_plain(inner, name, depth + 1) for inner in value]
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, int) and (width := getattr(value, "_width", None)):
        return f"{int(value):0{width}}"  # An id such as 0123 keeps its zero.
    return next((kind(value) for kind in (bool, int, float) if isinstance(value, kind)), value and str(value))


def _place(steps: tuple[int | str, ...]) -> str:
    return ", ".join(f"number {step + 1}" if isinstance(step, int) else step for step in steps)
