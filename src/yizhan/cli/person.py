"""`yizhan person`: everything held on one person."""

import sys
from typing import Annotated

import typer

from yizhan.app.features.people import records_of
from yizhan.app.space import Space
from yizhan.cli.common import HomeOption, SpaceOption, print_text, printable, with_space
from yizhan.core.errors import Problem
from yizhan.core.readers import Person
from yizhan.people.directory import person_of
from yizhan.store import personal

app = typer.Typer(help="Export or erase everything held on a person.", no_args_is_help=True)

Identity = Annotated[str, typer.Argument(help="Any of their accounts, such as tg:42. Linked ones are included.")]


@app.command()
def export(identity: Identity, home: HomeOption = None, space: SpaceOption = None) -> None:
    """Print it as JSON."""

    async def read(opened: Space) -> bytes:
        await _known(opened, identity)
        return await opened.store.read(records_of(opened).export, identity)

    sys.stdout.buffer.write(with_space(home, space, read) + b"\n")


@app.command()
def erase(
    identity: Identity,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    home: HomeOption = None,
    space: SpaceOption = None,
) -> None:
    """Erase it for good, from the database and the search index."""
    person = with_space(home, space, lambda opened: _known(opened, identity))
    accounts = printable(", ".join(sorted(person.identities)))
    if not yes:
        typer.confirm(f"Erase everything held on {accounts}? It cannot be undone.", abort=True)

    async def run(opened: Space) -> bool:
        records = records_of(opened)
        await opened.store.write(records.erase, identity)
        return await records.scrub()

    scrubbed = with_space(home, space, run)
    print_text(f"Erased {accounts}.")
    if not scrubbed:
        print("Another program is reading the database, so its log is not empty yet. `yizhan run` will empty it.")


async def _known(space: Space, identity: str) -> Person:
    if ":" not in identity or not await space.store.read(personal.is_known, identity):
        raise Problem(
            f"Nothing is held on {identity!r} in the space {space.name}.",
            next_step="Write the account as <channel id>:<platform user id>, such as tg:42.",
        )
    return await space.store.read(person_of, space.settings(), identity)
