"""The pages of the reference, as Markdown: config keys, commands and the HTTP API."""

import io
import re
from collections.abc import Iterable, Iterator
from contextlib import redirect_stderr
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from typer.main import get_command

from scripts.manual import config_keys
from yizhan.app.web import serve_web
from yizhan.cli.main import app as command_line
from yizhan.testing import start_world
from yizhan.web.application import build_app
from yizhan.web.reference import SCHEMAS, describe_api, type_of


def _text(words: str) -> str:
    """Keeps `<id>` from being taken for HTML, and a bar from ending its cell. Code spans need neither."""
    parts = re.split(r"(`[^`]*`)", " ".join(words.split()))
    parts[::2] = [part.replace("<", "&lt;").replace("|", "&#124;").replace("*", r"\*") for part in parts[::2]]
    return "".join(parts)


def _table(header: str, rows: Iterable[Iterable[str]]) -> str:
    lines = ["| " + " | ".join(map(_text, row)) + " |" for row in rows]
    return "\n".join([f"| {header} |", "|---" * (header.count("|") + 1) + "|", *lines]) if lines else ""


def _key(name: str) -> str:
    return f"`{name}`{{.key}}"


def config_page() -> Iterator[str]:
    yield "# Config keys"
    yield (
        "Every key of [`config.yaml`](../configuration.md). `[]` is an entry of a list, and `NAME` a name of your "
        "choice. A channel or a source has the keys under [channels](#channels) or [sources](#sources), and its type's."
    )
    for heading, keys in config_keys.tables().items():
        yield f"## {heading}"
        yield _table("Key | Type | Default | Meaning", ((_key(k.name), k.type, k.default, k.meaning) for k in keys))


def _argument(usage: str, meaning: str) -> tuple[str, str]:
    """Typer's help shows Python's types, and bounds that mostly keep a number within the database's range."""
    if typed := re.fullmatch(r"(.*) <(?:list\[)?(.*?)\]?>", usage):
        name, kind = typed.groups()
        value = kind if "|" in kind else "N" if "int" in kind else "PATH" if kind == "path" else "TEXT"
        usage = f"{name} {value}" if name.startswith("-") else name
    meaning = re.sub(r"(\d+<=)?x[<>]=\d+(; )?", "", meaning).replace("; ]", "]").replace("[]", "")
    return f"`{usage}`", re.sub(r"default: \((.*)\)", r"default: \1", meaning)


def _command(command: Any, name: str) -> Iterator[str]:
    context = command.context_class(command, info_name=name)
    yield f"{'##' if name.count(' ') < 2 else '###'} {name}"
    yield _text(command.help or "")
    yield f"```text\n{' '.join([name, *command.collect_usage_pieces(context)])}\n```"
    shared = ("home", "space") if " " in name else ()
    records = (each.get_help_record(context) for each in command.params if each.name not in shared)
    yield _table("Argument | Meaning", (_argument(*record) for record in filter(None, records)))
    for child in command.list_commands(context) if hasattr(command, "list_commands") else ():
        yield from _command(command.get_command(context, child), f"{name} {child}")


def commands_page(chat_commands: Iterable[Any]) -> Iterator[str]:
    yield "# Commands"
    yield "## In chat"
    yield "`/help` lists those that you may use. The [`yizhan` program's commands](#yizhan) follow them."
    rows = ((f"`/{each.name}`", each.help.en[0].lower() + each.help.en[1:]) for each in chat_commands)
    yield _table("Command | Does", sorted(rows))
    yield from _command(get_command(command_line), "yizhan")


def _type(schema: dict[str, Any]) -> str:
    return f"`{type_of(schema)}`"


def _body(part: dict[str, Any]) -> str:
    schemas = [each["schema"] for each in part.get("content", {}).values() if each.get("schema")]
    names = [each["$ref"].removeprefix(SCHEMAS) if "$ref" in each else None for each in schemas]
    return ", ".join(f"[{n}](#{n.lower()})" if n else _type(s) for n, s in zip(names, schemas, strict=True))


def api_page(api: dict[str, Any]) -> Iterator[str]:
    yield "# HTTP routes"
    yield "[The HTTP API](../api.md) explains tokens, paging and `?space=`. Errors are a [Refusal](#refusal)."
    by_tag: dict[str, list[tuple[str, dict[str, Any]]]] = {}
    for path, methods in api["paths"].items():
        for method, operation in methods.items():
            by_tag.setdefault(operation.get("tags", ["other"])[0], []).append((f"{method.upper()} {path}", operation))
    for tag, operations in sorted(by_tag.items()):
        yield f"## Routes: {tag}"
        for route, operation in operations:
            yield f"#### `{route}`"
            yield _text(f"{operation['summary'].capitalize()}. {operation.get('description', '')}")
            facts, responses = [("Role", operation["x-role"])], operation["responses"]
            for each in operation.get("parameters", ()):
                if each["name"] != "space":
                    facts.append((f"`{each['name']}`, in the {each['in']}", _type(each["schema"])))
            facts += [("Body", _body(operation["requestBody"]))] if "requestBody" in operation else []
            facts += [(f"Response {code}", _body(each)) for code, each in responses.items() if code != "4XX"]
            yield _table("Part | Type", facts)
    yield "## Schemas"
    for name, schema in sorted(api["components"]["schemas"].items()):
        yield f"#### {name} {{#{name.lower()}}}"
        yield _text(schema.get("description", ""))
        required, fields = schema.get("required", ()), schema.get("properties", {})
        rows = ((f"`{field}`", _type(each), "yes" if field in required else "") for field, each in fields.items())
        yield _table("Field | Type | Required", rows) or _type(schema)


async def pages() -> dict[str, str]:
    """Chat commands and routes are known only to a running Yizhan, so one is started in an empty home."""
    with TemporaryDirectory() as home, redirect_stderr(io.StringIO()):  # It would print a sign-in link.
        async with start_world(Path(home), config={"web": {"port": 0}}) as world, serve_web(world.runtime) as host:
            parts = {
                "reference/config.md": config_page(),
                "reference/commands.md": commands_page(world.space.hooks.commands),
                "reference/api.md": api_page(describe_api(build_app(host))),
            }
            return {path: "\n\n".join(filter(None, blocks)) + "\n" for path, blocks in parts.items()}
