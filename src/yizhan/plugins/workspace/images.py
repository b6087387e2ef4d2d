"""Drawing and editing pictures, through an OpenAI-style API."""

import base64
from functools import partial
from typing import Literal

import aiohttp

from yizhan.config.settings import CurrentSettings
from yizhan.core.events import Attachment
from yizhan.core.json import Json
from yizhan.core.readers import EVERYONE
from yizhan.db.tables import blobs
from yizhan.plugin import Call, Db, Effect, Tool, ToolError, Who, tool
from yizhan.plugins.workspace.tools import Workspaces
from yizhan.tools.tables import tool_calls
from yizhan.tools.tool import Outgoing, PublicError, Result
from yizhan.tools.web import LARGEST_DOWNLOAD, Service

RECENT_PICTURES = 100
_SIGNATURES = {"png": b"\x89PNG", "jpeg": b"\xff\xd8", "webp": b"RIFF"}


def image_tool(settings: CurrentSettings, http: aiohttp.ClientSession, files: Workspaces) -> Tool:
    @tool(
        effect=Effect.WRITES,
        who=Who.TRUSTED,
        outside=True,
        listed=False,
        seconds=180,
        per_minute=5,
        available=lambda: bool(settings().tools.images),
        sends=partial(_what_goes, files),
    )
    async def generate_image(
        call: Call,
        prompt: str,
        source: str = "",
        size: Literal["1024x1024", "1536x1024", "1024x1536"] = "1024x1024",
        quality: Literal["", "low", "medium", "high", "standard", "hd"] = "",
        output_format: Literal["", "png", "jpeg", "webp"] = "",
        background: Literal["", "transparent", "opaque"] = "",
    ) -> Result:
        """Draw or generate an image or picture (画图, 生成图片) from a description. It is sent with your reply.

        To edit a picture (修改图片), give its path in the workspace as `source`: see save_received_files.
        """
        if (chosen := settings().tools.images) is None:
            raise ToolError("Image generation is no longer configured.")
        # Not every service knows these, so they are sent only when asked for.
        options = {"quality": quality, "output_format": output_format, "background": background}
        fields = {"model": chosen.model, "prompt": prompt, "size": size} | {k: v for k, v in options.items() if v}
        service = Service(http, "The image service", chosen.api_key)
        if source:
            form = _with_picture(fields, source, await files.read(call, source))
            answer = await service.ask(f"{chosen.base_url}/images/edits", body=form)
        else:
            answer = await service.ask(f"{chosen.base_url}/images/generations", body={**fields, "n": 1})
        data = await _picture_in(answer, settings)
        ref = await call.job.commit(blobs.put, data, call.turn.now)
        picture = Attachment("image", ref, f"image.{_format_of(data) or 'png'}")
        # A workspace is private, and so is what is made from its files.
        return Result(
            "The image will be sent with your reply.", audience=None if source else EVERYONE, files=(picture,)
        )

    return generate_image


def _what_goes(files: Workspaces, db: Db, call: Call, values: Json) -> Outgoing:
    if not values["source"] or _came_from_service(files, db, call, values["source"]):
        return Outgoing([values["prompt"]])
    return Outgoing([values["prompt"], values["source"]], with_files=True)


def _came_from_service(files: Workspaces, db: Db, call: Call, path: str) -> bool:
    """Sending the service's own picture back, byte for byte, tells it nothing new."""
    try:
        ref = blobs.ref_of(files.read_blocking(call, path))
    except ToolError:
        return False
    return ref in tool_calls.files_made(db, call.turn.asker.identity, "generate_image", RECENT_PICTURES)


def _with_picture(fields: dict[str, str], path: str, data: bytes) -> aiohttp.FormData:
    if (kind := _format_of(data)) is None:
        raise ToolError(f"{path} is not a PNG, JPEG or WebP picture.", next_step="Convert it first.")
    form = aiohttp.FormData(fields)
    form.add_field("image", data, filename=f"image.{kind}", content_type=f"image/{kind}")
    return form


async def _picture_in(answer: Json, settings: CurrentSettings) -> bytes:
    from yizhan.documents.fetch import fetch

    made, *_ = answer.get("data") or [{}]
    if made.get("b64_json"):
        return base64.b64decode(made["b64_json"])
    if made.get("url"):
        return (await fetch(made["url"], allow_private=settings().tools.allow_private, max_bytes=LARGEST_DOWNLOAD)).data
    raise PublicError("The image service returned no image.", next_step="Try another description.")


def _format_of(data: bytes) -> str | None:
    return next((kind for kind, signature in _SIGNATURES.items() if data.startswith(signature)), None)
