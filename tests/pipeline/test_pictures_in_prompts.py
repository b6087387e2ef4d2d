import io
import json
import random
from itertools import pairwise

from PIL import Image

from tests.support.files import picture

CAPTION = "A whiteboard that says Q3 roadmap."


def has_picture(request):
    return "image_url" in json.dumps(request.body)


async def seeing_world(start_world, **config):
    world = await start_world(model=True, config=config)
    await world.configure(models=[world.model.settings(vision=True)])
    world.model.default = lambda request: CAPTION if has_picture(request) else "Noted."
    return world


async def test_a_large_picture_is_paid_for_once(start_world):
    world = await seeing_world(start_world)
    photo = io.BytesIO()
    Image.frombytes("RGB", (1024, 1024), random.Random(1).randbytes(3 << 20)).save(photo, "PNG", compress_level=0)

    await world.ada.asks("what is this?", attachments=(await world.attachment("image", photo.getvalue()),))
    for n in range(5):
        await world.ada.asks(f"tell me about item {n}")

    looked, *answers = world.model.requests
    assert has_picture(looked) and len(answers) == 6
    assert all(CAPTION in each.text and len(json.dumps(each.messages)) < 5000 for each in answers)


async def test_a_busy_group_keeps_the_prompts_beginning_and_looks_only_at_pictures_meant_for_us(start_world):
    world = await seeing_world(start_world, agent={"history_tokens": 2000})
    image = await world.attachment("image", picture("Q3 roadmap"))
    for n in range(50):
        if n < 30:
            await world.bo.says(f"snapshot {n}", group="team", attachments=(image,))
        assert await world.person(f"member{n % 10}").asks(f"who owns ticket {n}?", group="team") == "Noted."
        await world.advance(120)

    turns = [request for request in world.model.requests if request.tools]
    summaries = sum("Summarise this conversation" in request.text for request in world.model.requests)
    changed = [b for a, b in pairwise(turns) if json.dumps(b.messages[: len(a.messages)]) != json.dumps(a.messages)]
    assert len(turns) == 50 and 1 <= len(changed) <= summaries <= 5
    assert len({json.dumps([request.messages[0], request.tools]) for request in turns}) == 1
    assert not any(map(has_picture, world.model.requests))

    await world.ada.asks("what does this say?", group="team", attachments=(image,))
    assert sum(map(has_picture, world.model.requests)) == 1
