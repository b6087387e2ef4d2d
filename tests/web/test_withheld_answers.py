"""Answers that the first release shared by guessing are withheld until an owner confirms them."""

import itertools
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from playwright.async_api import expect

from tests.support.world import World
from yizhan.db.database import FILE_NAME
from yizhan.plugins.handoff.tables import saved_answers
from yizhan.plugins.handoff.tables.saved_answers import SavedAnswer

RELEASED = Path(__file__).parents[1] / "db" / "homes" / "0001.sql"
CONFIG = {"people": {"owners": ["sim:olga"], "groups": {"hr": ["sim:hana"]}}, "handoff": {"to": "hr"}}
BUS = "When does the shuttle bus leave?"
SHARED_ON_PURPOSE = """
UPDATE messages SET text = 'Answer 1 is now for: everyone.', trace = 6 WHERE id = 13;
UPDATE traces SET reason = 'a saved answer''s readers were changed' WHERE id = 6;
"""


@pytest.fixture
async def upgraded(tmp_path, clock):
    world = World(tmp_path / "old", clock, CONFIG)

    async def start(changes=""):
        folder = world.home.space_folder("main")
        folder.mkdir(parents=True)
        world.message_ids = itertools.count(1000)
        with closing(sqlite3.connect(folder / FILE_NAME)) as db:
            db.executescript(RELEASED.read_text(encoding="utf-8") + changes)
        await world.start()
        await world.advance(hours=1)
        return world

    yield start
    await world.stop()


@pytest.mark.parametrize("which", ["1", "withheld"])
async def test_an_owner_is_told_once_and_confirms_in_chat(upgraded, which):
    world = await upgraded()
    olga = world.person("olga")
    await world.restart()
    assert "7:40" not in await world.ada.asks(BUS)
    assert ["/withheld" in text for text in olga.received] == [True]
    for command in ("/withheld", "/share withheld everyone"):
        assert "Only an owner" in await world.hana.asks(command)
    assert "7:40" not in await olga.asks("/withheld", group="all")
    assert "7:40" in olga.received[-1]

    await olga.asks(f"/share {which} everyone")
    assert "7:40" in world.ada.received[-1]
    assert "7:40" in await world.person("di").asks(BUS)
    assert "No saved answer is withheld" in await olga.asks("/withheld")


async def test_an_answer_that_was_shared_on_purpose_stays_shared(upgraded):
    world = await upgraded(SHARED_ON_PURPOSE)
    assert "7:40" in await world.ada.asks(BUS)
    assert world.received("olga") == []


async def test_an_owner_confirms_one_and_then_the_rest_in_a_browser(site, browser):
    for number, question in enumerate([BUS, "Was the claim paid?"], 1):
        held = SavedAnswer(number, question, "Yes.", "sim:ada", "sim:hana", "hana", "en", frozenset(), 0, withheld=True)
        await site.world.store.write(saved_answers.put, held)
    page = await site.open(browser, "owner", "knowledge/answers")
    await expect(page.get_by_text("Withheld answers: 2")).to_be_visible()
    await page.get_by_role("row", name=BUS).get_by_role("button", name="Confirm for everyone").click()
    await expect(page.get_by_text("Withheld answers: 1")).to_be_visible()
    await page.get_by_role("button", name="Keep each to its asker").click()
    await page.get_by_role("dialog").get_by_role("button", name="Confirm").click()
    await expect(page.get_by_text("Withheld answers")).to_be_hidden()
    saved = (await site.get("owner", "/api/knowledge/answers"))["items"]
    assert [each["audience"] for each in saved] == [["person:sim:ada"], ["everyone"]]
