"""`yizhan mcp`."""

from typing import Annotated

import typer

from yizhan.cli.common import HomeOption, SpaceOption, print_text, with_space
from yizhan.plugin import Problem

app = typer.Typer()
ServerName = Annotated[str, typer.Argument(help="Its name under mcpServers.")]


@app.callback(invoke_without_command=True)
def mcp(
    context: typer.Context,
    person: Annotated[str, typer.Option("--as", help="The identity to act as, such as tg:42.")] = "",
    home: HomeOption = None,
    space: SpaceOption = None,
) -> None:
    """Serve a person's knowledge, memory and reminders to another agent, over MCP on standard input and output."""
    if context.invoked_subcommand:
        context.meta.update(home=home, space=space)
        return
    if not all(person.partition(":")):
        what = f"{person!r} is not an identity." if person else "It must act as somebody."
        raise Problem(what, next_step="Give --as <channel id>:<platform id>, such as tg:42.")
    from yizhan.plugins.mcp.server import serve_stdio

    with_space(home, space, lambda opened: serve_stdio(opened, person))


@app.command()
def login(name: ServerName, home: HomeOption = None, space: SpaceOption = None) -> None:
    """Sign in to an MCP server with OAuth."""
    from yizhan.plugins.mcp.login import login_at_terminal

    count = with_space(home, space, lambda opened: login_at_terminal(opened, name))
    print_text(f"Signed in to {name}. Tools on offer: {count}.")


@app.command()
def logout(name: ServerName, home: HomeOption = None, space: SpaceOption = None) -> None:
    """Delete an MCP server's tokens, and ask it to revoke them."""
    from yizhan.plugins.mcp.login import sign_in_for

    revoked = with_space(home, space, lambda opened: sign_in_for(opened, name).auth.delete_tokens())
    print_text(f"Signed out of {name}." + ("" if revoked else " It did not confirm that any token was revoked."))
