"""Web chat's API, and OpenAI's."""

import asyncio

import openai
import pytest

from tests.support.model_server import Say
from tests.support.web_chat import ask
from yizhan.core.events import Reply
from yizhan.web.markdown import to_html

PAY = "# Pay\n\nThe salary band for engineers is 30 to 45 thousand.\n"
HR = {"people": {"groups": {"hr": ["web:hana"]}}}


async def live(site, name):
    return await site.http.ws_connect(
        f"{site.url}/api/live", headers={"Authorization": f"Bearer {await site.secret(name)}"}
    )


async def test_a_message_sent_twice_is_answered_once(site):
    await ask(site, "ada", "/help")
    assert [item["mine"] for item in await ask(site, "ada", "/help")] == [False, True]


async def test_a_first_command_is_answered_in_the_pages_language_and_words_then_decide(site):
    assert "时区" in (await ask(site, "ada", "/timezone", language="zh"))[0]["text"]
    await ask(site, "ada", "what can you do?", "k2", language="zh")
    assert "time zone" in (await ask(site, "ada", "/timezone", "k3", language="zh"))[0]["text"]


async def test_a_citations_place_is_in_the_readers_language(site):
    await site.world.add_document("通讯录.csv", "部门,分机\n行政部,8001\n财务部,8002\n")
    reply, _ = await ask(site, "ada", "财务部的分机是多少", language="zh")
    assert reply["text"].endswith("通讯录.csv · 第 3 行") and reply["sources"][0]["where"] == "第 3 行"
    assert "来源：通讯录.csv, 第 3 行" in await site.get("ada", f"/api/chat/messages/{reply['id']}/why?language=zh")


async def test_a_conversation_cannot_be_left_until_its_reply_has_come(start_site):
    site = await start_site(model=True)
    site.world.model.will_say("Green.")
    site.world.model.hold()
    asking = asyncio.create_task(ask(site, "ada", "Which tea?"))
    await site.world.model.wait_for_request()
    assert (await site.call("ada", "POST", "/api/chat/conversations", json={}))[0] == 409
    site.world.model.release()
    await asking
    assert (await site.call("ada", "POST", "/api/chat/conversations", json={}))[0] == 204
    assert [each["title"] for each in (await site.get("ada", "/api/chat/conversations"))["items"]] == ["", "Which tea?"]
    assert (await site.call("bo", "PATCH", "/api/chat/conversations/2", json={"current": True}))[0] == 404


async def test_a_citation_opens_only_for_its_asker_and_only_while_they_may_read_it(start_site):
    site = await start_site(config=HR)
    await site.world.add_document("pay.md", PAY, "hr")
    reply, _ = await ask(site, "hana", "What is the salary band for engineers?")
    assert [source["document"] for source in reply["sources"]] == ["pay.md"]
    assert "Source" not in reply["html"]
    path = f"/api/chat/messages/{reply['id']}"
    assert "30 to 45" in (await site.get("hana", f"{path}/sources/0"))["text"]
    for other in ("ada", "owner"):
        assert [(await site.call(other, "GET", f"{path}/{part}"))[0] for part in ("sources/0", "why")] == [404, 404]
    assert "30 to 45" not in str(await ask(site, "ada", "What is the salary band for engineers?"))

    await site.world.configure(people={"groups": {"hr": []}})
    assert (await site.call("hana", "GET", f"{path}/sources/0"))[0] == 404
    assert "pay.md" not in str(await site.get("hana", f"{path}/why"))


async def test_an_upload_reaches_the_model_and_comes_back_as_a_download_never_a_page(start_site):
    site = await start_site(model=True)
    site.world.model.will_say("It is about tea.")
    _, sent = await ask(site, "ada", "What is this?", file=("a.html", b"<p>Oolong is half oxidised.</p>"))
    assert "Oolong" in site.world.model.requests[0].user_text
    path = f"/api/chat/messages/{sent['id']}/files/0"
    async with site.http.get(site.url + path, headers={"Authorization": f"Bearer {await site.secret('ada')}"}) as file:
        assert (file.content_type, file.content_disposition.type) == ("application/octet-stream", "attachment")
    assert (await site.call("bo", "GET", path))[0] == 404


async def test_a_reply_streams_to_its_asker_alone(start_site):
    site = await start_site(model=True)
    site.world.model.will_say("**Green** tea is picked in spring and dried at once.")
    async with await live(site, "ada") as hers, await live(site, "bo") as his:
        await ask(site, "ada", "Tell me about tea")
        while (event := await hers.receive_json(timeout=20))["topic"] != "preview":
            pass
        assert event["html"].startswith("<p>")
        await site.host.chat.preview(Reply("k", "bo", "marker"))
        while (event := await his.receive_json(timeout=20))["topic"] != "preview":
            assert event["topic"] != "chat"
        assert event["html"] == "<p>marker</p>\n"


@pytest.mark.parametrize(
    "text",
    ["<script>x</script>", "[a](javascript:x)", "[a](/api/session)", "![a](data:image/png;base64,AA)", "<vbscript:x>"],
)
def test_markdown_makes_nothing_that_runs_or_loads(text):
    assert "<" not in to_html(text).removeprefix("<p>").removesuffix("</p>\n")


def test_a_picture_becomes_a_link_and_links_open_elsewhere():
    link = '<a href="https://a.example/x" target="_blank" rel="noopener noreferrer">a</a>'
    assert to_html("![a](https://a.example/x)") == f"<p>!{link}</p>\n"


async def test_the_openai_client_chats_streamed_and_not(start_site):
    site = await start_site(model=True, config={"chat": {"merge_window": 5}})
    await site.world.add_document("pay.md", PAY)
    question = [{"role": "user", "content": "What is the salary band for engineers?"}]
    async with openai.AsyncOpenAI(base_url=f"{site.url}/v1", api_key=await site.secret("ada"), max_retries=0) as client:
        assert [model.id async for model in client.models.list()] == ["yizhan"]
        assert (await client.models.retrieve("yizhan")).id == "yizhan"
        with pytest.raises(openai.NotFoundError):
            await client.models.retrieve("other")

        site.world.model.will_say("It is 30 to 45 thousand [S1].")
        whole = await client.chat.completions.create(model="yizhan", messages=question)
        assert whole.choices[0].message.content.startswith("It is 30 to 45 thousand.\n\nSource: pay.md")
        assert whole.usage.total_tokens > 0

        site.world.model.will_say("It is 30 to 45 thousand [S1].")
        options = {"stream": True, "stream_options": {"include_usage": True}}
        *chunks, last = [c async for c in await client.chat.completions.create(model="x", messages=question, **options)]
        assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == whole.choices[0].message.content
        assert (chunks[-1].choices[0].finish_reason, last.usage.total_tokens > 0) == ("stop", True)

        site.world.model.default = Say("It is 30 to", finish_reason="length")
        cut = await client.chat.completions.create(model="x", messages=question)
        *_, end = [c async for c in await client.chat.completions.create(model="x", messages=question, stream=True)]
        assert (cut.choices[0].finish_reason, end.choices[0].finish_reason) == ("length", "length")

        site.world.model.default = lambda request: "left" if request.user_text.endswith("left") else "right"
        asking = (
            client.chat.completions.create(model="x", messages=[{"role": "user", "content": side}])
            for side in ("left", "right")
        )
        assert [each.choices[0].message.content for each in await asyncio.gather(*asking)] == ["left", "right"]

        with pytest.raises(openai.BadRequestError, match="nothing to answer"):
            await client.chat.completions.create(model="x", messages=[{"role": "system", "content": "hello"}])
        with pytest.raises(openai.AuthenticationError):
            await client.with_options(api_key="wrong").models.list()
