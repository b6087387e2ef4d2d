"""The entry point. A command's module is imported only when that command is used."""

import io
import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup
from typer.main import get_command

from yizhan.core.errors import Problem

COMMANDS = (
    "init",
    "run",
    "doctor",
    "chat",
    "tui",
    "simulate",
    "rehearse",
    "why",
    "dead",
    "login",
    "account",
    "person",
    "backup",
    "restore",
    "db",
)


def _plugin_commands() -> dict[str, Callable[[], typer.Typer]]:
    from yizhan.plugin_system.discovery import installed_plugins

    plugins = reversed(list(installed_plugins().values()))  # So that the first to claim a name keeps it.
    return {name: partial(each.load, target) for each in plugins for name, target in each.manifest.cli.items()}


class LazyCommands(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return list(dict.fromkeys([*COMMANDS, *sorted(_plugin_commands())]))

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name in COMMANDS:
            command = get_command(import_module(f"yizhan.cli.{cmd_name}").app)
        elif load := _plugin_commands().get(cmd_name):
            command = get_command(load())
        else:
            return None
        command.name = cmd_name
        command.params = [param for param in command.params if not str(param.name).endswith("_completion")]
        return command


app = typer.Typer(cls=LazyCommands, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("yizhan"))
        raise typer.Exit


@app.callback()
def options(
    context: typer.Context,
    home: Annotated[Path | None, typer.Option(help="The folder with config.yaml and all data.")] = None,
    space: Annotated[str | None, typer.Option(help="The space to work on.")] = None,
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Yizhan: an assistant that lives in the chat apps people already use."""
    # These two may come before the command as well as after it.
    context.meta.update(home=home, space=space)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A terminal that cannot show Chinese must not end the command.
    try:
        app(prog_name="yizhan")
    except Problem as problem:
        sys.exit(str(problem))
