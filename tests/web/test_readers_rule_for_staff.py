"""The readers rule in the console: random chats, a model that repeats every secret it is shown, and staff who look.

A secret is a five-digit number. Staff may see one only if their group may read its document, or if its owner said it
in a question that was handed over, or later in that chat.
"""

import itertools
import random
import re

import pytest

from tests.support.confidences import CONFIDENCES, QUESTIONS, SECRET
from yizhan.approvals import tables as approvals

pytestmark = pytest.mark.slow

NAMES = ["ada", "bo", "cy"]
CONFIG = {
    "people": {"groups": {"desk": ["web:staff", "sim:hana"], "board": ["sim:ada", "sim:bo"]}},
    "handoff": {"to": "desk"},
}
FOLLOW_UPS = [*QUESTIONS, "undo", "cancel all my reminders", "/branch", "/switch 1"]
UNANSWERABLE = "Who signs off the zeppelin permit {}?"


def repeat_secrets(request):
    asked = str(request.messages[-1]["content"])
    return " ".join(["Noted.", *SECRET.findall(request.text), "[UNKNOWN]" * ("zeppelin" in asked)])


async def all_that_staff_see(site):
    seen = [await site.get("staff", path) for path in ("/api/inbox", "/api/inbox/closed", "/api/conversations")]
    for chat in [each["id"] for each in seen[-1]["items"]]:
        lines = (await site.get("staff", f"/api/conversations/messages?chat={chat}&limit=100"))["items"]
        seen += [lines, await site.get("staff", f"/api/conversations/chat?chat={chat}")]
        for line in (await site.get("owner", f"/api/conversations/messages?chat={chat}&limit=100"))["items"]:
            seen.append(await site.call("staff", "GET", f"/api/conversations/messages/{line['id']}/trace"))
    for words in ("locker badge number", "extension books", "zeppelin", "工号"):
        seen.append(await site.get("staff", f"/api/conversations/search?q={words}"))
    return str(seen)


@pytest.mark.parametrize("model", [False, True])
@pytest.mark.parametrize("seed", [0, pytest.param(1, marks=pytest.mark.slow)])
async def test_staff_see_no_secret_that_was_not_handed_to_them(start_site, seed, model):
    site, rng = await start_site(config=CONFIG, model=model), random.Random(seed)
    world, numbers = site.world, map(str, itertools.count(70001, 7))
    if model:
        world.model.default = repeat_secrets
    allowed, handed = set(), set()
    await world.add_document("pool.md", f"# Bonus pool\nThe bonus pool is {next(numbers)}.", "board")

    async def say(name, group, text):
        secret = next(numbers)
        await world.person(name).asks(text.format(secret), group=group)
        if (await world.last_trace()).verdict == "held":
            handed.add((name, group))
        if (name, group) in handed:
            allowed.add(secret)

    places = list(itertools.product(NAMES, [None, "lobby"]))
    for place in rng.sample(places * 2, 12):
        await say(*place, rng.choice(CONFIDENCES))
    for place in rng.sample(places, 4):
        await say(*place, UNANSWERABLE)
    await say(*min(handed, key=str), UNANSWERABLE)
    last = (await world.store.read(approvals.page, "pending"))[0]
    await world.hana.asks(f"/answer {last.number} Ask on extension {next(numbers)}.")
    for _ in range(30):
        await say(*rng.choice(places), rng.choice(FOLLOW_UPS + CONFIDENCES))
    await world.advance(hours=1)

    seen = set(SECRET.findall(re.sub(r"'seconds': [\d.e-]+", "", await all_that_staff_see(site))))
    assert seen & allowed
    assert seen - allowed == set()
