"""The entry point. A command's module is imported only when that command is used."""

import io
import sys
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup
from typer.main import get_command

from yizhan.core.errors import Problem

COMMANDS = {
    "demo": "yizhan.cli.demo",
    "init": "yizhan.cli.init",
    "run": "yizhan.cli.run",
    "doctor": "yizhan.cli.doctor",
    "chat": "yizhan.cli.chat",
    "tui": "yizhan.cli.tui",
    "kb": "yizhan.plugins.knowledge.cli",
    "simulate": "yizhan.cli.simulate",
    "rehearse": "yizhan.cli.rehearse",
    "why": "yizhan.cli.why",
    "dead": "yizhan.cli.dead",
    "login": "yizhan.cli.login",
    "account": "yizhan.cli.account",
    "rules": "yizhan.plugins.rules.cli",
    "history": "yizhan.plugins.memory.history_cli",
    "memory": "yizhan.plugins.memory.cli",
    "person": "yizhan.cli.person",
    "style": "yizhan.plugins.writing_style.cli",
    "skill": "yizhan.plugins.skills.cli",
    "mcp": "yizhan.plugins.mcp.cli",
    "flow": "yizhan.plugins.workflows.cli",
    "backup": "yizhan.cli.backup",
    "restore": "yizhan.cli.restore",
    "db": "yizhan.cli.db",
}


class LazyCommands(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in COMMANDS:
            return None
        command = get_command(import_module(COMMANDS[cmd_name]).app)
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
