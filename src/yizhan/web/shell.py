"""The one page that holds the console, and its files."""

import asyncio
from functools import cache
from pathlib import Path

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader

from yizhan.web.access import hash_secret
from yizhan.web.host import Host
from yizhan.web.request_context import Anyone

STATIC = Path(__file__).with_name("static")
TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}

router = APIRouter(include_in_schema=False)


def render_page(host: Host, template: str, **values: object) -> HTMLResponse:
    """Reads files, so it is for a thread."""
    styles = sorted(
        (name for name in _files(_folders(host)) if name.endswith(".css")),
        key=lambda name: ("/" in name, Path(name).name),
    )
    return HTMLResponse(_templates().get_template(template).render(styles=styles, **values))


@router.get("/")
async def console(site: Anyone) -> HTMLResponse:
    return await asyncio.to_thread(render_page, site.host, "console.html")


@router.get("/static/{name:path}")
async def static_file(site: Anyone, name: str, request: Request) -> Response:
    text = (await asyncio.to_thread(_files, _folders(site.host))).get(name)
    if text is None:
        raise HTTPException(404, "There is no such file.")
    headers = {"ETag": f'"{hash_secret(text)[:20]}"', "Cache-Control": "no-cache"}
    if request.headers.get("if-none-match") == headers["ETag"]:
        return Response(status_code=304, headers=headers)
    return Response(text, headers=headers, media_type=TYPES[Path(name).suffix])


def _folders(host: Host) -> tuple[tuple[str, Path], ...]:
    running = ((name, host.plugins[name].folder) for name in host.main.running)
    return (("", STATIC), *((f"plugins/{name}/", folder / "static") for name, folder in running if folder))


@cache
def _files(folders: tuple[tuple[str, Path], ...]) -> dict[str, str]:
    return {
        prefix + path.relative_to(folder).as_posix(): path.read_text(encoding="utf-8", errors="replace")
        for prefix, folder in folders
        for path in folder.rglob("*")
        if path.suffix in TYPES
    }


@cache
def _templates() -> Environment:
    return Environment(loader=PackageLoader("yizhan.web"), autoescape=True)
