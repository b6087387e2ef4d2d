"""Reads a graph's file, as JSON or YAML. What it says is checked in `validation`."""

import difflib
import json
import re
from collections.abc import Collection, Iterable, Iterator
from datetime import date
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from yizhan.config.bounded_yaml import DEEPEST
from yizhan.config.loading import parse_yaml, read_text
from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.core.language import verbatim
from yizhan.plugin import Phrase, Problem
from yizhan.plugins.workflows.mistakes import Mistake, field_of, plain_words
from yizhan.plugins.workflows.node import Names, Texts

DEFAULT_PORT = "default"
EDGE_KEYS = ("source", "sourceHandle", "target", "targetHandle")

_ARROW = re.compile(r"\s*([^.]+?)(?:\.(.+?))?\s*(?:->|→)\s*([^.]+?)(?:\.(.+?))?\s*")

Word = Annotated[str, BeforeValidator(lambda v: str(v).strip() if isinstance(v, str | int) else v), Field(min_length=1)]
Seconds = Annotated[float, Field(gt=0, le=3650 * 86400)]


def misspelt(keys: Iterable[str], known: Collection[str]) -> Iterator[Problem]:
    """Editors save fields of their own, so an unknown key is a mistake only if it is close to one of ours."""
    by_lower = {name.lower(): name for name in known}
    for key in keys:
        near = [] if key in known else difflib.get_close_matches(key.lower().strip(), by_lower, n=1, cutoff=0.76)
        # Such as `sourceX`, which is an editor's.
        if near and not re.fullmatch(f"{near[0]}[A-Z].*", key):
            yield Problem(
                "There is no key {key!r}.", next_step="The nearest is `{name}`.", key=key, name=by_lower[near[0]]
            )


class FileModel(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)


M = TypeVar("M", bound=FileModel)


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


def edge_keys(given: Any) -> Any:
    """An edge that is written with an arrow, as a mapping. Anything else is given back."""
    found = _ARROW.fullmatch(given) if isinstance(given, str) and len(given) <= 500 else None
    return dict(zip(EDGE_KEYS, found.groups(), strict=True)) if found else given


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
    nodes: list[Any] = []
    edges: list[Any] = []


@frozen
class Written:
    """The parts of a file that have the right form, and what is wrong with the others."""

    top: GraphModel
    nodes: list[NodeModel]
    edges: dict[int, EdgeModel]
    """By place in the file's list."""
    mistakes: list[Mistake]


def text_of(path: Path) -> str:
    if not path.is_file():
        raise Problem(
            "There is no file {path}.", next_step="Give the path of a workflow's JSON or YAML file.", path=path
        )
    if not (text := read_text(path)).strip():
        raise Problem("{file} is empty.", next_step="A workflow needs `nodes` and `edges`.", file=path.name)
    return text


def is_json(file: str) -> bool:
    return file.lower().endswith(".json")


@lru_cache(maxsize=32)
def document_of(text: str, file: str) -> Json:
    """As plain values, which are shared: copy them to change them. Raises Problem."""
    document = _plain(_from_json(text, file) if is_json(file) else parse_yaml(text, file), file, 0)
    if not isinstance(document, dict):
        raise Problem("{file} must hold one object.", next_step="A workflow needs `nodes` and `edges`.", file=file)
    return document


@lru_cache(maxsize=32)
def parse(text: str, file: str) -> Written:
    """Raises Problem only if it is not YAML or JSON at all."""
    top, problems = _read(GraphModel, document_of(text, file))
    mistakes = [Mistake(each.phrase, field=field_of(each), where=verbatim(field_of(each))) for each in problems]
    written = Written(top or GraphModel(), [], {}, mistakes)
    if not written.top.nodes:
        mistakes.append(Mistake(Phrase("It has no nodes. Add one.")))
    for place, given in enumerate(written.top.nodes):
        node, problems = _read(NodeModel, given)
        written.nodes.extend([node] if node else [])
        for each in problems:
            where = Phrase(
                "nodes, number {number}{key}", number=place + 1, key=field_of(each) and f", {field_of(each)}"
            )
            mistakes.append(Mistake(each.phrase, node.id if node else None, field=field_of(each), where=where))
    for place, given in enumerate(map(edge_keys, written.top.edges)):
        edge, problems = _read(EdgeModel, given)
        if edge is None:
            problems = [Problem("Write an edge as `node.port -> node.port`.")]
        else:
            written.edges[place] = edge
        where = Phrase("edges, number {number}", number=place + 1)
        mistakes.extend(Mistake(each.phrase, edge=place, where=where) for each in problems)
    return written


def _read(model: type[M], given: Any) -> tuple[M | None, list[Problem]]:
    """A key with a wrong value is left out, if the rest makes sense without it."""
    if not isinstance(given, dict):
        return None, [Problem("It must hold `key: value` pairs.")]
    problems = list(misspelt(given, [field.alias or name for name, field in model.model_fields.items()]))
    given = {key: value for key, value in given.items() if value not in (None, "")}
    try:
        return model.model_validate(given), problems
    except ValidationError as invalid:
        wrong = {str(error["loc"][0]): plain_words(error) for error in invalid.errors()}
    problems += [Problem(words, field=key) for key, words in wrong.items()]
    try:
        return model.model_validate({key: value for key, value in given.items() if key not in wrong}), problems
    except ValidationError:
        return None, problems


def _from_json(text: str, name: str) -> Any:
    def once_each(pairs: list[tuple[str, Any]]) -> Json:
        built: Json = {}
        for key, value in pairs:
            if key in built:
                raise Problem(
                    "{file}: the key {key!r} is given twice in one object.", next_step="Remove one.", file=name, key=key
                )
            built[key] = value
        return built

    try:
        return json.loads(text, object_pairs_hook=once_each)
    except json.JSONDecodeError as error:
        raise Problem(
            "{file}, line {line}, column {column}: this is not JSON.",
            next_step="JSON takes straight double quotes, no comments and no trailing commas.",
            file=name,
            line=error.lineno,
            column=error.colno,
        ) from None
    except (RecursionError, ValueError):
        raise Problem("{file} is nested too deeply, or holds too long a number.", file=name) from None


def _plain(value: Any, name: str, depth: int) -> Any:
    """Without YAML's own types."""
    if depth > DEEPEST:
        raise Problem("{file} is nested too deeply.", next_step="Keep to {most} levels.", file=name, most=DEEPEST)
    if isinstance(value, dict):
        return {str(key): _plain(inner, name, depth + 1) for key, inner in value.items()}
    if isinstance(value, list):
        return [_plain(inner, name, depth + 1) for inner in value]
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, int) and (width := getattr(value, "_width", None) or 0) > 1:
        return f"{int(value):0{width}}"  # An id such as 0123 keeps its zero.
    if value is None or isinstance(value, int | float):
        return next((kind(value) for kind in (bool, int, float) if isinstance(value, kind)), None)
    return str(value).encode(errors="replace").decode()  # An escape can spell half a character.
