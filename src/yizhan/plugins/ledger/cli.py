"""`yizhan ledger`: import statements."""

import asyncio
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from uuid import uuid4

import typer

from yizhan.cli.common import HomeOption, SpaceOption, print_text, printable, with_space
from yizhan.plugin import Problem

if TYPE_CHECKING:
    from yizhan.plugin import Context

app = typer.Typer(help="Import statements into a person's ledger.", no_args_is_help=True)


class Dates(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"


class Spending(StrEnum):
    NEGATIVE = "negative"
    POSITIVE = "positive"


@app.command("import")
def import_(
    files: Annotated[list[Path], typer.Argument(help="Statements of Alipay, WeChat Pay or a bank, as CSV or Excel.")],
    person: Annotated[str, typer.Option(help="Whose ledger, such as tg:42 or web:owner.")],
    dates: Annotated[Dates | None, typer.Option(help="For a file whose dates can be read two ways.")] = None,
    spending: Annotated[Spending | None, typer.Option(help="Its sign, where the file does not show it.")] = None,
    home: HomeOption = None,
    space: SpaceOption = None,
) -> None:
    """Add what is not in the ledger yet. Exits 1 if a file or a row could not be read; the rest are kept."""
    from yizhan.core.json import Json
    from yizhan.documents.sheets import ROWS_LIMITS
    from yizhan.plugins.ledger.statements.reader import Hints, read_statement
    from yizhan.plugins.ledger.statements.service import import_now

    if not all(person.partition(":")):
        raise Problem(f"{person!r} is not an identity.", next_step="Write the channel and the user's id, as in tg:42.")
    given: Json = {"dates": dates or "", "spending": spending or ""}

    async def work(context: "Context") -> bool:
        failed = False
        for file in files:
            try:
                data = await asyncio.to_thread(ROWS_LIMITS.read, file)
                statement = await asyncio.to_thread(read_statement, file.name, data, Hints(**given))
            except (OSError, Problem) as error:
                print(printable(f"{file}: {getattr(error, 'strerror', error)}"), file=sys.stderr)
                failed = True
                continue
            done = await import_now(context, person, statement, uuid4().hex)
            print_text(f"{file.name}: {' '.join(done.report('en').split())}")
            failed |= bool(statement.unread)
        return failed

    raise typer.Exit(int(with_space(home, space, work)))
