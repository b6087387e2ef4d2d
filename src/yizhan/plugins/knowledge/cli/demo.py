"""`yizhan demo`."""

from pathlib import Path
from typing import Annotated

import typer

import yizhan
from yizhan.cli.common import with_space
from yizhan.cli.run import run
from yizhan.config.editing import edit_config, set_keys
from yizhan.config.home import Home
from yizhan.plugin_system.context import Context
from yizhan.plugins.knowledge.service import open_library

app = typer.Typer()

SAMPLE = Path(yizhan.__file__).with_name("sample")
FIRST_CONFIG = """\
# The demo's settings. `yizhan init` writes a fuller, commented config for a home of your own.
# Two search models are downloaded at the first start. For keyword search alone:
# embedding: {model: none}
"""


@app.command()
def demo(
    home: Annotated[Path, typer.Option(help="The demo's own home.")] = Path("~/.yizhan-demo"),
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="For the web chat. 0 picks a free one.")] = None,
) -> None:
    """Serve web chat over a sample handbook, with no key and no config."""
    found = Home.find(home)
    found.create()
    if not found.config_file.exists():
        found.config_file.write_text(FIRST_CONFIG, encoding="utf-8")

    async def prepare(space: Context) -> None:
        if port is not None:
            edit_config(space.settings, lambda document: set_keys(document, {"web.port": port}))
        async with open_library(space) as library:
            await library.add(str(SAMPLE), None)

    with_space(found.path, None, prepare)
    print('Open the link below, and ask "How do I reset my VPN password?" or "年假有多少天？"', flush=True)
    run(home=found.path)
