"""`yizhan history`: import and search old messages."""

import sys
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from zoneinfo import ZoneInfo

import typer

from yizhan.cli.common import (
    HomeOption,
    JsonOption,
    SpaceOption,
    input_lines,
    print_json,
    print_text,
    printable,
    with_space,
)
from yizhan.plugin import Problem

if TYPE_CHECKING:
    from yizhan.plugin import Context
    from yizhan.plugins.memory.importing import Imported

MOST_REPORTED = 50

app = typer.Typer(help="Import and search old messages.", no_args_is_help=True)


@app.command("import")
def import_(
    file: Annotated[Path, typer.Argument(help='JSON Lines of {"id", "chat", "sender", "text", "at"}.')],
    home: HomeOption = None,
    space: SpaceOption = None,
) -> None:
    """Make old messages searchable. Nothing is answered. Exits 1 if a line is bad; the rest are kept."""
    from yizhan.documents.decoding import decode_text
    from yizhan.documents.limits import ReadLimits
    from yizhan.plugins.memory.importing import import_history

    try:
        text = decode_text(ReadLimits().read(file))
    except OSError as error:
        raise Problem(
            "{file} could not be read: {strerror}.", next_step="Check the path.", file=file, strerror=error.strerror
        ) from None

    async def work(space: "Context") -> "Imported":
        imported = await import_history(space.store, space.index, text, space.settings().zone, space.hooks.masked)
        await space.index.catch_up()
        return imported

    result = with_space(home, space, work)
    for number in sorted(result.bad)[:MOST_REPORTED]:
        print(printable(f"Line {number}: {result.bad[number]}"), file=sys.stderr)
    print_text(f"Imported {result.added} messages; {result.known} already there; {len(result.bad)} bad lines.")
    raise typer.Exit(1 if result.bad else 0)


@app.command()
def search(
    query: Annotated[list[str], typer.Argument(help="The question, or - to read one from each line of input.")],
    chat: Annotated[str, typer.Option(help="The chat, such as tg:42.")],
    k: Annotated[int, typer.Option("-k", min=1, max=1000, help="How many messages.")] = 10,
    as_json: JsonOption = False,
    home: HomeOption = None,
    space: SpaceOption = None,
) -> None:
    """Show the messages of one chat that best fit a question."""
    from yizhan.core.readers import OPERATOR
    from yizhan.plugins.memory.episodes import search_history
    from yizhan.plugins.memory.importing import chat_named

    async def work(space: "Context") -> None:
        zone = ZoneInfo(space.settings().timezone)

        async def answer(text: str) -> None:
            now = datetime.fromtimestamp(space.clock.now(), zone)
            found = await search_history(space.index, space.store, text, [chat_named(chat)], OPERATOR, k, now)
            said = [(one.line, datetime.fromtimestamp(one.line.entry.at, zone)) for one in found]
            if as_json:
                hits = [
                    {"id": line.key, "text": line.entry.text, "sender": line.entry.title, "at": at.isoformat()}
                    for line, at in said
                ]
                print_json({"hits": hits})
            else:
                shown = (f"{at:%Y-%m-%d %H:%M} {line.entry.title}: {line.entry.text}" for line, at in said)
                print_text("\n".join(shown) or "Nothing matches.")

        if query == ["-"]:
            async for line in input_lines():
                await answer(line)
        else:
            await answer(" ".join(query))

    with_space(home, space, work)
