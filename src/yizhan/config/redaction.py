"""config.yaml as it may be shown: each secret gives way to a marker, and comes back when the edited text is saved.

Only the secrets' own characters are replaced, so comments, layout and line numbers stay as they are.
"""

import re
from collections.abc import Iterator

from ruamel.yaml import YAML
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from yizhan.config.loading import ConfigError, parse_yaml
from yizhan.core.frozen import frozen
from yizhan.core.secrets import Secrets

Span = tuple[int, int]

_NAME = r"(?:keys?|token|secret|pass(?:word|wd)?|authorization|credentials?|cookie|dsn|database)"
_SECRET_KEY = re.compile(rf"{_NAME}$|^(?:env|headers)$", re.IGNORECASE)
_ASSIGNMENT = re.compile(
    rf"(?:{_NAME}|密码|密钥|令牌)[\"']?\s*[:=：][\s\"'\[]*[^\s\"'\[\],]|\bbearer\s+\S", re.IGNORECASE
)
_LOADED_URL = re.compile(r"://[^\s/]*@|://\S*\?\S*=")
_LONG_WORD = re.compile(r"[A-Za-z0-9_-]{20,}")
_VARIABLE = re.compile(r"\$\{(?:env:)?\w+\}")
_ANCHOR_OR_TAG = re.compile(r"(?:[&!]\S*\s+)*")
_COMMENT = re.compile(r"#[ \t]*(.*)")
_MARKER = re.compile(r"<secret-(\d{1,9})>(\n*)")


@frozen
class Masked:
    text: str
    hidden: tuple[str, ...]
    """As they were written, quotes included."""

    def scrub(self, message: str) -> str:
        """For a message about this text, which names its keys."""
        for secret in sorted(filter(_ASSIGNMENT.search, self.hidden), key=len, reverse=True):
            message = message.replace(secret, "[secret]")
        return message


def mask(text: str, secrets: Secrets) -> Masked:
    """Raises ConfigError if it is not YAML, as there is then no telling what is secret."""
    text = _tidy(text)
    shown, hidden, reached = [], [], 0
    for start, end in _secret_spans(text, secrets):
        hidden.append(text[start:end])
        shown += [text[reached:start], f"<secret-{len(hidden)}>", "\n" * hidden[-1].count("\n")]
        reached = end
    return Masked("".join(shown) + text[reached:], tuple(hidden))


def unmask(edited: str, masked: Masked, secrets: Secrets) -> str:
    """Refuses a marker that has been moved to where its secret would be shown, or quoted in an error."""
    edited = _tidy(edited)
    parse_yaml(edited, "config.yaml")
    text, reached, placed = "", 0, []
    for marker in _MARKER.finditer(edited):
        line = edited.count("\n", 0, marker.start()) + 1
        if not 1 <= int(marker[1]) <= len(masked.hidden):
            raise ConfigError(
                "config.yaml, line {line}: that marker stands for nothing.", next_step="Write the value.", line=line
            )
        secret = masked.hidden[int(marker[1]) - 1]
        text += edited[reached : marker.start()]
        placed.append((line, (len(text), len(text) + len(secret.rstrip()))))
        text += secret + marker[2][secret.count("\n") :]
        reached = marker.end()
    text += edited[reached:]
    still_hidden = {(start, start + len(text[start:end].rstrip())) for start, end in _secret_spans(text, secrets)}
    for line, span in placed:
        if span not in still_hidden:
            raise ConfigError(
                "config.yaml, line {line}: a secret cannot be moved here.",
                next_step="Leave its marker as it was, or replace the whole marker with a new value.",
                line=line,
            )
    return text


def _tidy(text: str) -> str:
    """As the parser will see it, so that its positions are positions in this text."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").removeprefix("\ufeff")
    return re.sub(r"(?m)^[^\S\n]+", lambda indent: indent[0].translate({0xA0: " ", 0x3000: "  "}), text)


def _secret_spans(text: str, secrets: Secrets) -> list[Span]:
    parse_yaml(text, "config.yaml")
    root = YAML(typ="safe", pure=True).compose(text)
    scalars: dict[Span, bool] = {}
    for node, place in _scalars(root, "", set()):
        lead = _ANCHOR_OR_TAG.match(text, node.start_mark.index, node.end_mark.index)
        span = (lead.end() if lead else node.start_mark.index, node.end_mark.index)
        scalars[span] = scalars.get(span, False) or _is_secret(node.value, place, secrets)
    ends = [0, *(end for span in sorted(scalars) for end in span), len(text)]
    comments = (found for at in range(0, len(ends), 2) for found in _COMMENT.finditer(text, ends[at], ends[at + 1]))
    in_comments = [found.span(1) for found in comments if _is_secret(found[1], "free", secrets)]
    return sorted([*in_comments, *(span for span, secret in scalars.items() if secret)])


def _scalars(node: Node | None, place: str, seen: set[tuple[int, str]]) -> Iterator[tuple[ScalarNode, str]]:
    """With each comes its kind of place: `secret`, `server`, `key`, `free` for text of any sort, or none."""
    if (id(node), place) in seen:  # An alias is the same node again.
        return
    seen.add((id(node), place))
    if isinstance(node, ScalarNode):
        yield node, place
    elif isinstance(node, SequenceNode):
        flag = ""
        for item in node.value:
            yield from _scalars(item, "secret" if flag.startswith("-") and _SECRET_KEY.search(flag) else place, seen)
            flag = item.value if isinstance(item, ScalarNode) else ""
    elif isinstance(node, MappingNode):
        for key, value in node.value:
            yield from _scalars(key, "key", seen)
            yield from _scalars(value, _place_under(key.value if isinstance(key, ScalarNode) else "", place), seen)


def _place_under(key: str, place: str) -> str:
    if place == "secret" or _SECRET_KEY.search(key) or (place, key) == ("server", "url"):
        return "secret"
    if key == "mcpServers":
        return "server"
    return "free" if key in ("args", "command") or key.endswith("url") else place


def _is_secret(value: str, place: str, secrets: Secrets) -> bool:
    written = _VARIABLE.sub("", value)
    if place == "secret":
        return bool(written.strip())
    if secrets.scrub(value) != value or _LOADED_URL.search(written):
        return True
    if place == "key":  # With no space after its colon, a key swallows its value.
        return bool(_ASSIGNMENT.search(written))
    random_looking = any(re.search(r"\d", word) for word in _LONG_WORD.findall(written))
    return place == "free" and (random_looking or bool(_ASSIGNMENT.search(written)))
