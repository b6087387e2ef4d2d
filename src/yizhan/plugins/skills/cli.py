"""`yizhan skill`."""

import asyncio
from typing import TYPE_CHECKING, Annotated

import typer

from yizhan.cli.common import HomeOption, JsonOption, SpaceOption, print_json, print_text, with_space

if TYPE_CHECKING:
    from yizhan.plugin import Context

app = typer.Typer(help="Install, list and remove skills.", no_args_is_help=True)

ALL = 1_000_000


@app.command()
def install(
    source: Annotated[str, typer.Argument(help="A folder, a zip or a git address.")],
    only: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Just this skill; repeat for more.")] = None,
    home: HomeOption = None,
) -> None:
    """Install every skill that the source holds, for everyone. One with the same name is replaced."""
    from yizhan.plugins.skills import installing
    from yizhan.plugins.skills.folder import SkillFolder

    async def work(space: "Context") -> None:
        folder = SkillFolder(space)
        for name in await asyncio.to_thread(installing.install, source, folder.path, only or ()):
            print_text(f"Installed {name}.")
        await folder.sync()

    with_space(home, None, work)


@app.command("list")
def list_(as_json: JsonOption = False, home: HomeOption = None, space: SpaceOption = None) -> None:
    """Show the installed skills and people's own, and why any is left out."""
    from yizhan.plugins.skills import tables
    from yizhan.plugins.skills.folder import SkillFolder

    async def work(opened: "Context") -> None:
        await SkillFolder(opened).sync()
        found = sorted(await opened.store.read(tables.page, limit=ALL), key=lambda skill: skill.name)
        for skill in found:
            if as_json:
                keys = ("name", "description", "author", "published", "enabled", "scripts", "problem")
                print_json({key: getattr(skill, key) for key in keys})
                continue
            marks = [skill.author or "installed", "private" * (not skill.published), "disabled" * (not skill.enabled)]
            about = f"Left out: {skill.problem}" if skill.problem else skill.description
            print_text(f"{skill.name} ({', '.join(filter(None, marks))})\n    {about}")
        if not found and not as_json:
            print("There are no skills. `yizhan skill install` adds some.")

    with_space(home, space, work)


@app.command()
def remove(
    name: Annotated[str, typer.Argument(help="A name from `yizhan skill list`.")], home: HomeOption = None
) -> None:
    """Delete an installed skill's folder."""
    from yizhan.plugins.skills import installing
    from yizhan.plugins.skills.folder import SkillFolder

    async def work(space: "Context") -> None:
        folder = SkillFolder(space)
        await asyncio.to_thread(installing.uninstall, name, folder.path)
        await folder.sync()
        print_text(f"Removed {name}.")

    with_space(home, None, work)
