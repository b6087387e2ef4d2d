"""`yizhan memory`: what is remembered about a person."""

import sys
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from yizhan.cli.common import HomeOption, JsonOption, SpaceOption, print_json, print_text, with_space
from yizhan.plugin import Problem

if TYPE_CHECKING:
    from yizhan.core.readers import Person
    from yizhan.plugin import Context

Who = Annotated[str, typer.Argument(help="An identity, such as tg:42.")]

app = typer.Typer(help="See and change what is remembered about a person.", no_args_is_help=True)


@app.command("list")
def list_(who: Who, as_json: JsonOption = False, home: HomeOption = None, space: SpaceOption = None) -> None:
    """Show a person's facts, superseded ones too."""
    from yizhan.plugins.memory import data_hooks

    async def work(space: "Context") -> None:
        person = await _person(space, who)
        held = (await space.store.read(lambda db: data_hooks.export(space, db, person.identities)))["memory"]
        if as_json:
            print_json(held)
            return
        for fact in held["facts"]:
            days = [datetime.fromtimestamp(at, person.timezone).date() for at in (fact["since"], fact["until"]) if at]
            print_text(f"{' to '.join(map(str, days))}  {fact['text']}")
        if not held["facts"]:
            print_text(f"Nothing is known about {who}.")

    with_space(home, space, work)


@app.command()
def profile(
    who: Who,
    file: Annotated[Path | None, typer.Option("--set", help="Replace it with this Markdown file.")] = None,
    home: HomeOption = None,
    space: SpaceOption = None,
) -> None:
    """Print a person's profile as Markdown."""
    from yizhan.documents.decoding import decode_text
    from yizhan.documents.limits import MIB, ReadLimits
    from yizhan.identity.tables.chats import Chat
    from yizhan.plugins.memory.learning import Source
    from yizhan.plugins.memory.profile import as_markdown, read_lines, rewrite
    from yizhan.plugins.memory.tables import facts

    try:
        lines = None if file is None else read_lines(decode_text(ReadLimits(max_bytes=MIB).read(file)), "en")
    except OSError as error:
        raise Problem(f"{file} could not be read: {error.strerror}.", next_step="Check the path.") from None

    async def work(space: "Context") -> None:
        person = await _person(space, who)
        if lines is not None:
            await space.store.write(rewrite, lines, Source(person, Chat(who, is_group=False), space.clock.now()))
        print_text(as_markdown(await space.store.read(facts.core, person.identities)))

    with_space(home, space, work)


@app.command()
def forget(
    who: Who,
    words: Annotated[list[str], typer.Argument(help="What to forget.")],
    yes: Annotated[bool, typer.Option("--yes", help="Do it. Without this, only count.")] = False,
    pick: Annotated[list[int] | None, typer.Option("--pick", help="Of several matches, this one. Repeatable.")] = None,
    all_: Annotated[bool, typer.Option("--all", help="Every match, and every message that mentions one.")] = False,
    home: HomeOption = None,
    space: SpaceOption = None,
) -> None:
    """Remove the fact that these words name, and blank the person's messages that state it."""
    from yizhan.plugins.memory import forgetting, matching
    from yizhan.plugins.memory.forget_reading import Forget

    what = " ".join(words)

    async def traces_of(space: "Context", who: frozenset[str], now: float) -> forgetting.ForgetTargets:
        if Forget(what, sure=True).everything:
            return await space.store.read(forgetting.all_targets, who, now)
        matches = await space.store.read(matching.find, who, what, now)
        listed = dict(enumerate(matches.found, 1))
        for number, match in listed.items():
            print_text(f"{number}. {match.text}")
        if not listed.keys() >= set(pick or ()):
            raise Problem("--pick names no match.", next_step=f"Matches found: {len(listed)}. Pick by their numbers.")
        if yes and not (matches.certain or pick or all_):
            raise Problem("It is not certain what is meant.", next_step="Add --pick with a number, or --all.")
        chosen = [listed[number] for number in pick or listed]
        found = await space.store.read(forgetting.targets_of, who, chosen, now)
        return await space.store.read(forgetting.targets_of, who, [*chosen, *found.mentions], now) if all_ else found

    async def work(space: "Context") -> None:
        found = await traces_of(space, (await _person(space, who)).identities, space.clock.now())
        if yes:
            from yizhan.app.maintenance import Maintenance

            await space.store.write(forgetting.wipe, space.hooks, found, space.clock.now())
            await Maintenance(space).scrub()
        counts = f"{len(found.facts)} facts and {found.theirs} messages"
        print_text(f"Forgot {counts}." if yes else f"This would forget {counts}. Add --yes to do it.")
        if found.mentions:
            print_text(f"Other messages that mention it, which stay: {len(found.mentions)}.")

    with_space(home, space, work)


@app.command()
def graph(who: Who, home: HomeOption = None, space: SpaceOption = None) -> None:
    """Print a person's facts as one self-contained HTML page."""
    from yizhan.identity.tables import chats
    from yizhan.plugins.memory.graph import graph_page
    from yizhan.plugins.memory.tables import facts

    async def work(space: "Context") -> str:
        person, chat = await _person(space, who), await space.store.read(chats.get, who)
        known = await space.store.read(facts.of_people, person.identities)
        return graph_page(person.name, known, person.timezone, chat.language or space.settings().language)

    sys.stdout.buffer.write(with_space(home, space, work).encode())


async def _person(space: "Context", identity: str) -> "Person":
    from yizhan.identity.directory import person_of
    from yizhan.identity.tables import chats

    if ":" not in identity:
        raise Problem(f"{identity!r} is not an identity.", next_step="Write it as <channel id>:<user id>, like tg:42.")
    name = (await space.store.read(chats.get, identity)).name
    return await space.store.read(person_of, space.settings(), identity, name)
