"""What travels along edges is plain JSON. These read it as the kind that a node or an input wants."""

import json
import math
import re
import unicodedata
from collections.abc import Callable, Mapping
from typing import Any

from yizhan.config.bounded_yaml import DEEPEST
from yizhan.core.json import Json
from yizhan.core.secrets import Secrets
from yizhan.plugin import Phrase, Problem
from yizhan.plugins.workflows.graph import Graph, Input

LARGEST = 2_000_000
"""Characters of JSON, for a run's inputs and for each node's outputs."""

_NUMBER = re.compile(r"[+-]?(\d{1,30}\.?\d*|\.\d+)([eE][+-]?\d{1,3})?")
_TRUTHS = {"true": True, "yes": True, "1": True, "是": True, "false": False, "no": False, "0": False, "否": False}


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)


def as_number(value: Any) -> int | float | None:
    """None for 1,5 and 1,500 too: which is meant cannot be told."""
    text = unicodedata.normalize("NFKC", as_text(value)).strip()
    if not _NUMBER.fullmatch(text) or not math.isfinite(float(text)):
        return None
    return int(text) if text.lstrip("+-").isdigit() else float(text)


def as_data(value: Any) -> Any:
    """Text as the JSON that it holds, even in a model's code fence. Other text stays as it is."""
    if not isinstance(value, str):
        return value
    try:
        return json.loads(value.strip().removeprefix("```json").strip("`"))
    except (ValueError, RecursionError):
        return value


def check_size(values: Json) -> None:
    try:
        size = len(json.dumps(values, ensure_ascii=False, allow_nan=False))
    except (ValueError, TypeError, RecursionError):
        raise Problem("The values are not plain JSON.", next_step="Write dates and odd numbers as text.") from None
    if size > LARGEST:
        raise Problem(
            "The values are over {most:,} characters.", next_step="Pass large things on as files.", most=LARGEST
        )
    level: list[Any] = [values]
    for _ in range(DEEPEST):
        inside = (inner for each in level for inner in (each.values() if isinstance(each, dict) else each))
        level = [inner for inner in inside if isinstance(inner, dict | list)]
        if not level:
            return
    raise Problem(
        "The values are nested too deeply.", next_step="Keep to {most} levels, or pass them as text.", most=DEEPEST
    )


def scrubbed(value: Any, secrets: Secrets) -> Any:
    if isinstance(value, dict):
        return {secrets.scrub(key): scrubbed(inner, secrets) for key, inner in value.items()}
    if isinstance(value, list):
        return [scrubbed(inner, secrets) for inner in value]
    return secrets.scrub(value) if isinstance(value, str) else value


def checked_inputs(graph: Graph, given: Mapping[str, Any]) -> Json:
    """Every declared input, as its declared type. Raises Problem."""
    check_size(dict(given))
    names = [each.name for each in graph.inputs]
    if unknown := [name for name in given if name not in names]:
        takes = Phrase("It takes: {names}.", names=", ".join(names)) if names else Phrase("It takes none.")
        raise Problem(
            "The workflow {flow} has no input {name!r}.", next_step=takes, flow=graph.name, name=unknown[0][:80]
        )
    inputs = {each.name: _checked(graph, each, given.get(each.name)) for each in graph.inputs}
    check_size(inputs)  # Again, as text may have been read as JSON.
    return inputs


def _checked(graph: Graph, wanted: Input, value: Any) -> Any:
    value = wanted.default if value in (None, "") else value
    if value is None and wanted.required:
        about = f" ({wanted.description})" if wanted.description else ""
        raise Problem(
            "The workflow {flow} needs the input {name}{about}.",
            next_step="Give {name}=VALUE.",
            field=f"inputs.{wanted.name}",
            flow=graph.name,
            name=wanted.name,
            about=about,
        )
    if value is None or wanted.type not in _KINDS:
        return value
    advice, read = _KINDS[wanted.type]
    if (typed := read(value)) is None:
        raise Problem(
            "The input {name} cannot be {value!r}.",
            next_step=advice,
            field=f"inputs.{wanted.name}",
            name=wanted.name,
            value=as_text(value)[:80],
        )
    return typed


def _only(kind: type, read: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda value: found if isinstance(found := read(value), kind) else None


_KINDS: dict[str, tuple[Phrase, Callable[[Any], Any]]] = {
    name: kind
    for names, kind in {
        "string str text": (Phrase("Give text."), as_text),
        "number float": (Phrase("Give a number with no separators, such as 1200.5."), as_number),
        "integer int": (Phrase("Give a whole number."), _only(int, as_number)),
        "boolean bool": (Phrase("Give true or false."), lambda value: _TRUTHS.get(as_text(value).strip().lower())),
        "array list": (Phrase('Give a JSON list, such as ["a", "b"].'), _only(list, as_data)),
        "object dict": (Phrase("Give a JSON object, such as {example}.", example='{"a": 1}'), _only(dict, as_data)),
    }.items()
    for name in names.split()
}
