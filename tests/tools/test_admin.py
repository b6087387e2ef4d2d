import json

from tests.support.tools import approved_call, call, calls
from yizhan.core.readers import chat_audience
from yizhan.plugins.rules.config import Rules
from yizhan.search.tables import entries


async def test_an_owner_gets_status_and_statistics_privately(world):
    assert "may not use" in await call(world, world.bo, "usage_statistics")
    wanted = [("system_status", {}), ("usage_statistics", {}), ("chat_info", {})]
    status, usage, chat = map(json.loads, await calls(world, world.ada, *wanted, group="team"))
    assert status["models"] == ["main"]
    assert (usage["turns"], usage["people"], usage["model_calls"]) == ({"answered": 1}, 1, 3)
    assert chat["most_active"] == [["ada", 1]]
    assert world.ada.received == ["Done."]


async def test_searching_messages_does_not_open_other_people_s_chats(world):
    for chat in ("sim:ada", "sim:bo"):
        said = entries.NewEntry(chat, "", f"the parcel for {chat}", chat_audience(chat, group=False), 0.0)
        await world.store.write(entries.add, "history", chat, [said])
    await call(world, world.ada, "search_chat_log", query="parcel")
    assert "parcel for sim:ada" in world.model.requests[-1].text and "sim:bo" not in world.model.requests[-1].text


async def test_rules_are_added_and_removed_with_approval(world):
    await approved_call(world, world.ada, 1, "add_rule", pattern="wifi", reply="Guest-5G")
    world.runtime.settings.reload()
    assert await world.bo.asks("wifi") == "Guest-5G"
    assert "Guest-5G" in await call(world, world.ada, "read_config", section="rules")
    await approved_call(world, world.ada, 2, "remove_rule", pattern="wifi")
    world.runtime.settings.reload()
    assert world.runtime.settings().section(Rules).root == ()


async def test_only_valid_changes_to_harmless_settings_are_made(world):
    before = world.home.config_file.read_text()
    refused = [("chat.merge_window", "soon"), ("people.owners", ["sim:bo"]), ("agent.prompt", "${HOME}")]
    for number, (key, value) in enumerate(refused, 1):
        assert "Error" in await approved_call(world, world.ada, number, "set_config", key=key, value=value)
    assert world.home.config_file.read_text() == before

    await approved_call(world, world.ada, 4, "set_config", key="chat.merge_window", value=2.5)
    world.runtime.settings.reload()
    assert world.runtime.settings().chat.merge_window == 2.5
