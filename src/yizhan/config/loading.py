"""Reads config.yaml. Every mistake is reported with its line."""

import difflib
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, RootModel, SecretStr, ValidationError
from ruamel.yaml.constructor import DuplicateKeyError
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.scalarint import ScalarInt

from yizhan.config.bounded_yaml import NOT_YAML, TooLarge, bounded_yaml
from yizhan.config.channels import ChannelSettings
from yizhan.config.section import Written
from yizhan.config.settings import Settings
from yizhan.core.errors import Problem
from yizhan.core.language import Phrase, lines
from yizhan.core.validation import Mistake, as_sentence, in_plain_words

M = TypeVar("M", bound=BaseModel)
KeyPath = tuple[str | int, ...]
ChannelSchema = Callable[[str], type[ChannelSettings]]
"""Gives the settings class for a type of channel, or raises Problem."""
PluginSections = Mapping[str, type[BaseModel] | None]
"""The class that reads each top-level key that a plugin owns. None leaves the key unread."""

LARGEST_FILE = 1 << 20

_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")
_ODD_INDENT = re.compile("^[ \t\u00a0\u3000]+", re.MULTILINE)


class ConfigError(Problem):
    mistakes: Sequence[Mistake] = ()
    """Those in its keys, if it is YAML."""


def read_text(path: Path) -> str:
    """Empty if there is no file. Accepts the encodings that Windows editors save."""
    try:
        with path.open("rb") as file:
            data = file.read(LARGEST_FILE + 1)
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise ConfigError(
            "{path} cannot be read: {strerror}.", next_step="Check its permissions.", path=path, strerror=error.strerror
        ) from None
    if len(data) > LARGEST_FILE:
        raise ConfigError("{path} is over 1 MiB.", next_step="Check that it is the right file.", path=path)
    for encoding in ("utf-16",) if data[:2] in (b"\xff\xfe", b"\xfe\xff") else ("utf-8-sig", "gb18030"):
        try:
            return data.decode(encoding)
        except UnicodeDecodeError:
            continue
    raise ConfigError("{path} is not readable text.", next_step="Save it as UTF-8.", path=path)


def parse_settings(
    text: str,
    channel_schema: ChannelSchema,
    sections: PluginSections,
    *,
    name: str = "config.yaml",
    environ: Mapping[str, str] = os.environ,
) -> Settings:
    document = parse_yaml(text, name)
    plain = _Plain(environ)
    values = plain.of(document, ())
    mistakes = plain.mistakes
    if isinstance(channels := values.get("channels"), list):
        checked = [_channel(raw, ("channels", n), channel_schema, mistakes) for n, raw in enumerate(channels)]
        values["channels"] = [channel for channel in checked if channel]
    written = {key: values.pop(key) for key in sections if key in values}
    values = _known_keys(values, sections, mistakes)
    settings = _validate(Settings, values, (), mistakes)
    read = {
        key: _validate(section, written[key], (key,), mistakes, settings) if key in written else _unwritten(section)
        for key, section in sections.items()
        if section
    }
    if settings is None or mistakes:
        error = ConfigError(lines(*(_locate(document, name, *mistake) for mistake in mistakes)))
        error.mistakes = mistakes
        raise error
    return settings.model_copy(update={"plugin_sections": {key: each for key, each in read.items() if each}})


def _known_keys(values: dict[str, Any], sections: PluginSections, mistakes: list[Mistake]) -> dict[str, Any]:
    """The section of an uninstalled plugin may stay in the file while its name is in `plugins.disabled`."""
    known = [key for key, field in Settings.model_fields.items() if not field.exclude]
    disabled = plugins.get("disabled") if isinstance(plugins := values.get("plugins"), dict) else None
    for key in values:
        if key not in known and not (isinstance(disabled, list) and key in disabled):
            mistakes.append(((key,), _unknown_key(key, [*known, *sections])))
    return {key: value for key, value in values.items() if key in known}


def _unwritten(section: type[BaseModel]) -> BaseModel | None:
    """None for one with a required key. The defaults are not validated, since building a validator is slow."""
    if any(field.is_required() for field in section.model_fields.values()):
        return None
    defaults = {name: field.get_default(call_default_factory=True) for name, field in section.model_fields.items()}
    return section.model_construct(**defaults)


def plain_whitespace(text: str) -> str:
    """Editors and input methods leave other line ends, and other spaces in an indent."""
    text = re.sub(r"\r\n?", "\n", text)
    return _ODD_INDENT.sub(lambda found: found[0].replace("\u00a0", " ").replace("\u3000", "  "), text)


def parse_yaml(text: str, name: str, *, keep_quotes: bool = False) -> Any:
    """Keeps comments and line numbers."""
    yaml = bounded_yaml()
    yaml.preserve_quotes = keep_quotes
    try:
        document = yaml.load(plain_whitespace(text))
    except TooLarge:
        raise ConfigError(
            "{name} is too large or too deep.", next_step="Nest less, or use fewer aliases.", name=name
        ) from None
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        # The library's own message may quote values, which could be secrets.
        what = str(error.problem or error.context).partition(" with value")[0]
        if isinstance(error, DuplicateKeyError):
            advice = Phrase("A key may appear only once: merge this one into the earlier one.")
        else:
            advice = Phrase(
                "Indent with spaces, write a half-width colon and a space after each key, and quote odd values."
            )
        raise ConfigError(
            Phrase("{name}, line {line}: {what}.", name=name, line=mark.line + 1, what=what), next_step=advice
        ) from None
    except NOT_YAML:
        raise ConfigError(
            "{name} is not YAML.",
            next_step="Quote odd values, and remove any tags (`!!`) and directives (`%`).",
            name=name,
        ) from None
    if document is not None and not isinstance(document, dict):
        raise ConfigError(
            "{name} must hold `key: value` lines.", next_step="Use a half-width colon, then a space.", name=name
        )
    return {} if document is None else document


def secrets_in(value: object) -> Iterator[str]:
    if isinstance(value, SecretStr):
        yield (secret := value.get_secret_value())
        yield from re.findall(r"://[^/:]*:(.+)@", secret)
    elif isinstance(value, BaseModel | dict | tuple | list):
        inside = vars(value) if isinstance(value, BaseModel) else value
        for part in inside.values() if isinstance(inside, dict) else inside:
            yield from secrets_in(part)


class _Plain:
    """Turns the parsed document into plain values, with variables filled in and keys that have no value left out."""

    def __init__(self, environ: Mapping[str, str]) -> None:
        self.mistakes: list[Mistake] = []
        self._environ = environ

    def of(self, node: Any, place: KeyPath) -> Any:
        if isinstance(node, dict):
            if any(value is None and ":" in str(key) for key, value in node.items()):
                # `{token:abc}` is one key with no value. It is not quoted, as half of it may be a secret.
                self.mistakes.append((place, Phrase("a key has run into its value. Write a space after the colon")))
            written = Written(
                (str(key), self.of(value, (*place, key))) for key, value in node.items() if value is not None
            )
            written.nulls = [str(key) for key, value in node.items() if value is None]
            return written
        if isinstance(node, list):
            return [self.of(value, (*place, n)) for n, value in enumerate(node)]
        if isinstance(node, ScalarInt) and (width := getattr(node, "_width", None) or 0) > 1:
            return f"{int(node):0{width}}"  # An id such as 0123 keeps its zero.
        if isinstance(node, str):
            return _VARIABLE.sub(lambda found: self._variable(found[1], found[2], place), str(node))
        return node

    def _variable(self, name: str, default: str | None, place: KeyPath) -> str:
        value = self._environ.get(name) or default
        if value is None:
            self.mistakes.append(
                (place, Phrase("the environment variable {name} is not set. Set it, or write the value", name=name))
            )
        return "unset" if value is None else value


def _channel(raw: Any, place: KeyPath, schema: ChannelSchema, mistakes: list[Mistake]) -> BaseModel | None:
    if not isinstance(raw, dict) or "type" not in raw:
        mistakes.append((place, Phrase("a channel needs an `id` and a `type`")))
        return None
    try:
        return _validate(schema(str(raw["type"])), raw, place, mistakes)
    except Problem as problem:
        mistakes.append(((*place, "type"), Phrase(str(problem).rstrip("."))))
        return None


def _validate(
    model: type[M], values: Any, place: KeyPath, mistakes: list[Mistake], kernel: Settings | None = None
) -> M | None:
    """A plugin's validators are given the kernel's settings as their context."""
    try:
        return model.model_validate(values, context=kernel)
    except ValidationError as invalid:
        for error in invalid.errors():
            if error["type"] == "extra_forbidden":
                what = _unknown_key(str(error["loc"][-1]), _keys_at(model, error["loc"][:-1]))
            else:
                what = _PLAIN_WORDS.get(error["type"]) or in_plain_words(error)
            mistakes.append(((*place, *error["loc"]), what))
        return None


_PLAIN_WORDS = {
    "missing": Phrase("this key is required. Add it"),
    "tuple_type": Phrase("this must be a list. Write it in brackets, as [a, b]"),
    "model_type": Phrase("this must hold `key: value` lines"),
}


def _unknown_key(key: str, known: list[str]) -> Phrase:
    nearest = difflib.get_close_matches(key.lower(), known, n=1, cutoff=0.5)
    advice = (
        Phrase("The nearest is `{nearest}`", nearest=nearest[0])
        if nearest
        else Phrase("Use one of: {known}", known=", ".join(known))
    )
    return Phrase("there is no such key. {advice:phrase}", advice=advice)


def _keys_at(model: type[BaseModel], place: KeyPath) -> list[str]:
    for step in ("root", *place) if issubclass(model, RootModel) else place:
        if step in model.model_fields:
            model = next(_models_in(model.model_fields[str(step)].annotation), model)
    return [field.alias or name for name, field in model.model_fields.items()]


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    for argument in get_args(annotation):
        yield from _models_in(argument)
    if not get_args(annotation) and isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation


def _locate(node: Any, name: str, place: Sequence[str | int], what: Phrase) -> Phrase:
    line = None
    for step in place:
        try:
            line = node.lc.data[step][0] + 1
            node = node[step]
        except (KeyError, IndexError, TypeError, AttributeError):
            break
    if line:
        return Phrase("{name}, line {line}: {reason:phrase}", name=name, line=line, reason=as_sentence(place, what))
    return Phrase("{name}: {reason:phrase}", name=name, reason=as_sentence(place, what))
