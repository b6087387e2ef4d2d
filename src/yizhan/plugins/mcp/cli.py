"""`yizhan mcp`."""

from typing import Annotated

import typer

from yizhan.cli.common import HomeOption, SpaceOption, with_space
from yizhan.plugin import Problem

app = typer.Typer()


@app.command()
def mcp(
    person: Annotated[str, typer.Option("--as", help="The identity to act as, such as tg:42.")],
    home: HomeOption = None,
    space: SpaceOption = None,
) -> None:
    """Serve a person's knowledge, memory and reminders to another agent, over MCP on standard input and output."""
    if not all(person.partition(":")):
        raise Problem(f"{person!r} is not an identity.", next_step="Write <channel id>:<platform id>, such as tg:42.")
    from yizhan.plugins.mcp.server import serve

    with_space(home, space, lambda opened: serve(opened, person))
