"""Wikis and documents, synced into the knowledge base."""

import pytest
from pydantic import ValidationError

from tests.support.sources import left_out
from yizhan.plugins.knowledge.tables import documents
from yizhan.plugins.office.config import OfficeSettings

pytestmark = pytest.mark.slow

HR = {"people": {"groups": {"hr": ["sim:hana"]}}}
PAGES = {
    "top": (None, "People", None),
    "wifi": (None, "Wifi", "The guest network is called Lantern."),
    "park": (None, "Parking", "Cars park on level three."),
    "pay": ("top", "Pay / bonus", "The annual bonus is paid in February."),
}


def office(clis, platform, **source):
    clis[platform].wiki.nodes = clis[platform].wiki.nodes or dict(PAGES)
    return {"programs": {platform: str(clis[platform].path)}, "sync": [{"platform": platform, **source}]}


async def titles(world):
    await world.settle()
    return sorted(each.title for each in await world.store.read(documents.within))


@pytest.mark.parametrize("platform", ["dingtalk", "feishu"])
async def test_a_wiki_is_followed_for_its_audience_alone(start_world, clis, platform):
    world = await start_world(config=HR | {"office": office(clis, platform, wiki="W1", audience=["hr"])})
    wiki = clis[platform].wiki

    assert await titles(world) == ["Parking.md", "People/Pay bonus.md", "Wifi.md"]
    assert "February" in await world.hana.asks("when is the annual bonus paid?")
    assert "February" not in await world.ada.asks("when is the annual bonus paid?")

    del wiki.nodes["park"]
    wiki.closed.add("wifi")
    wiki.nodes["pay"] = ("top", "Pay", "The annual bonus is paid in April.")
    await world.advance(hours=6)
    assert await titles(world) == ["People/Pay.md"]
    assert "April" in await world.hana.asks("when is the annual bonus paid?")


@pytest.mark.parametrize("platform", ["dingtalk", "feishu"])
async def test_a_restricted_page_is_withheld_and_listed(start_world, clis, platform):
    world = await start_world(config={"office": office(clis, platform, wiki="W1", audience=["everyone"])})
    assert len(await titles(world)) == 3

    clis[platform].wiki.restricted = {"top", "park"}
    await world.advance(hours=6)
    assert await titles(world) == ["Wifi.md"]
    assert list(await left_out(world, f"office://{platform}/W1")) == ["Parking.md", "People/Pay bonus.md"]


async def test_a_page_is_withheld_when_a_scope_keeps_us_from_reading_its_permissions(start_world, clis):
    world = await start_world(config={"office": office(clis, "feishu", wiki="W1", audience=["everyone"])})
    assert len(await titles(world)) == 3

    clis["feishu"].failures["drive +permission-get-setting"] = ["scope"] * 3
    await world.advance(hours=6)
    assert await titles(world) == []
    assert "auth login" in (await left_out(world, "office://feishu/W1"))["Wifi.md"]


async def test_an_outage_removes_nothing_but_the_config_still_holds(start_world, clis):
    world = await start_world(config=HR | {"office": office(clis, "dingtalk", wiki="W1", audience=["everyone"])})
    dws, question = clis["dingtalk"], "what is the guest network called?"
    every = await titles(world)

    dws.failures["wiki node list"] = [None, "refused"]
    await world.advance(hours=6)
    assert await titles(world) == every and "Lantern" in await world.ada.asks(question)

    dws.signed_in = False
    await world.configure(office=office(clis, "dingtalk", wiki="W1", audience=["hr"]))
    assert await titles(world) == every
    assert "Lantern" not in await world.ada.asks(question) and "Lantern" in await world.hana.asks(question)

    await world.configure(people={})
    assert await titles(world) == every and "Lantern" not in await world.hana.asks(question)

    del world.config["office"]
    await world.restart()
    assert await titles(world) == [] and await world.dead_letters() == []


async def test_one_document_can_be_synced(start_world, clis):
    world = await start_world(config={"office": office(clis, "feishu", document="wifi", audience=["everyone"])})

    assert await titles(world) == ["Wifi.md"]


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ({"platform": "feishu", "wiki": "W1"}, "audience"),
        ({"platform": "feishu", "wiki": "W1", "audience": []}, "audience"),
        ({"platform": "feishu", "audience": ["hr"]}, "either wiki"),
        ({"platform": "dingtalk", "wiki": "W1", "audience": ["hr"]}, "add it to programs"),
    ],
)
def test_a_source_must_say_what_it_is_and_who_may_read_it(source, complaint):
    with pytest.raises(ValidationError, match=complaint):
        OfficeSettings.model_validate({"programs": {"feishu": "lark-cli"}, "sync": [source]})
