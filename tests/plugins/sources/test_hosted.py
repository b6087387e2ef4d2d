"""Against stand-ins for the hosted services."""

import pytest
from aiohttp.test_utils import TestServer

from tests.support.sources import change, left_out, problem, readers, sync, texts, world_with
from tests.support.wiki_apis import WikiApis

pytestmark = pytest.mark.slow

KINDS = ["confluence", "notion", "yuque", "feishu", "dingtalk"]


@pytest.fixture
async def wiki(monkeypatch):
    async def stay_idle(*_):
        """The channel only lends its credentials."""

    monkeypatch.setattr("yizhan.app.server.Server._follow_channels", stay_idle)
    async with TestServer((made := WikiApis()).app) as server:
        made.url = str(server.make_url("")).rstrip("/")
        yield made
    assert made.misuses == []


async def names(world):
    return sorted(title.rpartition("/")[2] for title in await readers(world))


@pytest.mark.parametrize("kind", KINDS)
async def test_a_wiki_is_followed_through_changes_a_rate_limit_and_an_outage(start_world, wiki, kind):
    wiki.refusals = [None, 429]
    world = await world_with(start_world, **wiki.config(kind))
    assert (await problem(world), await names(world)) == ("", ["Bonus", "Parking", "People", "Wifi"])
    answer = await world.ada.asks("what is the guest network called?")
    assert "Lantern" in answer and ("https://feishu.cn/wiki/wik1" if kind == "feishu" else wiki.url) in answer

    wiki.read.clear()
    del wiki.pages["2"]
    wiki.pages["4"].text, wiki.pages["4"].version = "The annual bonus is paid in April.", 2
    wiki.refusals = [None, *[503] * 20]
    await sync(world)
    assert "503" in await problem(world) and "Parking" in await names(world)

    wiki.refusals = []
    await world.advance(hours=1)
    assert (await problem(world), await names(world), wiki.read) == ("", ["Bonus", "People", "Wifi"], ["4"])
    assert "April" in await texts(world) and "February" not in await texts(world)


@pytest.mark.parametrize(
    ("kind", "group", "admitted"),
    [
        ("confluence", "payroll", "group:hr"),
        ("feishu", "payroll", "group:hr person:work:li"),
        ("dingtalk", "DEPT payroll", "group:hr person:work:li"),
    ],
)
async def test_a_restriction_covers_the_pages_below_it(start_world, wiki, kind, group, admitted):
    world = await world_with(start_world, **wiki.config(kind))
    wiki.pages["3"].readers, wiki.pages["2"].hides_readers = ("payroll",), True
    await sync(world)
    assert await readers(world) == {"Wifi": "everyone"}
    why = await left_out(world)
    assert "could not be read" in why["Parking"] and f"restricted to {group}" in why["People/Bonus"]

    wiki.pages["3"].readers = ("payroll", "board", "@li")
    await change(world, groups={"hr": group.upper()})
    assert await readers(world) == {"Wifi": "everyone", "People": admitted, "People/Bonus": admitted}
    assert "February" in await world.hana.asks("when is the annual bonus paid?")
    assert "February" not in await world.ada.asks("when is the annual bonus paid?")


async def test_in_confluence_a_reader_must_pass_every_restriction_and_attachments_follow_their_page(start_world, wiki):
    wiki.pages["3"].readers, wiki.pages["4"].readers = ("payroll",), ("board",)
    wiki.attachments = {
        "att1": ("3", "rates.txt", "Overtime is double."),
        "att2": ("4", "pool.txt", "It is 9 million."),
    }
    world = await world_with(start_world, **wiki.config("confluence"), groups={"hr": "payroll"})
    found = await readers(world)
    assert found["People"] == found["People/rates.txt"] == "group:hr"
    assert list(await left_out(world)) == ["People/Bonus", "People/Bonus/pool.txt"]


async def test_a_private_document_in_an_open_yuque_book_is_withheld(start_world, wiki):
    wiki.pages["4"].readers = ("@li",)
    world = await world_with(start_world, **wiki.config("yuque"))
    assert list(await left_out(world)) == ["Bonus"] and "4" not in wiki.read


CONFLUENCE = """<h2>Steps</h2><ac:structured-macro ac:name="code"><ac:parameter ac:name="language">bash</ac:parameter>
<ac:plain-text-body><![CDATA[join <ssid>]]></ac:plain-text-body></ac:structured-macro>
<p>See <ac:link><ri:page ri:content-title="Guests" /></ac:link> by <time datetime="2026-05-01" />.</p>
<ac:task-list><ac:task><ac:task-id>77</ac:task-id><ac:task-status>complete</ac:task-status>
<ac:task-body>Print cards</ac:task-body></ac:task></ac:task-list>"""
NOTION = """<callout icon="x">\n\tAsk at the desk {color="red"}\n</callout>\nBy <mention-date start="2026-05-01"/>
<table header-row="true">\n\t<tr>\n\t\t<td>Floor</td>\n\t\t<td>Code</td>\n\t</tr>
\t<tr>\n\t\t<td>Two</td>\n\t\t<td>8841</td>\n\t</tr>\n</table>"""
DINGTALK = [
    {"blockType": "heading", "heading": {"level": 2, "text": "Steps"}},
    {"blockType": "callout", "callout": {}, "children": [{"blockType": "paragraph", "paragraph": {"text": "a <b> c"}}]},
    {"blockType": "unorderedList", "children": [{"text": "old", "stike": True}, {"children": [{"text": "portal"}]}]},
    {"blockType": "table", "table": {"cells": [["Floor", "Code"], ["Two", "8841"]]}},
]


@pytest.mark.parametrize(
    ("kind", "bodies", "shown", "hidden"),
    [
        ("confluence", {"1": CONFLUENCE}, ["join <ssid>", "See Guests by 2026-05-01.", "☑"], ["bash", "77"]),
        (
            "notion",
            {"1": NOTION, "1-rest": "The end"},
            ["the desk", "By 2026-05-01", "8841", "The end", "Teams: Sales, Legal"],
            ["<", "red"],
        ),
        ("dingtalk", {"1": DINGTALK}, ["a <b> c", "portal", "8841"], ["old"]),
    ],
)
async def test_a_page_reads_as_its_author_sees_it(start_world, wiki, kind, bodies, shown, hidden):
    wiki.bodies = bodies
    text = await texts(await world_with(start_world, **wiki.config(kind)))
    assert [each for each in shown + hidden if each in text] == shown, text
