"""What holds for every type of source, shown with one that another package could add."""

from dataclasses import dataclass

import pytest

from tests.support.sources import PEOPLE, change, left_out, problem, readers, sync, texts, world_with
from yizhan.core.readers import groups_audience
from yizhan.plugin import Hooks, Phrase, Plugin, Problem
from yizhan.plugins.knowledge.api import Library, open_library
from yizhan.plugins.sources import tables
from yizhan.plugins.sources.api import Restriction, SourceDocument, SourceSettings, SourceType

pytestmark = pytest.mark.slow

PAY = "A senior engineer's pay band is 91000, and it is reviewed by the board every spring after the audit closes."


class ShelfSettings(SourceSettings):
    url: str = "first"


@dataclass
class Note:
    text: str | Exception
    groups: tuple[str, ...] = ()


class Shelf:
    def __init__(self):
        self.notes = {"wifi": Note("The guest network is called Lantern."), "pay": Note(PAY, ("payroll",))}
        self.read, self.fails_at = [], None
        kind = SourceType("shelf", Phrase("Shelf"), ShelfSettings, self.documents)
        self.plugin = Plugin("shelf", lambda _: Hooks(provides=[kind]), requires=["sources"])

    async def documents(self, settings, context, cache):
        for name, note in self.notes.items():
            if name == self.fails_at:
                raise ConnectionError(f"down, with {settings.password}")

            async def read(name=name, note=note):
                self.read.append(name)
                if isinstance(note.text, Exception):
                    raise note.text
                return note.text

            restrictions = [Restriction(note.groups)] if note.groups else []
            yield SourceDocument(
                name, name, read, repr(note.text), f"https://example.com/{name} (1)", ".md", restrictions
            )


@pytest.fixture
def shelf():
    return Shelf()


@pytest.fixture
async def world(start_world, shelf):
    return await world_with(
        start_world, plugins=[shelf.plugin], type="shelf", groups={"hr": "payroll"}, secret="hunter22"
    )


async def test_a_models_citation_links_to_the_original(start_world, shelf):
    config = {"sources": {"docs": {"type": "shelf", "audience": "everyone"}}}
    world = await start_world(model=True, config=config, plugins=[shelf.plugin])
    await world.settle()
    world.model.will_say("Lantern [S1].")
    await world.ada.asks("what is the guest network called?")
    assert world.replies[-1].text.endswith("](https://example.com/wifi%20%281%29)")


async def test_a_sync_that_is_cut_off_resumes_and_owners_hear_of_a_long_outage_once(world, shelf):
    shelf.notes = {"lunch": Note("Lunch is at noon."), "gym": Note("The gym opens at six.")}
    shelf.read, shelf.fails_at = [], "gym"
    await world.advance(hours=27)
    assert list(await readers(world)) == ["lunch", "pay", "wifi"]
    assert await problem(world) == "ConnectionError: down, with [secret]" and len(world.received("boss")) == 1

    shelf.fails_at = None
    await world.restart()
    await world.settle()
    assert (list(await readers(world)), shelf.read) == (["gym", "lunch"], ["lunch", "gym"])


async def test_the_config_narrows_during_an_outage(world, shelf):
    shelf.fails_at = "wifi"
    await change(world, audience=["hr"], groups={})
    assert await readers(world) == {"wifi": "group:hr"} and "payroll" in (await left_out(world))["pay"]

    await world.configure(people={})
    await world.settle()
    assert await readers(world) == {"wifi": "nobody"}

    del world.config["sources"]
    await world.restart()
    await world.settle()
    assert await readers(world) == {} and await world.dead_letters() == []


async def test_old_text_never_gains_readers(world, shelf):
    shelf.notes = {"wifi": Note(Problem("Busy."), ("payroll",)), "pay": Note(Problem("Busy."))}
    await sync(world)
    assert await readers(world) == {"wifi": "group:hr", "pay": "group:hr"}
    assert await left_out(world) == {"wifi": "Busy.", "pay": "Busy."}

    shelf.notes = {"wifi": Note("# Wifi\n"), "pay": Note("Ask your manager about pay.")}
    await sync(world)
    assert (await readers(world), await left_out(world)) == ({"pay": "everyone"}, {})
    assert "91000" not in await texts(world)


async def test_a_source_that_is_pointed_elsewhere_does_not_open_what_it_had(world, shelf):
    await change(world, audience=["hr"])
    shelf.fails_at = "wifi"
    await change(world, url="second")
    assert len(await readers(world)) == 2
    await change(world, url="third", audience=["everyone"])
    assert await readers(world) == {}


async def test_an_audience_given_by_hand_outlasts_a_restriction(world, shelf):
    async with open_library(world.space) as library:
        await library.set_audience("source://docs/wifi", groups_audience(["hr"]))
    for groups in ((), ("payroll",), ()):
        shelf.notes["wifi"].groups = groups
        await sync(world)
        assert (await readers(world))["wifi"] == "group:hr"


async def test_a_copy_that_is_read_before_its_restricted_original_is_quarantined(start_world, shelf):
    shelf.notes["wifi"] = Note(PAY)
    world = await world_with(start_world, plugins=[shelf.plugin], type="shelf", groups={"hr": "payroll"})
    assert await readers(world) == {"wifi": "group:hr", "pay": "group:hr"}


async def test_such_a_copy_is_quarantined_after_a_sync_that_was_killed(start_world, shelf, monkeypatch):
    async def killed(*_):
        pass

    shelf.notes["wifi"] = Note(PAY)
    with monkeypatch.context() as patch:
        patch.setattr(Library, "quarantine_copies", killed)
        world = await world_with(start_world, plugins=[shelf.plugin], type="shelf", groups={"hr": "payroll"})
    (top,) = await world.store.read(tables.every_state)
    await world.store.write(tables.change_state, top, syncing=True)
    assert (await readers(world))["wifi"] == "everyone"
    await sync(world)
    assert await readers(world) == {"wifi": "group:hr", "pay": "group:hr"}


async def test_doctor_reports_each_source(start_world, shelf):
    sources = {
        "docs": {"type": "shelf", "audience": "everyone"},
        "fine": {"type": "shelf", "audience": "hr", "groups": {"hr": "payroll"}},
        "odd": {"type": "sharepoint", "audience": "hr"},
        "typo": {"type": "git", "audience": "hr", "url": "https://me:pw@example.com/a", "brunch": "main"},
    }
    world = await start_world(config=PEOPLE | {"sources": sources}, plugins=[shelf.plugin])
    await world.settle()
    docs, fine, odd, typo = [each async for each in world.space.running["sources"].checks[0]()]
    assert (docs.state, fine.state, fine.text) == ("note", "ok", "documents: 2") and "withheld: 1" in docs.text
    assert odd.state == "failed" and "Use one of: website, git" in odd.text
    assert "no password in it" in typo.text and "brunch" in typo.text and "pw@" not in typo.text
