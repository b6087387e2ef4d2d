"""The overview's sums, the periodic report and the log."""

import logging

import pytest
from playwright.async_api import expect

from yizhan.jobs.tables import jobs
from yizhan.plugins.reports.jobs import UsageReport
from yizhan.web.recent_log import LONGEST_LINE, MOST_LINES, recent_lines
from yizhan.web.tables import hourly

log = logging.getLogger("yizhan.test")


async def test_charts_show_the_same_before_and_after_the_hours_are_summed(start_site):
    site = await start_site(config={"rules": [{"match": "exact", "pattern": "wifi", "reply": "Guest"}]})
    world = site.world
    await world.ada.asks("wifi")
    await world.advance(hours=14, minutes=1)  # Just past midnight in Shanghai.
    await world.ada.asks("wifi")
    await world.advance(minutes=30)
    await world.bo.asks("When does the shuttle bus leave?")
    await world.bo.asks("lunch anyone", group="all", mentioned=False)

    assert await world.store.read(hourly.is_behind)
    before = await site.get("owner", "/api/overview/activity")
    days = [[day["totals"][kind] for kind in ("answered", "unknown", "ignored")] for day in before["periods"]]
    assert days == [[0, 0, 0]] * 5 + [[1, 0, 0], [1, 1, 1]]
    await world.advance(hours=1)
    assert not await world.store.read(hourly.is_behind)
    assert await site.get("owner", "/api/overview/activity") == before
    assert (await site.get("owner", "/api/overview/activity?span=day"))["totals"] == before["totals"]
    latest = (await site.get("owner", "/api/overview/decisions"))[0]
    assert (latest["asked"], latest["verdict"]) == ("lunch anyone", "ignored")


async def test_only_answers_count_as_answers(start_site, browser, caplog):
    caplog.set_level(logging.INFO, "yizhan")
    site = await start_site(config={"rules": [{"pattern": "wifi", "reply": "Guest"}], "chat": {"merge_window": 5}})
    world = site.world
    await world.ada.asks("wifi")
    await world.ada.says("When does the shuttle bus leave?")
    for text in ("/stop", "/new", "/delete 1", "thanks"):
        await world.ada.asks(text)
    await world.bo.asks("", attachments=(await world.attachment("file", b"\0\1", "a.bin"),))

    totals = (await site.get("owner", "/api/overview/activity"))["totals"]
    assert [totals[kind] for kind in ("answered", "failed", "other", "ignored")] == [1, 2, 4, 0]
    metrics = (await site.get("owner", "/metrics")).decode()
    assert 'yizhan_recent_turns{space="main",verdict="answered"} 1.0' in metrics
    page = await site.open(browser, "owner", "overview")
    await expect(page.locator(".stats .card").filter(has_text="Share answered")).to_contain_text("33%")
    await world.advance(hours=1)
    assert "(1 answered, 0 not known, 0 held, 0 ignored, 2 stopped or unreadable, 4 commands" in caplog.text


async def test_a_cost_with_no_price_is_not_known_and_a_price_of_nothing_is_0(start_site, browser):
    site = await start_site(model=True, config={"memory": {"digest": False}})
    world, unpriced = site.world, site.world.model.settings() | {"price": None}
    await world.configure(models=[unpriced])
    world.model.will_say("Paris.")
    await world.ada.asks("What is the capital of France?")

    assert "cost: not known" in await world.ada.asks("/why")
    assert (await site.get("owner", "/api/overview/activity"))["totals"]["cost"] is None
    assert b"yizhan_recent_cost{" not in await site.get("owner", "/metrics")
    page = await site.open(browser, "owner", "overview")
    await expect(page.locator(".stats .card").filter(has_text="Cost")).to_contain_text("–no price is set for 1 of 1")

    await world.configure(models=[unpriced | {"price": {"input": 0, "output": 0}}])
    world.model.will_say("Rome.")
    await world.ada.asks("What is the capital of Italy?")
    assert "cost: 0" in await world.ada.asks("/why")


async def test_a_report_follows_activity_once_and_an_idle_server_has_none_waiting(start_world, caplog):
    caplog.set_level(logging.INFO, "yizhan")
    world = await start_world(model=True, config={"memory": {"digest": False}})
    assert not await world.store.read(jobs.is_waiting, UsageReport.kind, UsageReport.kind)
    world.model.will_say("Paris.")
    await world.ada.asks("What is the capital of France?")
    await world.restart()
    await world.advance(days=1)
    (report,) = [line for line in caplog.messages if "last report" in line]
    assert "turns: 1 (" in report
    assert "model calls: 1;" in report
    assert not await world.store.read(jobs.is_waiting, UsageReport.kind, UsageReport.kind)


async def test_the_log_is_scrubbed_bounded_filtered_and_paged(site):
    for number in range(MOST_LINES + 5):
        log.warning("line %d", number)
    site.world.space.secrets.add("sk-known-early")
    log.error("%s sk-known-early %s", "x" * (LONGEST_LINE // 2 - 8), "y" * LONGEST_LINE)
    log.error("then sk-known-late")
    site.world.space.secrets.add("sk-known-late")

    assert len(recent_lines()) == MOST_LINES
    late, long = (line["text"] for line in (await site.get("owner", "/api/logs?level=40"))["items"])
    assert late == "then [secret]"
    assert "sk-" not in long
    assert len(long) == pytest.approx(LONGEST_LINE, abs=10)
    assert (await site.get("owner", "/api/logs?q=known-late"))["items"] == []
    first = await site.get("owner", "/api/logs?q=LINE&limit=1")
    second = await site.get("owner", f"/api/logs?q=LINE&limit=1&cursor={first['next']}")
    assert [page["items"][0]["text"] for page in (first, second)] == ["line 1004", "line 1003"]
