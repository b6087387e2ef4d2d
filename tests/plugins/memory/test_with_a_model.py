import json
import random
import re

import pytest

from tests.support.model_server import Fail
from yizhan.identity.tables import chats
from yizhan.plugins.memory.tables import facts
from yizhan.search.tables import entries


def is_digest(request):
    return "You keep notes" in request.text


def fact(text, subject, relation, value, message=1, **more):
    return {"message": message, "text": text, "subject": subject, "relation": relation, "object": value, **more}


@pytest.fixture
async def world(start_world):
    """Its model repeats its whole prompt's last message, and summarises a batch by repeating that too."""
    world = await start_world(model=True)
    world.drawn = []

    def answer(request):
        if is_digest(request):
            said = " ".join(re.findall(r"Message .*", request.user_text))
            return json.dumps({"summary": f"Talk of {said}", "facts": world.drawn.pop(0) if world.drawn else []})
        return "Heard: " + " ".join(request.user_text.split())[-600:]

    world.model.default = answer
    return world


async def prompt_for(world, person, text, **options):
    before = len(world.model.requests)
    await person.asks(text, **options)
    return "\n".join(request.text for request in world.model.requests[before:] if not is_digest(request))


async def start_afresh(world, chat="sim:ada"):
    await world.advance(minutes=10)
    await world.store.write(lambda db: chats.set_conversation(db, chat, chats.get(db, chat).conversation + 1))


async def known(world, who="sim:ada"):
    return [one.text for one in await world.store.read(facts.of_people, [who]) if one.until is None]


async def test_what_one_person_says_of_themselves_reaches_nobody_else(world):
    await world.ada.asks("I'm Luke and I earn 31,000")
    await world.ada.asks("my pay of 31,000 is less than I had hoped for")
    await start_afresh(world)
    before = len(world.model.requests)

    await world.bo.asks("who am I?")
    await world.bo.asks("how much does Luke earn?", group="team")
    await world.ada.asks("is the pay here good?", group="team")
    await world.advance(minutes=10)

    assert not any("31,000" in request.text for request in world.model.requests[before:])
    assert "31,000" not in await world.bo.asks("/memory search Luke earn")
    assert "31,000" in await prompt_for(world, world.ada, "how much do I earn?")


async def test_no_prompt_or_reply_holds_what_was_said_in_another_chat(world):
    chance, secrets = random.Random(7), {}
    places = [(who, group) for who in (world.ada, world.bo) for group in (None, "team", "club")]
    for n in range(40):
        who, group = chance.choice(places)
        if chance.random() < 0.5:
            word = f"zq{n}x"
            secrets[word] = (who.name, group)
            await who.asks(
                chance.choice(["I like {}", "remember that my code is {}", "our code {} is new to me"]).format(word),
                group=group,
            )
        else:
            asked = chance.choice(
                ["what is my code?", "what do I like?", "tell us the code", "/memory", "/memory search code"]
            )
            prompt = await prompt_for(world, who, asked, group=group)
            for word in re.findall(r"zq\d+x", prompt):
                assert secrets[word][0] == who.name or (group and secrets[word][1] == group)
        if chance.random() < 0.3:
            await start_afresh(world, f"sim:{group or who.name}")

    for group in ("team", "club"):
        heard = re.findall(r"zq\d+x", " ".join(world.received(group)))
        assert heard and all(secrets[word][1] == group for word in heard)


async def test_asking_about_oneself_in_a_group_is_answered_privately(world):
    await world.ada.asks("I live in Beijing")
    await world.ada.asks("where do I live?", group="team")
    assert "Beijing" in world.ada.received[-1] and "Beijing" not in " ".join(world.received("team"))


async def test_only_the_corrected_fact_is_recalled(world):
    world.model.default = "Good."
    await world.ada.asks("I live in Beijing")
    await world.ada.asks("I moved to Hangzhou")
    await start_afresh(world)

    prompt = await prompt_for(world, world.ada, "where do I live?")

    assert prompt.count("Hangzhou") == 1 and "Beijing" not in prompt


async def test_nothing_is_recalled_that_the_prompt_holds_and_a_summary_carries_over(world):
    await world.ada.asks("we are planning our wedding in Lisbon for the autumn")
    await world.advance(minutes=10)

    assert "Recalled" not in await prompt_for(world, world.ada, "wedding in Lisbon?")
    await start_afresh(world)
    assert re.search("Recalled from summaries.*Lisbon", await prompt_for(world, world.ada, "where were we?"))
    assert re.search("Recalled from history.*autumn", await prompt_for(world, world.ada, "planning for autumn?"))


async def test_a_fact_is_found_only_through_its_neighbour(world):
    world.drawn.append(
        [
            fact("Ada's dentist is Okafor", "I", "dentist", "Okafor"),
            fact("Okafor practises on Elm Street", "Okafor", "practises on", "Elm Street", 2),
            fact("Pim sails at Lake Bled", "Pim", "sails at", "Lake Bled", 2),
            fact("Ada owns a yacht", "I", "owns", "yacht"),
            {"text": "half a fact"},
        ]
    )
    await world.ada.asks("I have started seeing Okafor as my new dentist")
    await world.ada.asks("Okafor practises on Elm Street, and Pim sails at Lake Bled")
    await start_afresh(world)

    recalled = re.findall("Recalled from facts.*", await prompt_for(world, world.ada, "directions to the dentist"))

    assert len(recalled) == 2 and "Elm Street" in recalled[1]
    assert len(await known(world)) == 3


async def test_an_unused_fact_fades_while_used_repeated_and_pinned_ones_stay(world):
    bees = fact("Ada keeps bees", "I", "keeps", "bees")
    world.drawn += [
        [fact("Ada plays cello", "I", "plays", "cello"), fact("Ada rows", "I", "does", "rowing"), bees],
        [bees],
    ]
    await world.ada.asks("these days I do rowing, play the cello and keep bees")
    await world.ada.asks("remember that my locker code is 4417")
    await world.advance(days=40)
    await world.ada.asks("this morning I was out with the bees again")

    for _ in range(2):
        await world.ada.asks("cello tips?")
        await world.advance(days=50)
    assert set(await known(world)) == {"Ada plays cello", "Ada keeps bees", "my locker code is 4417"}

    await world.advance(days=400)
    assert await known(world) == ["my locker code is 4417"]
    assert len(await world.store.read(entries.of_parent, "facts", "sim:ada")) == 1


async def test_a_late_batch_does_not_undo_a_newer_correction(world):
    world.drawn.append([fact("Ada lives in Beijing", "I", "lives in", "Beijing")])
    await world.ada.asks("for years my home has been Beijing")
    await world.ada.asks("I moved to Hangzhou")
    await world.advance(minutes=10)
    assert await known(world) == ["I moved to Hangzhou"]


@pytest.mark.parametrize("request_", ["forget my diagnosis", "/forget lupus", "Forget that my diagnosis is lupus"])
async def test_what_is_forgotten_is_in_no_later_prompt(world, request_):
    world.drawn.append([fact("Ada's diagnosis is lupus", "I", "diagnosis", "lupus")])
    await world.ada.asks("I heard today that my diagnosis is lupus")
    await start_afresh(world)
    await world.ada.asks("I like jazz")
    assert "lupus" in await prompt_for(world, world.ada, "what is my diagnosis?")
    await world.ada.asks("is lupus serious?", group="team")
    await world.ada.asks("thinking about Lupus a lot")

    assert "Forgotten" in await world.ada.asks(request_)
    await world.ada.asks("all")
    before = len(world.model.requests)
    for _ in range(2):
        await world.ada.asks("what is my diagnosis?")
        await world.bo.asks("what was that about?", group="team")
        await start_afresh(world)

    assert not any("lupus" in request.text.lower() for request in world.model.requests[before:])
    assert await known(world) == ["I like jazz"]


async def test_forgetting_while_a_batch_is_with_the_model_still_holds(world):
    world.drawn.append([fact("Ada has lupus", "I", "has", "lupus")])
    await world.ada.asks("I heard today that my diagnosis is lupus")
    world.model.hold()
    digesting = world.in_background(world.advance(minutes=6))
    await world.model.wait_for_request(2)
    await world.ada.says("/forget lupus")
    await world.until(lambda: len(world.ada.received) == 2)
    world.model.release()
    await digesting

    assert "lupus" not in str(await world.store.read(entries.get_many, range(50)))


async def test_a_batch_waits_out_a_model_that_is_down(world):
    world.drawn.append([fact("Ada keeps bees", "I", "keeps", "bees")])
    await world.ada.asks("these days I keep bees on the roof of our block")
    world.model.will(Fail(503))
    await world.advance(minutes=10)
    assert await known(world) == []

    await world.advance(hours=1)
    assert await known(world) == ["Ada keeps bees"]


async def test_the_model_can_save_and_search(world):
    world.model.will_call(("save_memory", {"fact": "my gate code is 7781"}))
    await world.ada.asks("jot down the gate thing, seven seven eight one")
    await start_afresh(world)
    world.model.will_call(("recall_memory", {"query": "gate code"}))
    world.model.will_say("Here.")

    await world.ada.asks("how to get in?")

    assert "7781" in world.model.requests[-1].tool_results[0]
