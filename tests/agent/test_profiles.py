"""Personas, and profiles that are limited to documents or to some tools."""

from tests.support.tools import call


async def test_a_chat_s_persona_comes_before_its_channel_s_and_follows_the_config(start_world):
    profiles = {
        "house": {"prompt": "Be formal.", "channels": ["*"]},
        "elsewhere": {"prompt": "Be curt.", "channels": ["web"]},
        "pirate": {"prompt": "Talk like a pirate.", "chats": ["sim:crew"]},
    }
    world = await start_world(model=True, config={"profiles": profiles})
    world.model.default = "Aye."

    async def system_prompt(**where):
        await world.ada.asks("where are we sailing?", **where)
        return world.model.requests[-1].messages[0]["content"]

    assert (await system_prompt(group="crew")).endswith("Talk like a pirate.")
    assert (await system_prompt()).endswith("Be formal.")
    await world.configure(profiles=profiles | {"local": {"prompt": "Be warm.", "channels": ["sim"]}})
    assert (await system_prompt()).endswith("Be warm.")
    assert (await system_prompt(group="crew")).endswith("Talk like a pirate.")


async def test_a_profile_limited_to_documents_withholds_an_answer_with_no_source(start_world):
    world = await start_world(model=True, config={"profiles": {"desk": {"documents_only": True, "chats": ["sim:ada"]}}})
    await world.add_document("leave.md", "# Leave\nStaff get 12 days of annual leave.")
    world.model.will_say("Twelve days [S1].")
    world.model.default = "Paris."

    assert "Twelve days" in await world.ada.asks("how many days of annual leave?")
    assert "Paris" not in await world.ada.asks("what is the capital of France?")
    assert (await world.last_trace()).verdict == "unknown"
    assert await world.bo.asks("what is the capital of France?") == "Paris."


async def test_a_persona_has_only_its_own_tools_and_tries_its_own_model_first(start_world):
    world = await start_world(model=True)
    await world.configure(
        models=[world.model.settings(), world.model.settings(name="small", model="small-one")],
        profiles={"clerk": {"tools": ["list_reminders"], "model": "small", "channels": ["sim"]}},
    )

    assert "no tool named" in await call(world, world.ada, "search_knowledge", query="pay")
    assert world.model.requests[0].tool_names == ["list_reminders", "read_more"]
    assert world.model.requests[0].body["model"] == "small-one"
