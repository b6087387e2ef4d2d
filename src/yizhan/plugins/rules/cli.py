"""`yizhan rules`: keyword rules, and the block and allow lists."""

from pathlib import Path
from typing import Annotated

import typer

from yizhan.cli.common import HomeOption, JsonOption, SpaceOption, print_json, print_text, with_space
from yizhan.plugin import Context, Db, Problem
from yizhan.plugins.rules import lists
from yizhan.plugins.rules.rule_sheet import rules_in
from yizhan.plugins.rules.service import report
from yizhan.plugins.rules.tables import rules
from yizhan.search.terms import normalise

app = typer.Typer(help="Keyword rules, and the block and allow lists.", no_args_is_help=True)

Kind = Annotated[str, typer.Argument(help="person, chat or keyword.")]
Subject = Annotated[str, typer.Argument(help="An id such as tg:42, or the keyword.")]
Duration = Annotated[str | None, typer.Option("--for", help="30m, 2h, 7d or 1w.", show_default="for ever")]
ALL = 1_000_000


@app.command("import")
def import_(
    file: Annotated[Path, typer.Argument(help="A CSV or Excel file with the columns `pattern` and `reply`.")],
    home: HomeOption = None,
    space: SpaceOption = None,
) -> None:
    """Read rules from a spreadsheet. They replace those from an earlier file of the same name."""
    from yizhan.documents.sheets import ROWS_LIMITS, read_sheets

    try:
        sheets = read_sheets(file.name, ROWS_LIMITS.read(file))
        found = rules_in(sheets, normalise)
    except OSError as error:
        raise Problem(f"{file} cannot be read: {error.strerror}.", next_step="Check the path.") from None
    except Problem as problem:
        raise Problem(f"Nothing was imported from {file.name}.", next_step=str(problem)) from None
    before = with_space(home, space, lambda opened: opened.store.write(rules.replace_source, file.name, found))
    print(f"Rules imported: {len(found)}" + (f", in place of {before}." if before else "."))
    if others := [name.removesuffix("!") for name in list(sheets)[1:]]:
        print_text(f"Only the first sheet is read. Left out: {', '.join(others)}.")


@app.command("list")
def list_(as_json: JsonOption = False, home: HomeOption = None, space: SpaceOption = None) -> None:
    """Show the rules with their hits, then the lists."""

    async def show(opened: Context) -> None:
        settings, now = opened.settings(), opened.clock.now()
        every = await opened.store.read(report, settings)
        listings = await opened.store.read(lists.check_all, settings, opened.name, now, ALL)
        if as_json:
            print_json({"rules": [vars(rule) for rule in every], "lists": [vars(each) for each in listings]})
            return
        for rule in every:
            reply = " ".join(rule.reply.split())[:200]
            print_text(
                f"{rule.id or '-'}  {rule.match} {rule.pattern}  ({rule.source}; hits: {rule.hits})\n    {reply}"
            )
        for listing in listings:
            print_text(lists.describe(listing, settings))
        if not every and not listings:
            print("There are no rules, and the lists are empty.")

    with_space(home, space, show)


@app.command()
def remove(
    which: Annotated[list[str], typer.Argument(help="Numbers from `yizhan rules list`, or an imported file's name.")],
    home: HomeOption = None,
    space: SpaceOption = None,
) -> None:
    """Remove imported rules."""

    def remove_one(db: Db, name: str) -> int:
        numbered = name.isdecimal() and len(name) < 18
        if removed := rules.remove(db, int(name)) if numbered else rules.replace_source(db, Path(name).name, ()):
            return removed
        raise Problem(
            f"No imported rule or file is called {name!r}, so nothing was removed.",
            next_step="See `yizhan rules list`. A rule in config.yaml is removed there.",
        )

    def remove_all(db: Db) -> int:
        return sum(remove_one(db, name) for name in dict.fromkeys(which))

    print(f"Rules removed: {with_space(home, space, lambda opened: opened.store.write(remove_all))}.")


@app.command()
def block(
    kind: Kind, subject: Subject, duration: Duration = None, home: HomeOption = None, space: SpaceOption = None
) -> None:
    """Ignore a person, a chat, or messages with a keyword."""
    with_space(home, space, lambda opened: _add(opened, kind, subject, duration, blocked=True))


@app.command()
def allow(
    kind: Kind, subject: Subject, duration: Duration = None, home: HomeOption = None, space: SpaceOption = None
) -> None:
    """Let a person or a chat in, or spare a phrase that holds a blocked keyword."""
    with_space(home, space, lambda opened: _add(opened, kind, subject, duration, blocked=False))


@app.command()
def unlist(kind: Kind, subject: Subject, home: HomeOption = None, space: SpaceOption = None) -> None:
    """Undo `block`, or else `allow`."""

    async def take_off(opened: Context) -> None:
        if not (listing := await opened.store.write(lists.unlist, kind, subject)):
            raise Problem(f"No command has listed {subject!r}.", next_step="An entry in config.yaml is removed there.")
        print_text(f"Removed: {lists.describe(listing, opened.settings())}")

    with_space(home, space, take_off)


async def _add(space: Context, kind: str, subject: str, duration: str | None, *, blocked: bool) -> None:
    settings, now = space.settings(), space.clock.now()
    listing = lists.new_listing(settings, kind, subject, duration, now, blocked=blocked)
    added = await space.store.write(lists.add, listing, now)
    print_text(f"Added: {lists.describe(added, settings)}")
