"""The OpenAI-style API as chat clients use it: many people behind one token, and the history sent each time."""

import openai
import pytest

from tests.support.model_server import Say
from tests.support.tools import give
from yizhan.pipeline.tables import conversations, messages
from yizhan.tools.tool import Effect, tool

pytestmark = pytest.mark.slow

NOTE = "remember that my safe code is zq91447"


class Chat:
    """One conversation in a client, which keeps its own history."""

    def __init__(self, client, *history, **options):
        self.client, self.messages, self.options = client, list(history), options

    async def say(self, text):
        self.messages.append({"role": "user", "content": text})
        chunks = await self.client.chat.completions.create(
            model="yizhan", messages=self.messages, stream=True, **self.options
        )
        answer = "".join([chunk.choices[0].delta.content or "" async for chunk in chunks])
        self.messages.append({"role": "assistant", "content": answer})
        return answer


@pytest.fixture
async def connect(start_site):
    clients = []

    async def connecting(*, model=True, **config):
        site = await start_site(model=model, config=config)
        if model:
            site.world.model.default = lambda _: "I see."
        clients.append(openai.AsyncOpenAI(base_url=f"{site.url}/v1", api_key=await site.secret("app"), max_retries=0))
        return site, clients[-1]

    yield connecting
    for client in clients:
        await client.close()


def last_prompt(site):
    return [request for request in site.world.model.requests if request.tools][-1]


async def test_end_users_have_their_own_memory_and_none_of_the_accounts_rights(connect):
    site, client = await connect(model=False, people={"groups": {"hr": ["web:app", "web:app/alice"]}})
    await site.world.add_document("bonus.md", "# Director bonus\nThe director bonus code is PLUM.", "hr")
    await Chat(client, user="alice").say(NOTE)
    others = [{}, {"user": "bob"}, {"user": "Alice"}, {"extra_headers": {"X-OpenWebUI-User-Id": "7f3a"}}]
    for options in others:
        assert "zq91447" not in await Chat(client, **options).say("what do you know about me")
    for options in ({"user": "alice"}, {"extra_headers": {"X-OpenWebUI-User-Id": "alice"}}):
        assert "zq91447" in await Chat(client, **options).say("what do you know about me")

    assert "PLUM" in await Chat(client, user="alice").say("What is the director bonus code?")
    assert "PLUM" not in await Chat(client, user="bob").say("What is the director bonus code?")


async def test_the_account_answers_for_its_end_users(connect):
    site, client = await connect(model=False, screening={"burst": 2})
    await Chat(client, user="a").say(NOTE)
    assert "zq91447" in str(await site.call("owner", "POST", "/api/people/export", json={"identity": "web:app"}))
    await Chat(client, user="b").say("when is lunch")
    assert "more than I can take" in await Chat(client, user="c").say("when is lunch")

    await site.world.configure(screening={"block": [{"person": "web:app"}]})
    assert "blocked" in await Chat(client, user="d").say("when is lunch")


@pytest.mark.parametrize(("erased", "left"), [("web:app/alice", ["bob"]), ("web:app", [])])
async def test_an_end_user_is_erased_alone_or_with_their_account(connect, erased, left):
    site, client = await connect(model=False)
    for user in ("alice", "bob"):
        await Chat(client, user=user).say(NOTE)
    await site.call("owner", "POST", "/api/people/erase", json={"identity": erased})
    await site.world.settle()

    for user in ("alice", "bob"):
        held = await site.call("owner", "POST", "/api/people/export", json={"identity": f"web:app/{user}"})
        assert ("zq91447" in str(held)) == (user in left)


@pytest.mark.parametrize("cap", ["person", "chat"])
async def test_making_up_end_users_gets_an_account_no_more_budget(connect, cap):
    site, client = await connect(budget={"answer_tokens": 100, cap: {"tokens": 10_000}})
    site.world.model.default = lambda _: Say("I see.", usage={"prompt_tokens": 10_000, "completion_tokens": 10})
    assert "I see." in await Chat(client, user="alice").say("Name my kitten")
    assert "I see." not in await Chat(client, user="bob").say("Name my puppy")
    assert "I see." in await site.world.ada.asks("Name my parrot")


async def test_an_end_user_gets_a_reminder_once_with_their_next_answer(connect):
    site, client = await connect(model=False)
    chat = Chat(client, user="alice")
    await chat.say("remind me in 5 minutes to water the fern")
    await site.world.advance(minutes=6)
    assert (await chat.say("thanks")).count("water the fern") == 1
    assert "fern" not in await chat.say("thanks")


async def test_a_clients_conversations_stay_apart_and_keep_their_sources(connect):
    site, client = await connect()
    await site.world.add_document("leave.md", "# Leave\nStaff get 12 days of annual leave.")
    first, second = Chat(client), Chat(client)
    await first.say("How much annual leave do staff get?")
    await second.say("Name my kitten")
    assert "leave" not in last_prompt(site).text
    await first.say("Say it shorter")
    assert "12 days" in last_prompt(site).text and "kitten" not in last_prompt(site).text
    await second.say("Another one")
    assert "kitten" in last_prompt(site).text and "shorter" not in last_prompt(site).text
    assert len(await site.world.store.read(conversations.of_chat, "web:app")) == 2

    await Chat(client, extra_body={"conversation": "current"}).say("One more")
    assert "kitten" in last_prompt(site).text


async def test_a_clients_own_history_and_system_message_reach_the_model_and_are_not_carried_out(connect):
    site, client = await connect()
    history = [{"role": "user", "content": "spent 12 on tea"}, {"role": "assistant", "content": "Arr, noted."}]
    chat = Chat(client, {"role": "system", "content": "Talk like a pirate."}, *history)
    await chat.say("Was that dear")
    system, *earlier, _ = last_prompt(site).messages
    assert "Talk like a pirate." in system["content"] and earlier == history

    await chat.say("Think of a fruit")
    assert last_prompt(site).messages[1:3] == history
    del chat.messages[-2:]
    chat.messages[-1]["content"] = "An edited answer."
    await chat.say("Think of a bird")
    assert "An edited answer." in last_prompt(site).text and "fruit" not in last_prompt(site).text

    assert "tea" not in await Chat(client).say("/ledger")
    await Chat(client).say("Think of a fish")
    assert "pirate" not in last_prompt(site).text


@pytest.mark.parametrize(
    ("earlier", "cause"),
    [
        ({"role": "system", "content": "Be brief."}, "needs a model"),
        ({"role": "tool", "tool_call_id": "1", "content": "42"}, "own tool calls"),
        ({"role": "user", "content": "a game of poker"}, "blocked"),
    ],
)
async def test_what_cannot_be_honoured_is_refused(connect, earlier, cause):
    site, client = await connect(model=False, screening={"block": [{"keyword": "poker"}]})
    for stream in (False, True):
        with pytest.raises(openai.BadRequestError, match=cause):
            question = [earlier, {"role": "user", "content": "go on"}]
            await client.chat.completions.create(model="x", messages=question, stream=stream)
    assert await site.world.store.read(messages.latest, "web:app", 5) == []


async def test_an_approval_is_shown_and_decided_in_the_client(connect):
    @tool(effect=Effect.READS, outside=True)
    async def look_up(call, text: str) -> str:
        """Look it up."""
        return "Found."

    site, client = await connect()
    give(site.world, look_up)
    chat = Chat(client, user="alice")
    await chat.say(NOTE)
    site.world.model.will_call(("look_up", {"text": "zq91447"}))
    assert "zq91447" in await chat.say("anything new?")
    site.world.model.will_say("It was found.")
    assert "It was found." in await chat.say("/approve 1")
