"""The office tools, against stand-ins for the three programs."""

import json
import re
from pathlib import Path

import pytest

from tests.support.tools import OWNER, approved_call, call, calls
from yizhan.agent.tasks import task_turn
from yizhan.core.profile import Profile
from yizhan.plugins.workspace.api import sandbox_of
from yizhan.tools.tool import Call, Direct, Effect

pytestmark = pytest.mark.slow

DAY = {"start": "2026-03-02T00:00:00", "end": "2026-03-02T15:59:00Z"}
SAMPLES = DAY | {
    "query": "@budget --yes",
    "text": "- see you at ten",
    "title": "Review",
    "kind": "chat",
    "to": "room1",
    "chat": "room1",
    "users": ["Dli", "Dwu"],
    "day": "2026-03-02",
    "due": "2026-03-03T18:00:00",
    "todo": "T1",
    "minutes": "M1",
    "document": "doc1",
    "space": "W1",
    "path": "chart.png",
    "instance": "I1",
    "task": "K1",
    "decision": "reject",
    "remark": "No receipt",
}
WRITES = {
    *("send_message", "send_ding", "create_calendar_event", "create_todo", "complete_todo"),
    *("upload_image", "decide_approval", "transfer_approval"),
}


@pytest.fixture
async def world(start_world, clis):
    return await start_world(
        model=True, config=OWNER | {"office": {"programs": {"dingtalk": str(clis["dingtalk"].path)}}}
    )


def documented():
    """The manual's table: for each tool and platform, the command."""
    page = (Path(__file__).parents[3] / "docs/office.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `(\w+)`( \\\*)? \|([^|]*)\|([^|]*)\|([^|]*)\|$", page, re.MULTILINE)
    return {
        (name, platform): (bool(star), re.findall("`(.*?)`", cell))
        for name, star, *cells in rows
        for platform, cell in zip(("dingtalk", "feishu", "wecom"), cells, strict=True)
        if "`" in cell
    }


async def test_every_tool_runs_the_command_that_the_manual_gives_on_every_platform(world, clis):
    await world.configure(office={"programs": {platform: str(cli.path) for platform, cli in clis.items()}})
    (sandbox_of(world.space).workspace("sim:ada") / "chart.png").write_bytes(b"a picture")
    for cli in clis.values():
        cli.group("room1")
    for platform in ("dingtalk", "feishu"):
        clis[platform].wiki.nodes["doc1"] = (None, "Plan", "Ship it.")
    turn = await world.store.read(task_turn, world.space.settings(), "k", "sim:ada", "sim:ada", "", world.clock.now())
    table, ran = documented(), set()

    for tool in await world.space.toolbox.catalogue.usable(turn, Profile()):
        fields = tool.definition["function"]["parameters"]["properties"]
        for platform in fields.get("platform", {}).get("enum", ()):
            arguments = {name: SAMPLES[name] for name in fields.keys() & SAMPLES.keys()} | {"platform": platform}
            result = await tool.run(Call("k", turn, Direct(world.store)), json.dumps(arguments))
            starred, commands = table[tool.name, platform]
            assert json.loads(result.text) is not None
            assert clis[platform].calls[-1].words in commands
            assert (tool.effect is Effect.RISKY) == (tool.name in WRITES) == starred and tool.outside
            ran.add((tool.name, platform))

    assert ran == table.keys()
    assert clis["dingtalk"].uploaded == clis["feishu"].uploaded == b"a picture"
    assert [[said.text for said in cli.sent] for cli in clis.values()] == [["- see you at ten"]] * 3
    in_beijing = {"start": "2026-03-02T00:00:00+08:00", "end": "2026-03-02T23:59:00+08:00"}
    assert clis["dingtalk"].called("calendar event list")[0].flags == in_beijing
    assert clis["dingtalk"].called("todo task create")[0].flags["executors"] == "1001"


async def test_an_owner_who_asks_for_their_calendar_in_a_group_gets_it_privately(world):
    world.model.will_call(("find_tools", {"query": "calendar meetings"}))
    world.model.will_call(("use_tool", {"name": "get_calendar_events", "arguments": DAY}))
    world.model.will_say("You see the dentist at three.")

    in_the_group = await world.ada.asks("what is on my calendar today?", group="ops")

    found, events = world.model.requests[-1].tool_results
    assert "get_calendar_events" in found and events == '{"from":"calendar event list"}'
    assert "dentist" not in in_the_group and "dentist" in world.ada.received[-1]


async def test_only_owners_and_those_named_may_use_them(world, clis):
    await world.configure(tools={"trusted": ["sim:bo"]}, office=world.config["office"] | {"users": ["sim:hana"]})

    found, refused = await calls(world, world.bo, ("find_tools", {"query": "unread chats"}), ("get_unread", {}))
    assert "get_unread" not in found and "may not use" in refused and clis["dingtalk"].calls == []
    assert "conversations" in await call(world, world.hana, "get_unread")


async def test_a_write_waits_for_approval_and_a_lost_answer_is_not_called_a_failure(world, clis):
    dws, message = clis["dingtalk"], {"kind": "user", "to": "Dli", "text": "On my way"}
    assert "Bad arguments: due" in await call(world, world.ada, "create_todo", title="Pay", due="some day")
    world.model.will_call(("send_message", message))
    world.model.will_say("Sent.")
    assert "On my way" in await world.ada.asks("tell Li that I am coming") and dws.calls == []
    await world.ada.asks("/approve 1")
    assert [said.text for said in dws.sent] == ["On my way"]

    dws.failures["chat message send"] = ["crash", "signed_out"]
    assert "may have taken effect" in await approved_call(world, world.ada, 2, "send_message", **message)
    signed_out = await approved_call(world, world.ada, 3, "send_message", **message)
    assert "dws auth login" in signed_out and "may have" not in signed_out
