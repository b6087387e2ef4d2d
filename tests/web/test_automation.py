"""The pages for rules, tools, skills, quality, style and workflows."""

import io
import json
import re
import sys
import zipfile

import pytest

from tests.support import moody_mcp_server
from tests.support.console_api import WIFI, ask, do, every, upload
from tests.support.graphs import PEOPLE, install
from yizhan.plugins.skills import tables as skills
from yizhan.plugins.workflows import tables as flows
from yizhan.web.application import build_app
from yizhan.web.request_context import required_role

pytestmark = pytest.mark.slow

PAGES = ("rules", "tools", "skills", "flows", "quality", "style", "simulator", "rehearsal")
CHINESE = {"Accept-Language": "zh"}


async def test_these_pages_are_for_owners_alone(site):
    routes = [route for route in build_app(site.host).routes if set(getattr(route, "tags", ())) & set(PAGES)]
    assert {tag for route in routes for tag in route.tags} >= set(PAGES)
    assert {required_role(route.endpoint).role for route in routes} == {"owner"}


async def test_rules_are_added_imported_edited_and_removed(site):
    await do(site, "POST", "rules", WIFI)
    sheet = "关键词,回复\n停车,B2\nprinter,Floor 3\ncanteen,Noon\n".encode()
    assert await do(site, "POST", "rules/imported", data=upload("faq.csv", sheet)) == {"rules": 3, "replaced": 0}
    assert "Row 2" in await do(site, "POST", "rules/imported", data=upload("faq.csv", b"pattern,reply\na,"), status=400)
    assert await ask(site, "ada", "wifi") == "Guest-5G"
    wifi, parking, printer, _ = await every(site, "rules")
    assert (wifi["hits"], wifi["source"], parking["hits"]) == (1, "config.yaml", 0)

    await do(site, "PUT", f"rules/configured/{wifi['key']}", WIFI | {"reply": "12345"})
    await do(site, "PUT", f"rules/imported/{parking['id']}", {"pattern": "停车", "reply": "B3"})
    assert [await ask(site, "ada", text) for text in ("wifi", "哪里停车")] == ["12345", "B3"]
    assert (await do(site, "GET", "rules/trial?q=printer"))["rule"]["reply"] == "Floor 3"
    assert "RE2" in await do(site, "POST", "rules", WIFI | {"match": "regex", "pattern": "("}, status=400)
    assert "variable" in await do(site, "POST", "rules", WIFI | {"reply": "${HOME}"}, status=400)

    await do(site, "DELETE", f"rules/configured/{wifi['key']}")
    await do(site, "DELETE", f"rules/configured/{wifi['key']}", status=404)
    await do(site, "DELETE", f"rules/imported/{printer['id']}")
    assert [rule["pattern"] for rule in await every(site, "rules")] == ["停车", "canteen"]
    assert [rule["reply"] for rule in (await do(site, "GET", "rules?q=NOON"))["items"]] == ["Noon"]


async def test_blocks_take_effect_and_show_in_the_trend(site):
    bo = {"kind": "person", "subject": "sim:bo", "blocked": True}
    for entry in (bo | {"blocked": False}, bo, {"kind": "keyword", "subject": "Casino", "blocked": True}):
        await do(site, "POST", "rules/lists/entries", entry)
    await do(site, "POST", "rules/lists/entries", bo | {"subject": "sim:hana", "duration": "1h"})
    assert await ask(site, "bo", "hello") == ""
    site.world.clock.move_to(site.world.clock.now() + 86400)
    assert [await ask(site, "ada", text) for text in ("casino", "best casino")] == ["", ""]

    stopped = (await do(site, "GET", "rules/lists"))["stopped"]
    assert stopped == {"person": [0] * 12 + [1, 0], "chat": [0] * 14, "keyword": [0] * 13 + [2]}
    listed = [(each["subject"], each["blocked"]) for each in await every(site, "rules/lists/entries")]
    assert listed == [("casino", True), ("sim:bo", False), ("sim:bo", True)]
    await do(site, "POST", "rules/lists/entries/remove", bo)
    assert await ask(site, "bo", "hello")


async def test_an_intent_is_added_tried_and_removed(site):
    for phrases, found in ((["payslip"], True), ([], False)):
        await do(site, "PUT", "rules/intents", {"name": "domain.payroll", "phrases": phrases})
        assert ("domain.payroll" in (await do(site, "GET", "rules/trial?q=my payslip"))["intents"]) is found
        assert ("domain.payroll" in [each["name"] for each in await do(site, "GET", "rules/intents")]) is found


async def test_tools_are_switched_and_their_calls_are_logged(start_site):
    site = await start_site(model=True, config={"tools": {"disabled": ["ledger_*"]}})
    for enabled in (False, True):
        await do(site, "PUT", "tools/named/read_plan", {"enabled": enabled})
        assert {each["name"]: each["enabled"] for each in await do(site, "GET", "tools")}["read_plan"] is enabled
    assert "ledger_*" in await do(site, "PUT", "tools/named/ledger_query", {"enabled": True}, status=400)
    site.world.model.will_call(("read_plan", {}))
    site.world.model.will_say("Nothing.")
    await ask(site, "ada", "describe my plan")
    assert [(c["tool"], c["person"], c["state"]) for c in await every(site, "tools/calls")] == [
        ("read_plan", "sim:ada", "done")
    ]


async def test_every_tool_is_described_in_the_reader_s_language_and_to_a_model_in_english(site):
    for_models = {tool.name: tool.definition["function"]["description"] for tool in site.world.space.hooks.tools}
    english, chinese = await do(site, "GET", "tools"), await do(site, "GET", "tools", headers=CHINESE)
    offered = (await do(site, "GET", "flows/palette", headers=CHINESE))["tools"]

    assert {each["name"]: each["description"] for each in english} == for_models
    assert {"browser_open", "get_weather"} <= for_models.keys()
    shown = [each["description"] for each in chinese] + [each["about"] for each in offered]
    assert [text for text in shown if not text.endswith("。") or re.search(r"\b(the|an?|to)\b", text)] == []


async def test_mcp_servers_are_listed_without_being_started_and_are_checked_on_request(start_site, tmp_path):
    (starts := tmp_path / "starts").touch()
    words = [moody_mcp_server.__file__, str(starts)]
    servers = {"moody": {"command": sys.executable, "args": words}, "a.b/c": {"command": "no-such-program"}}
    site = await start_site(config={"mcpServers": servers})
    assert [each["tools"] for each in await do(site, "GET", "tools/servers")] == [[], []]
    assert starts.read_text() == ""
    assert "save" in await do(site, "POST", "tools/servers/moody/check")
    assert "moody_save" in [each["name"] for each in (await do(site, "GET", "tools/servers"))[0]["tools"]]
    refusal = await do(site, "POST", "tools/servers/a.b%2Fc/check", status=400, headers=CHINESE)
    assert refusal == "无法连接 MCP 服务器 a.b/c（No such file or directory）。请检查 mcpServers 中它的配置。"
    await do(site, "PUT", "tools/servers/a.b%2Fc", {"enabled": False})
    assert [each["enabled"] for each in await do(site, "GET", "tools/servers")] == [True, False]


async def test_skills_are_installed_overruled_and_deleted(site):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("haiku/SKILL.md", "---\nname: haiku\ndescription: Write a haiku\n---\nThree lines.")
    assert await do(site, "POST", "skills", data=upload("a.zip", packed.getvalue())) == ["haiku"]
    assert "not a zip" in await do(site, "POST", "skills", data=upload("a.zip", b"no"), status=400)
    await site.world.store.write(skills.put, skills.Skill("ode", "An ode", author="sim:bo", published=True), "", 0)
    for each in await every(site, "skills"):
        await do(site, "PUT", f"skills/{each['id']}", {"enabled": False})
    haiku, ode = await every(site, "skills")
    assert [(each["enabled"], each["published"]) for each in (haiku, ode)] == [(False, True), (False, False)]
    await do(site, "DELETE", f"skills/{haiku['id']}")
    await do(site, "POST", "skills/scan")
    assert await every(site, "skills") == [ode]


async def test_feedback_and_routes_are_shown_with_what_was_asked(start_site):
    site = await start_site(model=True, config={"agent": {"mode": "router"}})
    site.world.model.will_say(json.dumps({"specialist": "ledger", "confidence": 0.9}))
    site.world.model.will_say("Very.")
    await ask(site, "ada", "am I being frugal?")
    await ask(site, "ada", "/bad too kind")
    (opinion,), (route,) = await every(site, "quality/feedback"), await every(site, "quality/routes")
    assert (opinion["reply"], opinion["opinion"]["note"]) == ("Very.", "too kind")
    assert route["question"] == opinion["question"] == "am I being frugal?"
    (ledger,) = (await do(site, "GET", "quality/routing"))["specialists"]
    assert (ledger["specialist"], ledger["turns"], ledger["bad"]) == ("ledger", 1, 1)


async def test_a_style_is_learned_scored_and_rolled_back(start_site):
    site = await start_site(model=True)
    site.world.model.default = lambda request: "yep~"
    assert "it takes 10" in await do(site, "POST", "style/versions", status=400)
    for number in range(20):
        await site.world.ada.says(f"can you check invoice {number}?", backlog=True)
        await site.world.ada.says(f"yep {number}~", own=True)
    for key, version in (("a", 1), ("a", 1), ("b", 2), ("c", 3)):
        _, learned = await site.call("owner", "POST", "/api/style/versions", headers={"Idempotency-Key": key})
        assert learned["id"] == version
    await do(site, "PUT", "style", {"version": 2})
    score = await do(site, "POST", "style/scores", {"replies": 1})
    versions = [(e["version"]["id"], e["version"]["active"], e["score"]) for e in await every(site, "style/versions")]
    assert versions == [(3, False, None), (2, True, score), (1, False, None)]
    assert "tilde" in (await do(site, "GET", "style"))["instruction"]
    await do(site, "PUT", "style", {"version": 0})
    assert await do(site, "GET", "style") is None


async def test_a_run_is_started_cancelled_resumed_and_reset(start_site):
    site = await start_site(config=PEOPLE)
    world = site.world
    install(world.home.path, "expense")
    install(world.home.path, "broken", {"nodes": [{"id": "a", "type": "no-such-type"}]})
    assert [bool(each["problem"]) for each in await do(site, "GET", "flows")] == [True, False]
    assert "amount" in await do(site, "POST", "flows/runs", {"flow": "expense"}, status=400)
    run = (await do(site, "POST", "flows/runs", {"flow": "expense", "inputs": {"amount": "860", "reason": "train"}}))[
        "id"
    ]

    async def once_waiting():
        await world.until(lambda: world.store.read_blocking(flows.get, run).state == "waiting")
        return {each["id"]: each["progress"] for each in (await do(site, "GET", f"flows/runs/{run}"))["nodes"]}

    assert (await once_waiting())["finance"]["state"] == "waiting"
    assert "860 for train" in (await do(site, "GET", f"flows/runs/{run}/values?node=claim")).values()
    await do(site, "POST", f"flows/runs/{run}/cancel")
    assert [each["id"] for each in (await do(site, "GET", "flows/runs?state=cancelled"))["items"]] == [run]
    await do(site, "POST", f"flows/runs/{run}/resume", {"reset": ["claim"]})
    nodes = await once_waiting()
    assert [nodes[name]["generation"] for name in ("large", "claim", "finance")] == [0, 1, 1]
