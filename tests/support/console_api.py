"""Short forms of the console's API calls."""

import io

from aiohttp import FormData

from yizhan.pipeline.tables import messages

WIFI = {"match": "exact", "pattern": "wifi", "reply": "Guest-5G"}


async def do(site, method, path, body=None, *, status=None, **options):
    got, answer = await site.call("owner", method, f"/api/{path}", json=body, **options)
    assert got == status if status else got < 300, answer
    return answer["error"]["message"] if got >= 400 else answer


async def every(site, path):
    """Two at a time, to try the cursor."""
    page = await site.get("owner", f"/api/{path}?limit=2")
    items = page["items"]
    while page["next"]:
        page = await do(site, "GET", path, params={"limit": 2, "cursor": page["next"]})
        items += page["items"]
    return items


def upload(name, data, field="file", **fields):
    form = FormData(fields, quote_fields=False)
    form.add_field(field, io.BytesIO(data), filename=name)
    return form


async def ask(site, name, text):
    """The site runs the jobs, so this only waits."""
    world = site.world
    before, event = len(world.received(name)), await world.person(name).says(text)

    def dealt_with(db):
        trace = messages.by_key(db, f"sim:{name}", event.id).trace
        return trace and all(m.state == "sent" for m in messages.of_trace(db, trace) if m.role == "assistant")

    await world.until(lambda: world.store.read_blocking(dealt_with))
    return "\n".join(world.received(name)[before:])
