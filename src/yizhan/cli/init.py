"""`yizhan init`."""

from typing import Annotated

import typer

from yizhan.cli.common import HomeOption
from yizhan.config.home import Home
from yizhan.config.settings import Settings
from yizhan.config.template import starter_config
from yizhan.core.errors import Problem
from yizhan.models.presets import PRESETS, preset_named

app = typer.Typer()


@app.command()
def init(
    preset: Annotated[
        list[str] | None, typer.Option(help=f"A model to set up: {', '.join(PRESETS)}. Repeat it for failover.")
    ] = None,
    home: HomeOption = None,
) -> None:
    """Write a commented config.yaml."""
    found, chosen = Home.find(home), [preset_named(name) for name in dict.fromkeys(preset or ())]
    found.create()
    try:
        found.config_file.touch(mode=0o600, exist_ok=False)
    except FileExistsError:
        raise Problem(f"{found.config_file} already exists.", next_step="Edit it, or move it away first.") from None
    zone = Settings().timezone
    found.config_file.write_text(starter_config(zone, [each.settings() for each in chosen]), encoding="utf-8")
    print(f"Wrote {found.config_file}. Its `timezone` is this machine's, {zone}. Next:")
    for each in chosen:
        if each.key_variable:
            print(f"  export {each.key_variable}=...   # your {each.title} key")
    print("  yizhan kb add FOLDER\n  yizhan doctor\n  yizhan run")
