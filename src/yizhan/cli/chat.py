"""`yizhan chat`."""

import sys
from typing import Annotated

import typer
from rich.console import Console
from rich.live import Live
from rich.markdown import Markdown

from yizhan.app.downloads import save_file
from yizhan.app.runtime import Runtime
from yizhan.app.terminal import Terminal, open_terminal
from yizhan.channels.markup import render
from yizhan.cli.common import HomeOption, SpaceOption, input_lines, print_text, printable, with_runtime
from yizhan.config.home import MAIN_SPACE, Home
from yizhan.core.events import Reply

app = typer.Typer()


class Screen:
    def __init__(self, home: Home) -> None:
        self.console = Console()
        self._home = home
        self._live: Live | None = None

    def preview(self, reply: Reply) -> None:
        if self._live is None:
            self._live = Live(console=self.console, transient=True)
            self._live.start()
        self._live.update(_rich(reply.text), refresh=True)

    def show(self, reply: Reply) -> None:
        self.end_preview()
        if reply.file:
            print_text(f"[Saved as {save_file(self._home, reply.key, reply.file)}]")
        elif self.console.is_terminal:
            self.console.print(_rich(reply.text))
        else:
            print_text(render(reply.text, "plain"))

    def end_preview(self) -> None:
        if self._live:
            self._live.stop()
        self._live = None


def _rich(text: str) -> Markdown:
    # In a chat a line break is a line break, which Markdown spells with two spaces.
    return Markdown(printable(text).replace("\n", "  \n"), hyperlinks=False)


@app.command()
def chat(
    message: Annotated[list[str] | None, typer.Argument(help="Ask this one thing, then leave.")] = None,
    home: HomeOption = None,
    space: SpaceOption = None,
) -> None:
    """Talk to Yizhan here, as `terminal:operator`, an owner."""

    async def talk(runtime: Runtime) -> None:
        screen = Screen(runtime.home)
        preview = screen.preview if screen.console.is_terminal else None
        async with open_terminal(runtime, space or MAIN_SPACE, screen.show, preview) as terminal:
            try:
                await terminal.until_answered()
                await (_ask(terminal, " ".join(message)) if message else _converse(terminal))
            finally:
                screen.end_preview()

    with_runtime(home, talk)


async def _converse(terminal: Terminal) -> None:
    prompt = "> " if sys.stdin.isatty() else ""
    print("Ask a question. /help lists the commands, and Ctrl-D leaves.\n> " if prompt else "", end="", flush=True)
    async for line in input_lines():
        if line.strip() in ("/quit", "/exit"):
            return
        if line.strip():
            await _ask(terminal, line)
        print(prompt, end="", flush=True)


async def _ask(terminal: Terminal, text: str) -> None:
    await terminal.say(text)
    await terminal.until_answered()
