"""`yizhan login`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from yizhan.cli.common import HomeOption, input_lines, with_runtime
from yizhan.core.errors import Problem

if TYPE_CHECKING:
    from yizhan.app.runtime import Runtime

app = typer.Typer()


@app.command()
def login(
    channel: Annotated[str, typer.Argument(help="The id of an `ilink` channel in the config.")],
    home: HomeOption = None,
) -> None:
    """Log a WeChat channel in by QR code."""
    with_runtime(home, lambda runtime: _log_in(runtime, channel))


class _Terminal:
    def show_code(self, link: str) -> None:
        import segno

        print("Scan this with WeChat, then confirm on the phone:")
        # The compact form needs block characters, which not every encoding has.
        segno.make_qr(link).terminal(sys.stdout, compact=sys.stdout.encoding.lower() == "utf-8")
        print(f"If it will not scan, open {link}", flush=True)

    async def ask_digits(self) -> str:
        print("Type the number that your phone shows: ", end="", flush=True)
        async for line in input_lines():
            if line.strip():
                return line.strip()
        raise Problem("No number was typed.", next_step="Run the command again in a terminal.")


async def _log_in(runtime: "Runtime", channel: str) -> None:
    from yizhan.channels.ilink.api import LOGIN_NOTE, ILinkSettings
    from yizhan.channels.ilink.login import log_in

    able = {each.id: each for each in runtime.settings().channels if isinstance(each, ILinkSettings)}
    if channel not in able:
        add = f"Add `- {{id: wx, type: ilink}}` under `channels` in {runtime.home.config_file}."
        raise Problem(
            f"There is no `ilink` channel {channel!r}, and no other type logs in here.",
            next_step=f"Use one of: {', '.join(able)}." if able else add,
        )
    _, inbox = await runtime.channels.build(able[channel])
    granted = await log_in(runtime.http, able[channel].base_url, _Terminal())
    await inbox.accept([], notes={LOGIN_NOTE: granted.as_note()})
    print("Logged in. A running server picks this up within a minute.")
    identity = f"{channel}:{granted.user}"
    if granted.user and identity not in runtime.settings().people.owners:
        print(f'You are "{identity}". Add that to `people.owners` in the config to be let in as an owner.')
