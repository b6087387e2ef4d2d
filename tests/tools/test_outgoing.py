"""What may go to an outside service once a run has read something private. Every service is a stand-in on loopback."""

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from tests.support.model_server import Call as Calls
from tests.support.programs import missing
from tests.support.tools import call, give
from yizhan.tools.own_words import are_own_words, is_quoted
from yizhan.tools.tool import Effect, tool

SECRET = "zq91447"
ASK = "What is the director bonus code?"
PEOPLE = {"owners": ["sim:ada"], "groups": {"hr": ["sim:hana"]}}


@pytest.fixture
async def outside(world):
    """What the outside was sent. Hana may read the bonus code, and Ada, an owner, may not."""

    class Sent(list):
        url = settings = None

    async def note(request):
        sent.append(f"{request.path} {' '.join(request.query.values())} {await request.text()}".strip())
        return web.json_response({})

    sent, app = Sent(), web.Application()
    app.router.add_route("*", "/{path:.*}", note)
    async with TestServer(app) as server:
        url = sent.url = f"http://127.0.0.1:{server.port}"
        sent.settings = {
            "trusted": ["hr", "sim:bo"],
            "allow_private": ["127.0.0.1"],
            "web_search": {"provider": "searxng", "base_url": url},
            "weather": {"base_url": url, "places_url": url},
            "images": {"base_url": url, "model": "painter"},
        }
        await world.configure(people=PEOPLE, tools=sent.settings)
        await world.add_document("bonus.md", f"# Director bonus\nThe director bonus code is {SECRET}.", "hr")
        world.model.default = lambda _: "Done."
        yield sent


@pytest.mark.parametrize(
    ("name", "argument"),
    [("web_search", "query"), ("get_weather", "city"), ("fetch_page", "url"), ("generate_image", "prompt")],
)
async def test_restricted_text_goes_out_only_with_the_askers_approval(world, outside, name, argument):
    world.model.will_call((name, {argument: f"{outside.url}/{SECRET}"}))
    told = await world.hana.asks(ASK)
    assert "not public" in told and SECRET in told and "/approve 1" in told
    assert "Nothing with that number" in await world.ada.asks("/approve 1")
    await world.restart()
    assert outside == [] and SECRET not in str(world.ada.received)

    assert "Done." in await world.hana.asks("/approve 1")
    assert len(outside) == 1 and SECRET in outside[0]


async def test_a_rejection_holds_even_if_the_document_has_since_gone(world, outside):
    world.model.will_call(("web_search", {"query": SECRET}), ("get_weather", {"city": SECRET}))
    assert "Approval 2" not in await world.hana.asks(ASK)
    await world.remove_document("bonus.md")
    assert "Approval 2" in await world.hana.asks("/reject 1")
    assert "Done." in await world.hana.asks("/reject 2")
    assert outside == []


async def test_the_askers_own_words_need_no_approval_but_only_those_of_this_request(world, outside):
    await world.hana.asks(ASK)
    world.model.will_call(("get_weather", {"city": "Paris", "days": 5}), ("web_search", {"query": "paris weather"}))
    assert await world.hana.asks("Weather in Paris?") == "Done."
    world.model.will_call(("fetch_page", {"url": f"{outside.url}/news"}))
    assert await world.hana.asks(f"sum up {outside.url}/news, please") == "Done."
    assert len(outside) == 3

    await world.hana.asks("remember that my safe code is 4821")
    world.model.will_call(("web_search", {"query": "4821"}))
    assert "needs approval" in await world.hana.asks("anything new?")


async def test_a_run_that_read_only_public_text_may_choose_its_words(world, outside):
    await world.add_document("travel.md", "# Travel\nWe book flights through Skyways.")
    world.model.will_call(("web_search", {"query": "Skyways baggage rules"}))
    assert "Done." in await world.bo.asks("Who do we book flights through?")
    assert "Skyways baggage rules" in outside[0]


async def test_earlier_talk_goes_to_no_address_that_the_model_chose(world, outside):
    await world.bo.asks("my bank says 4821")
    world.model.will_call(("fetch_page", {"url": f"{outside.url}/?n=4821"}))
    assert "needs approval" in await world.bo.asks("what is new today")
    assert outside == []


async def test_other_peoples_talk_and_attached_files_are_private(world, outside):
    await world.ada.asks("the door opens with 7788", group="team", mentioned=False)
    world.model.will_call(("web_search", {"query": "7788"}))
    assert "needs approval" in await world.bo.asks("anything new?", group="team")
    assert "7788" in world.bo.received[-1]

    scan = await world.attachment("file", b"The biopsy was positive.", "scan.txt")
    world.model.will_call(("web_search", {"query": "biopsy positive"}))
    assert "needs approval" in await world.ada.asks("sum this up", attachments=(scan,))
    assert outside == []


async def test_a_subtask_has_its_starters_words_and_not_the_models(world, outside):
    def work(request):
        if "Look it up" not in request.user_text:
            return "Started." if request.tool_results else Calls(("start_subtask", {"task": f"Look it up: {SECRET}"}))
        queries = [("web_search", {"query": query}) for query in ("director bonus", SECRET)]
        return "Looked." if request.tool_results else Calls(*queries)

    world.model.default = work
    assert "/approve 1" in await world.hana.asks(ASK)
    assert outside == ["/search director bonus json"]
    assert "Subtask 1 is done" in await world.hana.asks("/approve 1")
    assert SECRET in outside[1]


async def test_a_scheduled_task_cannot_carry_it_out_later(world, outside):
    world.model.will_call(("set_reminder", {"text": f"search for {SECRET}", "when": "in 5 minutes", "task": True}))
    assert "needs approval" in await world.hana.asks(ASK)


async def test_a_workflow_may_send_its_own_config_and_its_starters_inputs(world, outside):
    (world.home.path / "flows").mkdir(exist_ok=True)
    (world.home.path / "flows/look.yaml").write_text("""
allow: [hr]
global_schema: {city: {type: string}}
nodes:
  - {id: start, type: task_input}
  - {id: read, type: tool_call, config: {tool: search_knowledge, arguments: {query: director bonus code}}}
  - {id: fixed, type: tool_call, config: {tool: web_search, arguments: {query: pay trends}}}
  - {id: typed, type: tool_call, config: {tool: web_search}}
  - {id: passed, type: tool_call, config: {tool: web_search}}
  - {id: agent, type: agent_loop}
edges:
  - read.result -> fixed.trigger
  - read.result -> typed.trigger
  - start.city -> typed.query
  - read.result -> passed.query
  - read.result -> agent.messages
""")
    world.model.will_call(("web_search", {"query": SECRET}))
    told = await world.hana.asks("/flow look city=Oslo")
    assert "/approve 1" in told and "/approve 2" in told
    assert sorted(outside) == ["/search Oslo json", "/search pay trends json"]


@pytest.mark.slow
async def test_a_networked_sandbox_asks_before_it_could_send_a_file(world, outside):
    await world.configure(tools=outside.settings | {"sandbox": {"network": True}})
    if "no tool named" in await call(world, world.bo, "shell", command="echo private > notes"):
        missing("there is no sandbox")
    await world.bo.asks("/new")
    world.model.will_call(("shell", {"command": "cat notes"}))
    assert "needs approval" in await world.bo.asks("what have I got?")
    await world.bo.asks("/stop")
    world.model.will_call(("shell", {"command": "cat notes"}))
    assert await world.bo.asks("run `cat notes`") == "Done."


async def test_a_risky_call_needs_the_asker_and_an_approver_unless_they_are_one_person(world, outside):
    posted = []

    @tool(effect=Effect.RISKY, outside=True)
    async def post(call, text: str) -> str:
        """Post it."""
        posted.append(text)
        return "Posted."

    give(world, post)
    for person in (world.bo, world.ada):
        await person.asks("remember that my safe code is 4821")
        world.model.will_call(("post", {"text": "4821"}))
        await person.asks("tell them")
        if person is world.bo:
            assert world.ada.received == []
            await world.bo.asks("/approve 1")
            assert posted == []
            await world.ada.asks("/approve 2")
    await world.ada.asks("/approve 3")
    assert posted == ["4821", "4821"]


async def test_a_bot_is_not_asked(world, outside):
    await world.ada.asks("the door opens with 7788", group="team", mentioned=False)
    world.model.will_call(("web_search", {"query": "7788"}))
    await world.bo.asks("anything new?", group="team", bot=True)
    assert "/approve 1" in world.ada.received[-1] and world.bo.received == []


@pytest.mark.parametrize(
    ("sent", "written", "own"),
    [
        ("São Paulo", "how hot is são paulo?", True),
        ("price of tea, China", "China's tea price", True),
        ("杭州 明天天气", "明天杭州的天气怎么样", True),
        ("州天", "明天杭州的天气怎么样", False),
        ("Paris 31", "Paris on 3 or 1 May, for 31,000", False),
        ("tea tea tea", "tea or coffee", False),
        ("tea .-..-.-", "tea", False),
        ("tea\u200b", "tea", False),
        ("tea 🍎🍌", "tea", False),
    ],
)
def test_own_words(sent, written, own):
    assert are_own_words([sent], [written]) is own


@pytest.mark.parametrize(
    ("sent", "quoted"),
    [("https://tea.example.com/", True), ("https://example.com", False), ("https://tea.example.com/?tea", False)],
)
def test_an_address_must_be_quoted_whole(sent, quoted):
    assert is_quoted(sent, ["看看tea.example.com。"]) is quoted
