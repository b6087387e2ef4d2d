"""For tests of sources: a git repository, and what a world has synced."""

import subprocess

from tests.support.programs import need_program
from yizhan.plugins.knowledge.tables import documents
from yizhan.plugins.sources import service, tables

PEOPLE = {"people": {"groups": {"hr": ["sim:hana"]}, "owners": ["sim:boss"]}}


class Repository:
    def __init__(self, path):
        self.path, self.url = path, path.as_uri()
        path.mkdir(parents=True)
        self.git("init", "--initial-branch=main")

    def git(self, *words):
        author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        subprocess.run([need_program("git"), *author, *words], cwd=self.path, check=True, capture_output=True)

    def commit(self, files):
        write_files(self.path, files)
        self.git("add", "--all")
        self.git("commit", "--message=Change")


def write_files(folder, files):
    """None deletes one."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).unlink() if text is None else (folder / name).write_text(text, encoding="utf-8")


async def world_with(start_world, config=None, plugins=(), **source):
    """With one source, `docs`, which has been synced."""
    sources = {"sources": {"docs": {"audience": ["everyone"], **source}}}
    world = await start_world(config=PEOPLE | (config or {}) | sources, plugins=plugins)
    await world.settle()
    return world


async def change(world, **keys):
    await world.configure(sources={"docs": world.config["sources"]["docs"] | keys})
    await world.settle()


async def sync(world):
    await service.sync(world.space, "docs")


async def problem(world):
    return (await world.store.read(tables.state, "source://docs")).problem


async def readers(world):
    """Each document's, by its title."""
    held = await world.store.read(documents.within)
    return {each.title: " ".join(sorted(each.audience)) for each in held if each.passages}


async def texts(world):
    held = await world.store.read(documents.within)
    return "\n".join([part.text for each in held for part in await world.store.read(documents.passages, each.source)])


async def left_out(world, top="source://docs"):
    return {each.title: each.withheld or each.problem for each in await world.store.read(tables.left_out, top)}
