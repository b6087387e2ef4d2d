"""Skills in conversations."""

import shutil

import pytest

from tests.support.embedder import EmbeddingServer
from tests.support.programs import need_program
from tests.support.skills import activated, write_skill
from tests.support.tools import call, calls

COUNT = 'echo "$(wc -w) words for $1"; touch /skill/x 2>/dev/null || echo read-only; cat /skill/../../config.yaml'
WEEKLY = "/skill create weekly-report | Write the weekly status report for a team | Use three bullets."


@pytest.mark.slow
async def test_a_skill_is_found_combined_with_another_and_run_in_the_sandbox(world):
    need_program("bwrap")
    top, files = world.home.path / "skills", {"scripts/count.sh": COUNT, "references/rules.md": "Hyphens join."}
    write_skill(top, "essay-length", "Count the words of an essay: use it for length limits.", "Run it.", files=files)
    write_skill(top, "plain-english", "Put an essay in plain, simple language.", "No jargon.", composable="true")
    write_skill(top, "rival", "Judge whether an essay is simple.", "Be harsh.")
    write_skill(top, "travel", "Plan trips and book hotels.", "Prefer trains.", composable="true")
    world.model.will_call(
        ("use_tool", {"name": "skill_essay-length_count", "arguments": {"arguments": ["$(id)"], "input": "a b c"}}),
        ("read_skill", {"name": "essay-length", "file": "references/rules.md"}),
        ("read_skill", {"name": "essay-length", "file": "../../config.yaml"}),
    )

    active = await activated(world, world.ada, "count the words in my essay, in simple language")

    request = world.model.requests[-1]
    ran, reference, outside = request.tool_results
    assert active == ["essay-length", "plain-english"] and "skill_essay-length_count" in request.user_text
    assert "3 words for $(id)\nread-only" in ran and "api_keys" not in ran
    assert reference == "Hyphens join." and "not a path inside" in outside
    assert "Recalled from skills" in request.messages[0]["content"] and "jargon" not in request.messages[0]["content"]
    assert "may not use" in await call(world, world.bo, "skill_essay-length_count")
    await world.configure(tools={"sandbox": {"kind": "none"}})
    assert "no tool named" in await call(world, world.ada, "skill_essay-length_count")


async def test_a_skill_comes_only_when_relevant_or_named_and_follows_its_folder(world):
    top = world.home.path / "skills"
    assert await activated(world, world.ada, "book me a hotel for the trip") == []
    assert "skills" not in world.model.requests[-1].messages[0]["content"]
    write_skill(top, "travel", "Plan trips and book hotels.", "Prefer trains.")
    write_skill(top, "umbrella", "Advise on what to wear.", intents="domain.weather")
    write_skill(top, "周报", "根据本周的工作内容撰写周报。", "分三点写。", keywords="weekly")
    write_skill(top, "broken", "")
    await world.advance(5)

    assert await activated(world, world.bo, "book me a hotel for the trip") == ["travel"]
    assert await activated(world, world.hana, "which book should I read next?") == []
    assert await activated(world, world.hana, "is rain likely tomorrow?") == ["umbrella"]
    assert await activated(world, world.hana, "帮我写一下这周的周报") == ["周报"]
    assert await activated(world, world.ada, "use $umbrella to book a hotel for the trip") == ["umbrella"]

    write_skill(top, "travel", "Plan trips and book hotels.", "Prefer boats.")
    await world.advance(5)
    await world.bo.asks("now book a hotel in Rome")
    assert "boats" in world.model.requests[-1].text and "trains" not in world.model.requests[-1].text
    shutil.rmtree(top)
    await world.advance(5)
    await world.bo.asks("and book a hotel in Oslo")
    assert "boats" not in world.model.requests[-1].text


async def test_a_near_miss_is_only_described_until_the_model_loads_it(world):
    write_skill(world.home.path / "skills", "travel", "Plan trips and book hotels.", "Prefer trains.")
    world.model.will_call(("use_tool", {"name": "read_skill", "arguments": {"name": "travel"}}))

    await world.bo.asks("any decent hotel in Rome?")

    first, second = world.model.requests
    assert "skill_cards (travel)" in first.user_text and "trains" not in first.text
    assert "Prefer trains." in second.tool_results[0]


async def test_a_skill_is_found_by_meaning_alone(world):
    async with EmbeddingServer() as embedder:
        await world.configure(embedding=embedder.settings(), search={"reranker": {"model": "none"}})
        write_skill(world.home.path / "skills", "care", "Physician, vacation.")
        await world.ada.asks("/skill")
        await world.space.index.catch_up()

        assert await activated(world, world.bo, "bicycle tyre pressure") == []
        assert await activated(world, world.bo, "holiday doctor") == ["care"]


async def test_a_person_s_skill_is_theirs_alone_until_an_owner_has_read_it(world):
    ada, bo, hana, request = world.ada, world.bo, world.hana, "write our weekly status report"
    assert "for you alone" in await bo.asks(WEEKLY)
    assert "already have" in await bo.asks(WEEKLY)
    assert await activated(world, bo, request) == ["weekly-report"]
    assert await activated(world, bo, request, group="ops") == await activated(world, hana, request) == []
    assert "weekly-report" not in await hana.asks("/skill") + await bo.asks("/skill", group="ops")
    assert "bullets" not in await bo.asks("/skill show weekly-report", group="ops")
    assert "no skill called" in await hana.asks("/skill delete weekly-report")

    assert "number 1" in await bo.asks("/skill publish weekly-report")
    assert "number 1" in await bo.asks("/skill publish weekly-report")
    assert len(ada.received) == 1 and "Use three bullets." in ada.received[0]
    await bo.asks(WEEKLY.replace("create", "edit").replace("three", "nine"))
    await ada.asks("/approve 1")
    assert "not published" in bo.received[-1] and await activated(world, hana, request) == []

    await bo.asks("/skill publish weekly-report")
    await ada.asks("/approve 2")
    assert await activated(world, hana, request) == ["weekly-report"]
    await hana.asks(WEEKLY)
    assert "already called" in await hana.asks("/skill publish weekly-report")

    await ada.asks("/skill disable weekly-report")
    await bo.asks("/skill enable weekly-report")
    assert await activated(world, ada, request) == []
    await world.erase("sim:bo")
    await bo.asks(request)
    assert "Recalled from skills (" not in world.model.requests[-1].text


async def test_the_model_can_write_a_skill_but_only_a_person_publishes_it(world):
    written = {"name": "haiku", "description": "Write a haiku poem.", "instructions": "Five, seven, five."}
    saved, bad, refused = await calls(
        world,
        world.ada,
        ("save_skill", written),
        ("save_skill", written | {"name": "../up"}),
        ("change_skill", {"name": "haiku", "action": "publish"}),
    )

    assert "saved" in saved and "lower-case" in bad and "Bad arguments" in refused
    assert await activated(world, world.bo, "a haiku about rain") == []
    assert "for everyone" in await world.ada.asks("/skill publish haiku")
    assert await activated(world, world.bo, "a haiku about snow") == ["haiku"]
    await world.ada.asks("/skill disable haiku")
    assert await activated(world, world.hana, "a haiku about fog") == []
