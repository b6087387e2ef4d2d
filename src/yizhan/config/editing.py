"""Changes config.yaml for the console and for tools, keeping the operator's comments and `${VARIABLES}`."""

import io
import os
from collections.abc import Callable, Mapping
from typing import Any

from filelock import FileLock
from ruamel.yaml import YAML

from yizhan.config.comments import restore_comments, split_comments, without_comments
from yizhan.config.live import LiveConfig
from yizhan.config.loading import ConfigError, parse_yaml, plain_whitespace, read_text


def edit_config(config: LiveConfig, change: Callable[[Any], object]) -> None:
    """`change` alters the parsed document in place. Nothing is written unless the result is valid. Blocks.

    A running server takes the new file up by itself.
    """
    rewrite_config(config, lambda text: edited_text(text, config.path.name, change))


def edited_text(text: str, file_name: str, change: Callable[[Any], object]) -> str:
    parse_yaml(text, file_name)  # So that a mistake is reported with its real line.
    old = split_comments(plain_whitespace(text))
    document = parse_yaml(without_comments(old), file_name, keep_quotes=True)
    change(document)
    yaml, written = YAML(), io.StringIO()
    yaml.width = 4096
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.dump(document, written)
    return restore_comments(old, written.getvalue())


def rewrite_config(config: LiveConfig, rewrite: Callable[[str], str]) -> None:
    """As `edit_config`, given the file's text and giving the new text."""
    with FileLock(config.path.parent / "run" / "config.lock"):
        text = rewrite(read_text(config.path))
        config.parse(text)
        target = config.path.resolve()
        draft = target.with_suffix(".new")
        with open(draft, "w", encoding="utf-8", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)


def set_keys(document: Any, values: Mapping[str, object]) -> None:
    """Keys are dotted, as `chat.merge_window` or `models.0.model`. None removes a key."""
    for dotted, value in values.items():
        *path, last = dotted.split(".")
        try:
            node = document
            for step in path:
                if isinstance(node, dict) and node.get(step) is None:
                    node[step] = {}
                node = node[int(step) if isinstance(node, list) else step]
            place: Any = int(last) if isinstance(node, list) else last
            if value is not None:
                node[place] = value
            elif isinstance(node, list) or place in node:
                del node[place]
        except (ValueError, IndexError, TypeError):
            raise ConfigError(
                "The config has no place {dotted!r}.", next_step="Write it like chat.merge_window.", dotted=dotted
            ) from None
