"""The entry point. A command's module is imported only when that command is used."""

import io
import sys
from contextvars import ContextVar
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperGroup
from typer.main import get_command, get_group

from yizhan.core.errors import Problem, describe

if TYPE_CHECKING:
    from yizhan.plugin_system.discovery import InstalledPlugin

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
    "plugin",
)
SUBCOMMAND_OWNER = ContextVar("owner", default="")
"""The plugin whose subcommand is being run."""
MEND = "Upgrade or mend it; `yizhan doctor` checks every plugin."


def plugin_commands() -> dict[str, "InstalledPlugin"]:
    """The first to claim a subcommand keeps it. A plugin that cannot be imported stands under its own name."""
    from yizhan.plugin_system.discovery import installed_plugins

    claims = reversed(list(installed_plugins().items()))
    broken = {name: each for name, each in installed_plugins().items() if each.problem}
    owners = broken | {command: each for _, each in claims for command in each.manifest.cli}
    return {command: each for command, each in owners.items() if command not in COMMANDS}


def _command_of(commands: typer.Typer) -> Any:
    """Typer drops the name of a lone subcommand, so `ledger import FILE` would take "import" for a file."""
    return get_group(commands) if any(each.name for each in commands.registered_commands) else get_command(commands)


def _plugin_command(name: str, plugin: "InstalledPlugin") -> Any:
    why = plugin.problem
    try:
        if not why:
            return _command_of(plugin.load(plugin.manifest.cli[name]))
    except Exception as error:  # noqa: BLE001 (a plugin is supervised here)
        why = describe(error)
    broken = typer.Typer()

    @broken.command(add_help_option=False, context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
    def refuse() -> None:
        """Could not be loaded. Run it to see why."""
        raise Problem(f"The plugin {plugin.manifest.name} could not be loaded. {why}", next_step=MEND)

    return get_command(broken)


class LazyCommands(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return [*COMMANDS, *sorted(plugin_commands())]

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name in COMMANDS:
            command = _command_of(import_module(f"yizhan.cli.{cmd_name}").app)
        elif plugin := plugin_commands().get(cmd_name):
            command = _plugin_command(cmd_name, plugin)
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
    """Yizhan: an assistant that lives in the chat apps people already use.

    `--home` and `--space` may come before a command or after it.
    """
    context.meta.update(home=home, space=space)
    plugin = None if context.invoked_subcommand in COMMANDS else plugin_commands().get(str(context.invoked_subcommand))
    SUBCOMMAND_OWNER.set(plugin.manifest.name if plugin else "")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A terminal that cannot show Chinese must not end the command.
    try:
        app(prog_name="yizhan")
    except Problem as problem:
        sys.exit(str(problem))
