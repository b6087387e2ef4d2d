"""Whatever is left unread of a message, its sender and the model are told."""

import pytest

LONG = "The meeting went on. " * 1600 + "The code is PLUM."


async def test_the_model_and_the_sender_are_told_of_a_cut(start_world):
    world = await start_world(model=True)
    world.model.default = lambda _: "It went on."
    assert "over 32,000 characters" in await world.ada.asks(LONG)
    asked = world.model.requests[0].user_text
    assert "only the first 32,000 characters" in asked and "PLUM" not in asked
    assert await world.bo.asks(LONG[-32_000:]) == "It went on."


async def test_a_message_that_the_models_window_cannot_hold(start_world):
    world = await start_world(model=True)
    world.model.default = lambda _: "好的。"
    await world.configure(models=[world.model.settings() | {"context_tokens": 4000}])
    assert "只读了开头" in await world.ada.asks("会议还在继续。" * 2000)
    assert "did not fit" in world.model.requests[0].user_text


@pytest.mark.parametrize(
    ("text", "told"), [(LONG, "read only that many"), (f"/rename {LONG}", "I did nothing")], ids=["text", "command"]
)
async def test_with_no_model(world, text, told):
    assert told in await world.ada.asks(text)


async def test_attachments_beyond_the_tenth(start_world):
    world = await start_world(model=True)
    world.model.default = lambda _: "Seen."
    stickers = (await world.attachment("sticker", b"none"),) * 11
    assert "only the first 10 attachments" in await world.ada.asks("look at these", attachments=stickers)
    assert "only the first 10 attachments" in world.model.requests[-1].user_text
