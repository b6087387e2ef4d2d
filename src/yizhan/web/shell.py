"""The one page that holds the console, and its files."""

import asyncio
from functools import cache
from pathlib import Path

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader
from starlette.staticfiles import StaticFiles

from yizhan.web.pages import BUILT, IMPORT_MAP, STATIC
from yizhan.web.request_context import Anyone

TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml", ".txt": "text/plain"}

router = APIRouter(include_in_schema=False)


def render_page(template: str, **values: object) -> HTMLResponse:
    """Reads files, so it is for a thread."""
    if not (BUILT / "main.js").exists():
        raise HTTPException(503, "The console has not been built. Run `npm ci && npm run build` in Yizhan's source.")
    return HTMLResponse(_templates().get_template(template).render(**values))


@router.get("/")
async def console(site: Anyone) -> HTMLResponse:
    return await asyncio.to_thread(render_page, "console.html", import_map=IMPORT_MAP)


@router.get("/static/{name:path}")
async def static_file(site: Anyone, name: str, request: Request) -> Response:
    folder, path = STATIC, name
    for plugin in site.host.main.running:
        if name.startswith(prefix := f"plugins/{plugin}/") and (own := site.host.plugins[plugin].folder):
            folder, path = own / "static", name.removeprefix(prefix)
    if Path(path).suffix not in TYPES:
        raise HTTPException(404, "There is no such file.")
    response = await StaticFiles(directory=folder, check_dir=False).get_response(path, request.scope)
    response.headers["Content-Type"] = f"{TYPES[Path(path).suffix]}; charset=utf-8"
    # A chunk is named by its content.
    response.headers["Cache-Control"] = "max-age=31536000, immutable" if name.startswith("built/chunk/") else "no-cache"
    return response


@cache
def _templates() -> Environment:
    return Environment(loader=PackageLoader("yizhan.web"), autoescape=True)
