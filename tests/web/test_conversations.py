"""Reading chats, and stepping into them, as an owner and as staff."""

from urllib.parse import urlencode

import pytest

pytestmark = pytest.mark.slow

DESK = {"people": {"groups": {"desk": ["web:staff"], "board": ["sim:ada"]}}, "handoff": {"to": "desk"}}
BUS = "When does the shuttle bus leave?"
BONUS = "How large is the annual bonus pool?"


@pytest.fixture
async def site(start_site):
    site = await start_site(config=DESK)
    await site.world.add_document("bonus.md", "# Bonus\nThe annual bonus pool is 9 million.", "board")
    return site


async def lines(site, name, chat="sim:ada"):
    return (await site.get(name, f"/api/conversations/messages?chat={chat}"))["items"][::-1]


async def listed(site, name):
    return [chat["id"] for chat in (await site.get(name, "/api/conversations"))["items"]]


async def test_staff_see_only_handed_chats_and_in_them_only_what_they_may_read(site):
    world = site.world
    await world.ada.asks("remember that the bonus goes to account 5528")
    await world.bo.asks("thanks for the bonus")
    assert await listed(site, "staff") == []
    await world.ada.asks(BUS)
    assert "9 million" in await world.ada.asks(BONUS)
    await world.ada.asks("/remember my locker code is 4417")
    await world.advance(minutes=30)

    assert await listed(site, "staff") == ["sim:ada"]
    assert {"sim:ada", "sim:bo"} <= set(await listed(site, "owner"))
    shown, whole = await lines(site, "staff"), await lines(site, "owner")
    assert [line["withheld"] for line in shown] == [False, False, False, True, True, True]
    assert all(secret in str(whole) and secret not in str(shown) for secret in ("9 million", "4417", "5528"))
    trace = f"/api/conversations/messages/{shown[2]['id']}/trace"
    assert "bonus.md" in str(await site.get("owner", trace))
    assert "bonus.md" not in str(await site.get("staff", trace))
    for name, expected in (("owner", {"sim:ada", "sim:bo"}), ("staff", {"sim:ada"})):
        assert {hit["chat"] for hit in await site.get(name, "/api/conversations/search?q=bonus")} == expected

    assert await site.get("staff", "/api/conversations/search?q=5528") == []

    theirs = (await lines(site, "owner", "sim:bo"))[0]["id"]
    for method, path, body in (
        ("GET", "/chat?chat=sim:bo", None),
        ("GET", "/messages?chat=sim:bo", None),
        ("GET", f"/messages/{theirs}/trace", None),
        ("GET", f"/messages/{shown[4]['id']}/trace", None),
        ("GET", f"/messages/{whole[0]['id']}/trace", None),
        ("PUT", "/takeover", {"chat": "sim:bo", "taken": True}),
        ("POST", "/replies", {"chat": "sim:bo", "text": "hello", "key": "1"}),
    ):
        assert (await site.call("staff", method, f"/api/conversations{path}", json=body))[0] == 404, path
    await site.secret("other", role="staff")
    assert await listed(site, "other") == []


async def test_a_staff_reply_names_its_author_once(site):
    await site.world.ada.asks(BUS)
    reply = {"chat": "sim:ada", "text": "Note: at 7:40.", "key": "1"}
    await site.call("staff", "POST", "/api/conversations/replies", json=reply)
    await site.world.until(lambda: site.world.ada.received[-1] == "staff: Note: at 7:40.")
    line = (await lines(site, "staff"))[-1]
    assert (line["name"], line["text"], "staff" in line["html"]) == ("staff", "Note: at 7:40.", False)


async def test_staff_see_their_own_answers_but_not_a_colleagues_unshared_one(start_site):
    site = await start_site(config=DESK | {"people": {"groups": {"desk": ["web:staff", "web:other"]}}})
    await site.secret("other", role="staff")
    await site.world.ada.asks(BUS)
    await site.call("staff", "POST", "/api/inbox/1/decision", json={"approve": True, "text": "At 7:40."})
    await site.world.until(lambda: "7:40" in site.world.ada.received[-1])
    for question in ("Where is the first aid kit?", "Who runs the chess club?"):
        await site.world.ada.asks(question)
    await site.call("staff", "POST", "/api/inbox/3/decision", json={"approve": True, "text": "Magnus does."})
    await site.world.until(lambda: "Magnus" in site.world.ada.received[-1])
    for name, expected in (("staff", True), ("other", False)):
        assert [answer in str(await lines(site, name)) for answer in ("7:40", "Magnus")] == [expected] * 2


@pytest.mark.parametrize("model", [False, True])
async def test_a_reply_stays_readable_when_its_public_source_changes_and_not_when_it_is_restricted(start_site, model):
    site = await start_site(config=DESK, model=model)
    world = site.world
    await world.add_document("leave.md", "# Annual leave\nEveryone has 15 days of annual leave.")
    if model:
        world.model.will_say("I do not know. [UNKNOWN]")
        world.model.will_say("You have 15 days [S1].")
    await world.ada.asks(BUS)
    await world.ada.asks("How many days of annual leave do I get?")
    for audience, expected in (((), True), (("board",), False)):
        await world.add_document("leave.md", "# Annual leave\nEveryone has 20 days of annual leave.", *audience)
        assert ("15 days" in str(await lines(site, "staff"))) == expected


async def test_asking_for_a_person_hands_over_the_question_before_it_but_not_a_note(site):
    await site.world.ada.asks("remember that my bank PIN is 4417")
    await site.world.bo.asks(BUS)
    for asker in (site.world.ada, site.world.bo):
        await asker.asks("I want to talk to a human")
    waiting = [item["html"] for item in (await site.get("staff", "/api/inbox"))["items"]]
    assert "shuttle" in waiting[0]
    assert "4417" not in str([waiting, await lines(site, "staff")])


async def test_a_reply_is_sent_once_as_text_and_keeps_yizhan_quiet_until_the_chat_is_given_back(site):
    world = site.world
    await world.ada.asks("I want to talk to a human")
    reply = {"chat": "sim:ada", "text": "It is *7:40*.", "key": "one"}
    for _ in range(2):
        assert (await site.call("staff", "POST", "/api/conversations/replies", json=reply))[0] == 204
    await world.until(lambda: "staff: It is *7:40*." in world.ada.received)
    assert await world.ada.asks(BONUS) == ""
    assert [line["name"] for line in await lines(site, "staff") if "7:40" in line["text"]] == ["staff"]

    await site.call("staff", "PUT", "/api/conversations/takeover", json={"chat": "sim:ada", "taken": False})
    await world.ada.says(BONUS)
    await world.until(lambda: "9 million" in world.ada.received[-1])
    assert "I am answering again." in world.ada.received
    assert await listed(site, "staff") == []


async def test_chats_whose_last_messages_came_together_are_each_listed_once(site):
    for name in "abcde":
        await site.world.person(name).asks("hello")
    seen, cursor = [], ""
    while cursor is not None:
        page = await site.get("owner", f"/api/conversations?{urlencode({'limit': 2, 'cursor': cursor})}")
        seen, cursor = seen + [chat["id"] for chat in page["items"]], page["next"]
    assert seen == [f"sim:{name}" for name in "edcba"]
