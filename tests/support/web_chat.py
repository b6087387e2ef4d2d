"""Asking in web chat, through its API."""

import asyncio

import aiohttp


async def ask(site, name, text, key="k1", file=None, language="en"):
    """The newest page of their messages, once none is waiting."""
    form = aiohttp.FormData({"key": key, "text": text})
    if file:
        form.add_field("files", file[1], filename=file[0], content_type="text/html")
    assert (await site.call(name, "POST", f"/api/chat/messages?language={language}", data=form))[0] == 204
    while True:
        items = (await site.get(name, f"/api/chat/messages?language={language}"))["items"]
        if all(item["state"] != "waiting" for item in items):
            return items
        await asyncio.sleep(0.02)
