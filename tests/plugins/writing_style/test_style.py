import pytest

from tests.support.process import Product
from yizhan.core.errors import Problem
from yizhan.core.readers import OPERATOR
from yizhan.plugins.writing_style import tables as style
from yizhan.plugins.writing_style.analysis import style_similarity
from yizhan.plugins.writing_style.learning import learn, roll_back
from yizhan.plugins.writing_style.scoring import StyleScorer
from yizhan.plugins.writing_style.service import WritingStyle


async def exchange(world, speaker, question, reply, **where):
    await speaker.says(question, backlog=True, **where)
    world.clock.move_to(world.clock.now() + 30)
    event = await speaker.says(reply, own=True, **where)
    world.clock.move_to(world.clock.now() + 3600)
    return event


async def relearn(world):
    return await learn(world.store, world.space.index, world.clock.now())


async def prompt_for(world, speaker, text, **where):
    await speaker.asks(text, **where)
    return next(request for request in reversed(world.model.requests) if text in request.user_text)


def styled(request):
    return "owner of this account" in request.messages[0]["content"]


@pytest.fixture
async def world(start_world):
    world = await start_world(model=True)
    world.model.default = lambda request: (
        "yep on it~" if styled(request) else "Certainly. I shall attend to it shortly."
    )
    for n in range(30):
        await exchange(world, world.ada, f"can you check invoice {n}?", f"yep quokka {n}~")
    return world


async def test_answers_take_the_learned_style_until_it_is_rolled_back(world):
    assert "Certainly" in await world.bo.asks("describe a heron")
    await relearn(world)
    assert await world.bo.asks("describe a crane") == "yep on it~"
    first = world.model.requests[-1].messages[0]["content"]
    assert "Usually: use a tilde (~); begin with a lower-case letter" in first and "often use: yep" in first

    for n in range(60):
        await world.ada.says(f"Thank you for your patience with request {n}.", own=True)
    await relearn(world)
    assert "thank you" in (await prompt_for(world, world.bo, "describe a stork")).messages[0]["content"]

    assert await world.store.write(roll_back) == 1
    assert (await prompt_for(world, world.bo, "describe an ibis")).messages[0]["content"] == first
    assert await world.store.write(roll_back) == 0
    assert not styled(await prompt_for(world, world.bo, "describe a rail"))


async def test_examples_stay_in_the_chat_that_they_were_written_in(world):
    await relearn(world)
    await exchange(world, world.bo, "is the invoice paid?", "yep wombat~", group="team")

    for_ada = await prompt_for(world, world.ada, "is my invoice checked?")
    for_bo = await prompt_for(world, world.bo, "was that invoice checked?")
    for_team = await prompt_for(world, world.ada, "is any invoice checked?", group="team")

    assert for_ada.text.count("Recalled from style (the owner)") == 3
    assert "quokka" not in for_bo.text + for_team.text and "wombat" not in for_ada.text + for_bo.text
    assert 'Recalled from style (the owner): "yep wombat~"' in for_team.text


async def test_an_example_goes_with_its_message_and_with_the_person_it_answered(world):
    await relearn(world)
    voice = WritingStyle(world.store, world.space.index, world.space.settings)
    event = await exchange(world, world.bo, "where is the key?", "under the mat")
    await exchange(world, world.ada, "who has the key?", "the porter", group="team")
    assert len(await voice.examples("key", OPERATOR)) == 2

    await world.bo.says("", id=event.id, kind="recall")
    await world.ada.asks("/erase")
    await world.ada.asks("/erase confirm")

    assert await voice.examples("key invoice", OPERATOR) == []


async def test_the_style_is_used_only_on_its_channels(world):
    await relearn(world)
    await world.configure(style={"channels": ["web"]})
    assert not styled(await prompt_for(world, world.bo, "describe a heron"))


async def test_scoring_never_shows_the_model_the_reply_that_it_is_scored_against(world):
    await relearn(world)
    space = world.space
    scorer = StyleScorer(
        world.store, space.model, WritingStyle(world.store, space.index, space.settings), space.settings()
    )

    score = await scorer.score(20, world.clock.now())

    assert score.replies * 2 == len(world.model.requests) > 0
    assert score.likeness > score.baseline + 0.3
    assert any("quokka" in request.text for request in world.model.requests)
    for request in world.model.requests:
        assert f"quokka {request.user_text.rpartition(' ')[2].rstrip('?')}~" not in request.text
    assert await world.store.read(style.all_scores) == [score]


async def test_the_commands(world):
    product = Product(world.home.path)
    product.configure(**world.config)
    assert "Version 1" in (await product.call("style", "learn")).out
    (score,) = (await product.call("style", "eval", "--replies", "2", "--json")).lines
    assert f"likeness {score['likeness']:.2f}" in (await product.call("style", "show")).out


async def test_too_little_to_learn_from_is_explained(start_world):
    world = await start_world()
    with pytest.raises(Problem, match="0 messages"):
        await relearn(world)
    with pytest.raises(Problem, match="no version 3"):
        await world.store.write(roll_back, 3)


def test_likeness_ranks_manner_above_its_absence():
    real = "好嘞，稍等哈~"
    assert (
        style_similarity(real, real)
        == 1
        > style_similarity("好嘞，马上哈~", real)
        > style_similarity("您好，我们将尽快为您处理。", real)
    )
    assert style_similarity("", real) == 0
