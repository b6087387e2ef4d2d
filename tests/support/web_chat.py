"""Asking in web chat, through its API."""

import asyncio

import aiohttp


async def ask(site, name, text, key="k1", file=None):
    """The newest page of their messages, once none is waiting."""
    form = aiohttp.FormData({"key": key, "text": text})
    if file:
        form.add_field("files", file[1], filename=file[0], content_type="text/html")
    assert (await site.call(name, "POST", "/api/chat/messages", data=form))[0] == 204
    while True:
        items = (await site.get(name, "/api/chat/messages"))["items"]
        if all(item["state"] != "waiting" for item in items):
            return items
        await asyncio.sleep(0.02)
