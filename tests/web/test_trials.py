"""The simulator and rehearsal, and the browser's part in these."""

import asyncio
import json
import tempfile
from pathlib import Path

import pytest
from playwright.async_api import expect

from tests.support.browser import axe_findings
from tests.support.console_api import WIFI, ask, do, every, upload
from tests.support.graphs import PEOPLE
from yizhan.db.signals import MAY_HAVE_MISSED
from yizhan.pipeline.tables import traces

pytestmark = pytest.mark.slow


@pytest.fixture
def scratch(monkeypatch):
    # Not under tmp_path, which would make a socket's path too long.
    with tempfile.TemporaryDirectory() as folder, monkeypatch.context() as patch:
        patch.setattr(tempfile, "tempdir", folder)
        yield Path(folder)


async def rehearse(site, proposal, document=None):
    fields = {"proposal": json.dumps(proposal)}
    await do(site, "POST", "rehearsal", data=upload(*document, "documents", **fields) if document else fields)
    async with asyncio.timeout(30):
        while (found := await do(site, "GET", "rehearsal"))["state"] == "running":
            await asyncio.sleep(0.05)
    return found


async def test_the_simulator_speaks_as_anyone_and_leaves_nothing(start_site, scratch):
    site = await start_site(config=PEOPLE)
    await site.world.add_document("budget.md", "# Budget\nThe travel budget is 9000 yuan.", "finance")

    async def say(sender, text="What is the travel budget?", **more):
        return await do(site, "POST", "simulator/messages", {"sender": sender, "text": text, **more})

    hana = await say("sim:hana", group="lobby", mention=True)
    assert [reply["chat"] for reply in hana["replies"] if "9000" in reply["text"]] == ["hana"]
    assert any("budget.md" in line for line in hana["trace"])
    assert (await say("bo"))["verdict"] == "unknown"
    assert "nobody" in await do(site, "POST", "simulator/messages", {"sender": "x:1", "text": "hi"}, status=400)
    await say("bo", "remind me in 20 minutes to stretch")
    assert "stretch" in (await do(site, "POST", "simulator/time", {"seconds": 3600}))["replies"][0]["text"]
    assert len(await do(site, "GET", "simulator")) == 4
    await site.secret("second", role="owner")
    assert await site.get("second", "/api/simulator") == []
    assert (site.world.replies, await site.world.store.read(traces.latest, 1)) == ([], [])

    assert list(scratch.glob("yizhan-simulation-*"))
    await do(site, "DELETE", "simulator")
    await site.world.until(lambda: not list(scratch.glob("yizhan-simulation-*")))


async def test_the_simulator_follows_every_part_of_the_setup_and_keeps_its_copy_while_people_merely_talk(start_site):
    site = await start_site(config={"people": {"groups": {"hr": ["sim:hana"]}}, "handoff": {"to": "hr"}})
    world, block = site.world, {"kind": "keyword", "subject": "wifi", "blocked": True}

    async def say(text):
        turn = await do(site, "POST", "simulator/messages", {"sender": "bo", "text": text})
        return turn["fresh_copy"], " ".join(reply["text"] for reply in turn["replies"] if reply["chat"] == "bo")

    await do(site, "POST", "rules/lists/entries", block)
    assert await say("wifi") == (False, "")
    await do(site, "POST", "rules", WIFI)
    await do(site, "POST", "rules/lists/entries/remove", block)
    assert await say("wifi") == (True, "Guest-5G")
    await do(site, "POST", "rules/lists/entries", block)
    assert await say("wifi") == (True, "")
    await world.add_document("leave.md", "# Leave\nAnnual leave is 12 days.")
    assert "12 days" in (await say("How many days is annual leave?"))[1]

    await world.ada.asks("Where is the bicycle parking?")
    await world.hana.asks("/answer 1 Behind the gym.")
    await world.advance(minutes=30)
    assert not (await say("hello"))[0]
    await world.hana.asks("/share 1 everyone")
    assert "gym" in (await say("Where is the bicycle parking?"))[1]


async def test_a_simulation_ends_when_someone_is_erased(site, scratch):
    await site.world.ada.asks("I like jazz")
    await do(site, "POST", "simulator/time", {"seconds": 1})
    assert list(scratch.glob("yizhan-simulation-*"))

    await do(site, "POST", "people/erase", {"identity": "sim:ada"})

    await site.world.until(lambda: not list(scratch.glob("yizhan-simulation-*")))


async def test_a_simulation_ends_when_an_erasure_may_have_been_missed(site, scratch):
    await do(site, "POST", "simulator/time", {"seconds": 1})
    assert list(scratch.glob("yizhan-simulation-*"))
    site.world.store.signals.notify_local([(MAY_HAVE_MISSED, "")])
    await site.world.until(lambda: not list(scratch.glob("yizhan-simulation-*")))


async def test_an_idle_simulation_is_thrown_away(site, scratch, monkeypatch):
    monkeypatch.setattr("yizhan.web.trials.IDLE_SECONDS", 0.01)
    await do(site, "POST", "simulator/time", {"seconds": 1})
    await site.world.until(lambda: not list(scratch.glob("yizhan-simulation-*")))
    assert await do(site, "GET", "simulator") == []


async def test_documents_are_rehearsed_against_a_pin(site, scratch):
    await do(site, "POST", "knowledge/documents", data=upload("leave.md", b"# Leave\nAnnual leave is 12 days."))
    assert "12 days" in await ask(site, "ada", "How many days is annual leave?")
    pin = await do(site, "POST", "rehearsal/pins", {"chat": "sim:ada", "trace": (await site.world.last_trace()).id})

    found = await rehearse(site, {"hours": None}, ("../leave.md", b"# Leave\nAnnual leave is 15 days."))

    assert found["findings"]["broken_pins"] == [pin["id"]]
    (turn,) = await every(site, "rehearsal/turns")
    assert "12 days" in turn["before_html"] and "15 days" in turn["after_html"]
    assert not list(scratch.rglob("leave.md"))
    await do(site, "DELETE", f"rehearsal/pins/{pin['id']}")
    assert "No conversation is pinned" in (await rehearse(site, {"hours": None}))["problem"]


async def test_a_candidate_config_keeps_its_secrets_hidden_and_spending_is_capped(start_site):
    site = await start_site(model=True, config={"rules": [WIFI]})
    site.world.model.default = lambda request: "A bird."
    for text in ("wifi", "describe a heron"):
        await ask(site, "ada", text)
    config, stored = await do(site, "GET", "rehearsal/config"), site.world.home.config_file.read_text()
    assert site.world.model.settings()["api_keys"][0] not in config["text"]
    config["text"] = config["text"].replace("Guest-5G", "Guest-6G")

    assert (await do(site, "POST", "rehearsal/estimate", {"config": config}))["turns"] == 2
    assert "the cap is 1" in (await rehearse(site, {"config": config, "max_tokens": 1}))["problem"]
    assert (await rehearse(site, {"config": config}))["findings"]["counts"] == {"changed": 1, "same": 1}
    assert site.world.home.config_file.read_text() == stored

    site.world.model.hold()
    await do(site, "POST", "rehearsal", data={"proposal": "{}"})
    await do(site, "POST", "rehearsal", data={"proposal": "{}"}, status=409)
    await do(site, "DELETE", "rehearsal")
    site.world.model.release()
    assert (await do(site, "GET", "rehearsal"))["state"] == "none"
    await site.world.configure(rules=[])
    await do(site, "POST", "rehearsal/estimate", {"config": config}, status=409)


async def test_a_rehearsal_shows_only_what_the_rule_changes_and_the_simulator_follows_in_a_browser(start_site, browser):
    site = await start_site(
        config={"rules": [WIFI], "people": {"groups": {"hr": ["web:staff"]}}, "handoff": {"to": "hr"}}
    )
    world, shed = site.world, "Is there a bicycle shed?"
    for text in ("wifi", shed):
        await ask(site, "ada", text)
    await world.advance(60)
    await do(site, "POST", "inbox/1/decision", {"approve": True, "text": "Behind the gym.", "audience": ["everyone"]})
    await world.advance(60)
    assert "gym" in await ask(site, "bo", shed)
    page = await site.open(browser, "owner", "rehearsal")

    async def rehearse_rule(pattern):
        await page.get_by_label("Pattern").fill(pattern)
        await page.get_by_role("button", name="Estimate").click()
        await expect(page.get_by_role("dialog")).to_contain_text("Turns to replay: 3. Estimate: no model calls.")
        await page.get_by_role("button", name="Start", exact=True).click()
        await expect(page.get_by_text("Side by side")).to_be_visible(timeout=30_000)

    await page.get_by_label("Match").select_option("exact")
    await page.get_by_label("Reply").fill("<b>Office-6G</b>")
    await rehearse_rule("zeppelin")
    await expect(page.get_by_text("No answer would change")).to_be_visible()
    await page.get_by_role("button", name="New rehearsal").click()
    await rehearse_rule("wifi")
    await expect(page.locator(".rehearsal-side .prose")).to_have_text(["Guest-5G", "<b>Office-6G</b>"])
    assert await axe_findings(page) == []
    await page.get_by_role("button", name="Pin", exact=True).click()
    await expect(page.locator(".toast")).to_contain_text("pin 1")

    block = {"kind": "keyword", "subject": "wifi", "blocked": True}
    await do(site, "POST", "rules/lists/entries", block)
    simulator = await site.open(browser, "owner", "simulator")
    await simulator.get_by_label("Message", exact=True).fill("wifi")
    await simulator.keyboard.press("Enter")
    await expect(simulator.get_by_role("log")).to_contain_text("Silent", timeout=30_000)
    await page.get_by_role("button", name="Add this rule").click()
    await expect(page.get_by_text("The rule is now in force")).to_be_visible()
    await do(site, "POST", "rules/lists/entries/remove", block)
    await simulator.get_by_label("Message", exact=True).fill("wifi")
    await simulator.get_by_role("button", name="Send").click()
    await expect(simulator.locator(".simulator-bubble p")).to_have_text(
        ["wifi", "wifi", "<b>Office-6G</b>"], timeout=30_000
    )
    await expect(simulator.get_by_role("log")).to_contain_text("this is a fresh copy")
    assert len(world.ada.received) == 3
