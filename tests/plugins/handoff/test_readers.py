import random

import pytest

NAMES = ["ada", "bo", "cy", "di", "hana"]
TOPICS = {"salary cap": "48501", "merger date": "48502", "vault code": "48503"}


@pytest.mark.parametrize("seed", range(3))
async def test_no_draft_handoff_or_listing_shows_a_document_to_those_who_may_not_read_it(start_world, seed):
    rng = random.Random(seed)
    groups = {name: rng.sample(NAMES, 3) for name in ("a", "b", "staff")}
    world = await start_world(
        config={
            "people": {"groups": {name: [f"sim:{each}" for each in members] for name, members in groups.items()}},
            "handoff": {"to": "staff"},
            "drafts": {"chats": {"sim": "always"}, "to": "staff"},
        }
    )
    readers = {}
    for topic, secret in TOPICS.items():
        group = rng.choice("ab")
        readers[secret] = groups[group]
        await world.add_document(f"{topic}.md", f"# {topic}\nThe {topic} is {secret}.", group)

    for _ in range(40):
        number = rng.randint(1, 8)
        question = f"What is the {rng.choice(list(TOPICS))}?"
        text = rng.choice([question] * 3 + ["/pending", "/why", f"/approve {number}", f"/answer {number} Ask finance."])
        await world.person(rng.choice(NAMES)).asks(text, group=rng.choice([None, "all"]))

    told = {(reply.chat, secret) for reply in world.replies for secret in readers if secret in reply.text}
    assert told
    assert {(chat, secret) for chat, secret in told if chat not in readers[secret]} == set()
    assert await world.dead_letters() == []
