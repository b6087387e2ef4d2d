"""`yizhan person`: everything held on one person."""

import asyncio
import os
import stat
import sys
from contextlib import suppress
from typing import Annotated

import typer

from yizhan.app.backup_jobs import BackupJobs
from yizhan.app.maintenance import Maintenance
from yizhan.cli.common import HomeOption, SpaceOption, print_text, printable, with_space
from yizhan.core.errors import Problem
from yizhan.core.readers import Person
from yizhan.identity.directory import person_of
from yizhan.plugin_system.context import Context
from yizhan.privacy import kernel_rows as personal
from yizhan.privacy.personal_data import PersonalDataService

app = typer.Typer(help="Export or erase everything held on a person.", no_args_is_help=True)

Identity = Annotated[str, typer.Argument(help="Any of their accounts, such as tg:42. Linked ones are included.")]


@app.command()
def export(identity: Identity, home: HomeOption = None, space: SpaceOption = None) -> None:
    """Print it as JSON."""

    async def read(opened: Context) -> bytes:
        await _known(opened, identity)
        return await opened.store.read(PersonalDataService(opened.store, opened.clock, opened.hooks).export, identity)

    data = with_space(home, space, read)
    # A shell makes the file after `>` readable by every user of the machine.
    with suppress(OSError):
        if stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode):
            os.fchmod(sys.stdout.fileno(), 0o600)
    sys.stdout.buffer.write(data + b"\n")


@app.command()
def erase(
    identity: Identity,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    home: HomeOption = None,
    space: SpaceOption = None,
) -> None:
    """Erase it for good, from the database, the search index and the home's backups."""
    person = with_space(home, space, lambda opened: _known(opened, identity, in_copies=True))
    accounts = printable(", ".join(sorted(person.identities)))
    if not yes:
        typer.confirm(f"Erase everything held on {accounts}? It cannot be undone.", abort=True)

    async def run(opened: Context) -> bool:
        await opened.store.write(PersonalDataService(opened.store, opened.clock, opened.hooks).erase, identity)
        scrubbed = await Maintenance(opened).scrub()
        try:
            await asyncio.to_thread(BackupJobs(opened).copies().erase)
        except Problem as problem:
            raise Problem(f"Erased {accounts} from the data in use. {problem}") from None
        return scrubbed

    scrubbed = with_space(home, space, run)
    print_text(f"Erased {accounts}.")
    if not scrubbed:
        print("Another program is reading the database, so its log is not empty yet. `yizhan run` will empty it.")


async def _known(space: Context, identity: str, *, in_copies: bool = False) -> Person:
    known = ":" in identity and await space.store.read(personal.is_known, identity)
    if not known and not (in_copies and await asyncio.to_thread(BackupJobs(space).copies().know, identity)):
        raise Problem(
            f"Nothing is held on {identity!r} in the space {space.name}.",
            next_step="Write the account as <channel id>:<platform user id>, such as tg:42.",
        )
    return await space.store.read(person_of, space.settings(), identity)
