"""What the server says comes in its reader's language."""

import json
import re

import pytest
from aiohttp import FormData

from yizhan.core import catalogues
from yizhan.core.language import Phrase
from yizhan.identity.tables import audit
from yizhan.web.language import best_language

ZH = {"Accept-Language": "zh-CN,zh;q=0.9,en;q=0.8"}
RUSSIAN = {
    "There is no account {name!r}.": "Нет учётной записи «{name}».",
    "There is nothing to explain yet.": "Пока нечего объяснять.",
    "Answered: {reason}": "Отвечено: {reason}",
    "the command /{name}": "команда /{name}",
    "No model was used.": "Модель {wrong} не использовалась.",
    "{n} {n:day|days}": "{n} {n:день|дня|дней}",
}


async def refused(site, method, path, body=None, name="owner", headers=ZH):
    status, answer = await site.call(name, method, path, json=body, headers=headers)
    assert status >= 400
    return answer["error"]


async def test_refusals_are_in_chinese(site):
    assert await refused(site, "GET", "/api/accounts", name=None) == {"message": "请登录，或提供 API 令牌。"}
    assert (await refused(site, "GET", "/api/accounts", name="ada"))["message"].startswith("只有所有者")
    assert (await refused(site, "GET", "/api/nothing"))["message"] == "这个地址上没有内容。"
    assert (await refused(site, "DELETE", "/api/accounts/bo"))["message"].startswith("没有“bo”这个账号。")
    english = await refused(site, "DELETE", "/api/accounts/bo", headers={})
    assert english["message"].startswith("There is no account 'bo'. ")


async def test_mistakes_come_by_field_in_plain_words(site):
    error = await refused(site, "POST", "/api/accounts", {"name": "x" * 101, "role": "king"})
    assert error["fields"] == {"name": "最多只能有 100 个字符。", "role": "请从中选一个：member, staff, owner。"}

    channel = {"id": "my bot", "type": "telegram", "keys": {"token": "a b"}}
    fields = (await refused(site, "POST", "/api/setup/channels", channel, headers={}))["fields"]
    assert fields["id"].startswith("Use up to 40 of the letters a to z")
    assert fields["keys.token"].startswith("Copy the whole token from @BotFather")

    general = await site.get("owner", "/api/settings/general") | {"timezone": "Mars/Base"}
    error = await refused(site, "PUT", "/api/settings/general", general)
    assert error["fields"] == {"timezone": "没有“Mars/Base”这个时区：请使用 Asia/Shanghai 或 UTC 这样的名称。"}
    assert error["message"].startswith("config.yaml 第 ")


async def test_no_route_refuses_an_empty_or_mistyped_body_in_english_or_in_a_programmers_words(site):
    paths = (await site.get("owner", "/api/openapi.json"))["paths"]
    errors = []
    for path, methods in paths.items():
        for method, route in methods.items():
            schema = route.get("requestBody", {}).get("content", {}).get("application/json")
            if schema and path.startswith("/api/"):
                errors.append(await refused(site, method, re.sub(r"{.*?}", "-", path), [1]))
    assert len(errors) > 40
    assert [each for each in errors if re.search(r"[A-Za-z]+ [a-z]+ [a-z]+|\^|\$", each["message"])] == []


async def test_each_mistake_in_the_config_has_its_line_and_no_path(site):
    file = await site.get("owner", "/api/settings/file")
    text = "language: xx\nchat: {merge_windo: 1}\nweb: {port: many}\n"
    error = await refused(site, "POST", "/api/settings/file/check", {"text": text, "version": file["version"]})
    assert sorted(error["message"].splitlines()) == [
        "config.yaml 第 1 行：language：请从中选一个：en, zh。",
        "config.yaml 第 2 行：chat.merge_windo：没有这个配置项。最接近的是 `merge_window`。",
        "config.yaml 第 3 行：web.port：请填写整数。",
    ]


async def test_stray_spaces_are_trimmed_and_the_audit_log_is_in_chinese(site):
    assert (await site.call("owner", "POST", "/api/accounts", json={"name": " bo\u3000", "role": "staff"}))[0] == 201
    await site.world.store.write(audit.add, "web:owner", "some_plugins_route", "/api/x 3 (in sales)", 0)
    _, log = await site.call("owner", "GET", "/api/audit", headers=ZH)
    assert [(each["title"], each["detail"], each["space"]) for each in log["items"]] == [
        ("some plugins route", "3", "sales"),
        ("添加账号", "bo，角色为客服", None),
    ]
    assert (log["items"][1]["action"], log["items"][1]["target"]) == ("add_account", "/api/accounts bo as staff")


async def test_a_stored_reason_why_a_document_was_not_read_follows_each_reader(site):
    form = FormData()
    form.add_field("file", b"%PDF-1.4 cut short", filename="plan.pdf")
    await site.call("owner", "POST", "/api/knowledge/documents", data=form)

    async def problem(headers):
        _, found = await site.call("owner", "GET", "/api/knowledge/documents", headers=headers)
        return found["items"][0]["failures"][0]["problem"]

    assert await problem(ZH) == "文件已损坏（无法作为 PDF 打开）。请打开它，另存一份后再用。"
    assert (await problem({})).startswith("The file is damaged (it does not open as a PDF). ")


@pytest.mark.parametrize(
    ("accepted", "language"),
    [("zh-TW", "zh"), ("fr, zh;q=0.5, en;q=0.4", "zh"), ("en;q=0.1, ZH", "zh"), ("zh;q=0", "en"), (";q=x,../..", "en")],
)
def test_the_language_is_the_most_wanted_one_that_has_a_catalogue(accepted, language):
    assert best_language(accepted) == language


@pytest.fixture
async def russian(world, monkeypatch):
    """One file in the home, and a restart."""
    monkeypatch.setattr(catalogues, "_added", [])
    (folder := world.home.config_file.parent / "locales").mkdir()
    (folder / "ru.json").write_text(json.dumps(RUSSIAN))
    await world.restart()
    yield world
    for cached in (catalogues.languages, catalogues.catalogue, catalogues.finder):
        cached.cache_clear()


async def test_a_third_language_in_the_config_needs_only_its_catalogue(russian):
    await russian.configure(language="ru")
    assert await russian.ada.asks("/why") == "Пока нечего объяснять."
    await russian.ada.asks("remind me in 2 hours to call the bank")
    await russian.ada.asks("/help")
    why = (await russian.ada.asks("/why")).splitlines()
    assert why[:2] == ["Отвечено: команда /help", "No model was used."]
    assert [Phrase("{n} {n:day|days}").say("ru", n=n) for n in (21, 3, 11)] == ["21 день", "3 дня", "11 дней"]


async def test_a_person_can_choose_a_third_language_for_themselves(russian):
    assert "ru (русский)" in await russian.ada.asks("/language")
    await russian.ada.asks("/language RU")
    await russian.ada.asks("停车场在哪里？")
    await russian.ada.asks("/help")
    assert (await russian.ada.asks("/why")).startswith("Отвечено")
    assert await russian.person("bo").asks("/why") == "There is nothing to explain yet."
    await russian.ada.asks("/language auto")
    assert (await russian.ada.asks("/why")).startswith("Answered")


async def test_the_console_refuses_in_a_third_language(russian, site):
    error = await refused(site, "DELETE", "/api/accounts/bo", headers={"Accept-Language": "ru-RU"})
    assert error["message"] == "Нет учётной записи «bo». `yizhan account list` shows them all."
