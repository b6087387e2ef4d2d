"""The ways to start a run, shown on the examples."""

import base64
import hashlib
import hmac
import json

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from tests.support.graphs import PEOPLE, end, graph, install, node, run
from yizhan.core.channel import Callback
from yizhan.jobs.work import is_scheduled
from yizhan.plugins.workflows import tables as flows
from yizhan.plugins.workflows.schedules import StartScheduledFlow

pytestmark = pytest.mark.slow

SECRET = "a-secret-of-some-length"
PICTURE = b"\x89PNG a horse"


@pytest.fixture
async def services():
    """Stands in for SearXNG, Open-Meteo and an image API, and gives the `tools` section that uses it."""

    async def answer(request):
        daily = {"weather_code": [61], "temperature_2m_min": [4], "temperature_2m_max": [11], "time": ["2026-03-03"]}
        now = {"weather_code": 3, "temperature_2m": 6, "wind_speed_10m": 9}
        form = await request.post()
        edited = form["image"].file.read() + f" {form['prompt']}, {form['quality']}".encode() if form else b""
        bodies = {
            "/search": {
                "results": [{"title": request.query.get("q"), "url": "https://example.com", "content": "Early"}]
            },
            "/v1/search": {"results": [{"name": request.query.get("name"), "latitude": 30, "longitude": 120}]},
            "/v1/forecast": {"current": now, "daily": daily | {"precipitation_probability_max": [80]}},
            "/images/generations": {"data": [{"b64_json": base64.b64encode(PICTURE).decode()}]},
            "/images/edits": {"data": [{"b64_json": base64.b64encode(edited).decode()}]},
        }
        return web.json_response(bodies[request.path])

    application = web.Application()
    application.router.add_route("*", "/{path:.*}", answer)
    async with TestServer(application) as server:
        url = str(server.make_url(""))
        yield {
            "web_search": {"provider": "searxng", "base_url": url},
            "weather": {"base_url": url, "places_url": url},
            "images": {"base_url": url, "model": "painter"},
        }


async def test_the_morning_digest_comes_on_its_schedule(office, services):
    install(office.home.path, "morning-digest")
    morning = {"flow": "morning-digest", "cron": "30 7 * * 1-5", "run_as": "sim:ada", "inputs": {"topic": "tea"}}
    await office.configure(tools=services, flows={"schedules": {"morning": morning}})
    office.model.default = "- The harvest is early."

    await office.advance(hours=21, minutes=29)
    assert office.ada.received == []
    await office.advance(minutes=2)
    (digest,) = office.ada.received
    assert all(part in digest for part in ("tea, 2026-03-03", "The harvest is early.", "Shanghai: overcast"))
    assert "tea news 2026-03-03" in office.model.requests[0].user_text
    assert office.model.requests[0].tools == []

    await office.restart(down_for=3 * 86400)
    await office.settle()
    assert len(office.ada.received) == 2
    await office.configure(flows={})
    assert not await office.store.read(is_scheduled, StartScheduledFlow("morning"))


async def test_a_schedule_that_cannot_start_says_so_and_stays(office):
    await office.configure(flows={"schedules": {"daily": {"flow": "gone", "cron": "0 11 * * *", "run_as": "sim:ada"}}})
    await office.advance(hours=2)
    assert "There is no workflow 'gone'" in office.ada.received[0]
    install(office.home.path, "gone", graph([node("say", "send_message", text="Back.")]))
    await office.advance(days=1)
    assert office.ada.received[1:] == ["Back."]


async def test_an_image_is_made_edited_and_sent(office, services):
    await office.configure(tools=services)
    nodes = [
        node("draw", "image_generator", prompt="A horse"),
        node("edit", "image_generator", prompt="saddled", quality="high"),
        node("send", "send_message", text="A horse"),
    ]
    edges = ["draw -> edit.source_image", "edit -> send.files"]
    assert (await run(office, graph(nodes, edges)))["state"] == "completed"
    assert [(file.kind, file.data) for file in office.files("ada")] == [("image", PICTURE + b" saddled, high")]


async def test_a_drawn_picture_that_was_overwritten_waits_before_it_is_sent_for_editing(office, services):
    await office.configure(tools=services)
    nodes = [
        node("draw", "image_generator", prompt="A horse"),
        node("path", "template_renderer", template="{{ drawn[0] }}"),
        node("spoil", "file_writer", content="RIFF and a private figure"),
        node("edit", "image_generator", prompt="saddled"),
    ]
    edges = ["draw -> path.drawn", "path -> spoil.file_path", "spoil -> edit.source_image"]
    assert (await run(office, graph(nodes, edges)))["state"] == "waiting"
    assert "could send this outside" in office.ada.received[-1]


async def test_an_expense_waits_days_for_finance(office):
    install(office.home.path, "expense")
    assert "Approved by the rule for small claims: 35 for lunch" in await office.bo.asks(
        "/flow expense amount=35 reason=lunch"
    )
    await office.bo.asks("/flow expense reason=train to *Beijing* amount=860")
    assert "860 for train to *Beijing*" in office.hana.received[0]
    assert "Nothing with that number" in await office.bo.asks("/approve 1")
    assert "finance waits for approval 1" in await office.bo.asks("/flow show 2")
    assert "There is no run 2" in await office.hana.asks("/flow cancel 2")

    await office.restart(down_for=3 * 86400)
    await office.hana.asks("/approve 1")
    assert office.bo.received[-1].endswith("Approved by hana: 860 for train to *Beijing*")

    await office.bo.asks("/flow expense amount=900 reason=wine")
    await office.hana.asks("/reject 2 not work")
    assert office.bo.received[-1].endswith("Not approved: 900 for wine (not work)")
    await office.bo.asks("/flow expense amount=900 reason=hotel")
    await office.advance(days=8)
    assert office.bo.received[-1].endswith("Not approved: 900 for hotel (expired)")


async def test_the_weekly_report_lists_what_went_unanswered(start_world):
    weekly = {"flow": "unanswered", "cron": "0 9 * * 1", "run_as": "sim:ada"}
    world = await start_world(config=PEOPLE | {"flows": {"schedules": {"weekly": weekly}}})
    install(world.home.path, "unanswered")
    for person in (world.bo, world.hana):
        await person.asks("Where is the bicycle parking?")

    await world.advance(days=14)
    report, quiet = world.ada.received
    assert "1. Where is the bicycle parking? (asked by 2)" in report
    assert quiet == "No question went unanswered this week."


async def test_chat_offers_only_what_a_person_may_start(office):
    install(office.home.path, "expense")
    install(office.home.path, "unanswered")
    install(office.home.path, "broken", graph([node("a", "wiat")], allow=["*"]))

    listed = await office.bo.asks("/flow")
    assert ("/flow expense amount=… reason=…" in listed, "unanswered" in listed) == (True, False)
    for name in ("unanswered", "broken", "../config"):
        assert "that you may start" in await office.bo.asks(f"/flow {name}")
    assert "There is no type 'wiat'" in await office.ada.asks("/flow broken")
    assert "needs the input reason" in await office.bo.asks("/flow expense amount=5")
    assert "is not an input" in await office.bo.asks("/flow expense amont=5 reason=x")
    assert await office.store.read(flows.page) == []


async def test_a_private_result_or_an_error_leaves_a_group_for_the_starters_chat(office):
    nodes = [node("read", "text_file_reader", file_path="pay.txt"), end("text")]
    install(office.home.path, "pay", graph(nodes, ["read -> end.text"]))
    await office.ada.asks("/flow pay", group="team")
    assert "pay (run 1) failed. Node read: 'pay.txt' cannot be used" in office.ada.received[0]

    await run(office, graph([node("write", "file_writer", file_path="pay.txt", content="9000")]))
    await office.ada.asks("/flow resume 1", group="team")
    assert "pay (run 1) is done.\n\n9000" in office.ada.received
    assert not any(private in str(office.received("team")) for private in ("9000", "pay.txt"))


async def test_the_agent_starts_and_inspects_a_run(office):
    install(office.home.path, "expense")
    office.model.will_call(("list_workflows", {}))
    office.model.will_call(("start_workflow", {"name": "expense", "inputs": {"amount": 500, "reason": "a desk"}}))
    office.model.will_call(("show_workflow_run", {"run": 1}))
    office.model.will_say("Filed.")
    await office.bo.asks("please file my claim for the desk")

    listed, _, shown = office.model.requests[-1].tool_results
    assert (json.loads(listed)["workflows"][0]["name"], json.loads(shown)["run"]) == ("expense", 1)
    await office.hana.asks("/approve 1")
    assert office.bo.received[-1].endswith("Approved by hana: 500 for a desk")


async def test_a_workflow_cannot_start_itself(office):
    install(
        office.home.path, "loop", graph([node("a", "tool_call", tool="start_workflow", arguments={"name": "loop"})])
    )
    assert "only through the nodes" in await office.ada.asks("/flow loop")


async def test_a_webhook_takes_a_signed_request_once(office):
    install(office.home.path, "expense")
    hook = {"flow": "expense", "run_as": "sim:bo", "secret": SECRET}
    await office.configure(flows={"webhooks": {"claims": hook, "other": hook}})
    taker, claim = dict(office.space.hooks.webhooks)["flows"], b'{"amount": 500, "reason": "a desk"}'

    async def post(body=claim, *, to="claims", age=0, secret=SECRET, sent=None):
        stamp = str(int(office.clock.now()) - age)
        signed = hmac.new(secret.encode(), f"{stamp}.claims.".encode() + body, hashlib.sha256).hexdigest()
        headers = {"x-yizhan-timestamp": stamp, "x-yizhan-signature": signed}
        return (await taker.callback(Callback("POST", to, {}, headers, sent or body))).status

    wrong = [{"secret": "guess"}, {"age": 301}, {"age": -301}, {"sent": b"{}"}, {"to": "other"}, {"to": "none"}]
    assert [await post(**each) for each in wrong] == [401] * 6
    assert [await post(b"[1]"), await post(b"{}"), await post(), await post()] == [400, 400, 202, 409]
    await office.settle()
    assert len(office.hana.received) == 1
