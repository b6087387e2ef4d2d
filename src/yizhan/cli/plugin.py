"""`yizhan plugin`."""

import difflib
import logging
import re
import tempfile
from collections.abc import AsyncIterator
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Annotated

import typer
from typer.main import get_command

from yizhan.app.runtime import Runtime
from yizhan.cli.common import HomeOption, JsonOption, print_json, print_text, with_runtime
from yizhan.cli.main import plugin_commands
from yizhan.config.settings import Settings
from yizhan.core.errors import Problem
from yizhan.core.finding import Finding
from yizhan.plugin_system.discovery import config_sections
from yizhan.plugin_system.status import GuardFailed, supervised, switched_off

app = typer.Typer(help="List the plugins, or begin a new one.", no_args_is_help=True)

TEMPLATES = {
    "pyproject.toml": "pyproject.toml",
    "README.md": "README.md",
    "plugin.py": "src/yizhan_$snake/__init__.py",
    "test.py": "tests/test_$snake.py",
}


@app.command("list")
def list_plugins(as_json: JsonOption = False, home: HomeOption = None) -> None:
    """Show every installed plugin, and why one is not running."""

    async def show(runtime: Runtime) -> None:
        off, failed = switched_off(runtime.plugins, runtime.settings().plugins.disabled), await _failures(runtime)
        rows = []
        for name, each in runtime.plugins.items():
            state, why = ("off", off[name]) if name in off else ("failed" if name in failed else "ok", failed.get(name))
            about, folder = each.manifest.about.say(runtime.settings().language), each.folder and str(each.folder)
            rows.append({"name": name, "enabled": name not in off, "folder": folder, "state": state, "reason": why})
            if not as_json:
                print_text(f"{name:15} {state:7} {why or about}")
        if as_json:
            print_json({"plugins": rows})

    with_runtime(home, show, log_level=logging.ERROR)


@app.command()
def new(name: Annotated[str, typer.Argument(help="Lower-case letters and digits, such as team-lunch.")]) -> None:
    """Write the package yizhan-NAME in this folder, with a command /NAME, a tool and a test."""
    if not re.fullmatch(r"(?=.{1,30}\Z)[a-z][a-z0-9]*([_-][a-z0-9]+)*", name):
        advice = "Use up to 30 lower-case letters and digits, beginning with a letter, such as dice or team-lunch."
        raise Problem(f"{name!r} cannot name a plugin.", next_step=advice)
    if (folder := Path(f"yizhan-{name}")).exists():
        raise Problem(f"{folder} already exists.", next_step="Choose another name, or move it away.")
    # In an empty home every plugin is on, so a name that only a disabled one uses is seen too.
    with tempfile.TemporaryDirectory() as empty:
        taken = with_runtime(Path(empty), _taken_names, log_level=logging.ERROR)
    if (snake := name.replace("-", "_")) in {each.replace("-", "_") for each in taken}:
        raise Problem(f"{name} is already a plugin, a command or a config key.", next_step="Choose another name.")
    try:
        for template, place in TEMPLATES.items():
            text = (files("yizhan.cli") / "plugin_template" / f"{template}.txt").read_text(encoding="utf-8")
            (path := folder / place.replace("$snake", snake)).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(Template(text).substitute(name=name, snake=snake), encoding="utf-8")
    except OSError as error:
        raise Problem(f"{folder} cannot be written: {error.strerror}.", next_step="Run this elsewhere.") from None
    print(f"Wrote {folder}. With the Python that runs Yizhan:\n  pip install --editable ./{folder}")
    print(f"  yizhan chat /{name}")


async def check_plugins(runtime: Runtime) -> AsyncIterator[Finding]:
    disabled = runtime.settings().plugins.disabled
    for name in (name for name in disabled if name not in runtime.plugins):
        nearest = difflib.get_close_matches(name.lower(), list(runtime.plugins), n=1)
        advice = f"Did you mean {nearest[0]}?" if nearest else "See `yizhan plugin list`."
        yield Finding("plugins", "note", f"plugins.disabled names {name}, which is not installed. {advice}")
    for name, why in switched_off(runtime.plugins, disabled).items():
        yield Finding(f"plugin {name}", "ok" if name in disabled else "note", f"Off. {why}")
    try:
        failed = await _failures(runtime)
    except Problem:
        return  # The database's own check has reported it.
    for name, why in failed.items():
        yield Finding(f"plugin {name}", "failed", why)


async def _failures(runtime: Runtime) -> dict[str, str]:
    """Loads the routes and subcommands too, which otherwise wait until they are used."""
    from yizhan.web.application import gather_routes

    try:
        main = await runtime.space()
        gather_routes(main, runtime.plugins)
    except GuardFailed as refusal:
        return refusal.failed
    for name in main.running:
        for command, target in runtime.plugins[name].manifest.cli.items():
            with supervised(main, name, f"`yizhan {command}` is left out."):
                if plugin_commands().get(command) is not runtime.plugins[name]:
                    raise Problem("That subcommand is taken.", next_step="Rename it.")
                get_command(runtime.plugins[name].load(target))
    return main.failed


async def _taken_names(runtime: Runtime) -> list[str]:
    try:
        commands = [command.name for command in (await runtime.space()).hooks.commands]
    except GuardFailed:
        commands = []  # One that needs its config cannot run in an empty home.
    return [*runtime.plugins, *commands, *Settings.model_fields, *config_sections(runtime.plugins)]
