"""A stand-in for the model hub, on loopback, and the folder that the real default models are kept in between runs."""

import asyncio
import tempfile
from pathlib import Path

from aiohttp import web

REAL_MODELS = Path(tempfile.gettempdir(), "yizhan-models")
REVISION = "0123abcd"


class HubServer:
    """Serves each folder `root/OWNER/NAME` as a repository."""

    def __init__(self, root):
        self.root = root
        self.fetched = []
        """Each file's name, and the byte that it was asked for from."""
        self.cut_after = None
        """Break off the next large file after this many bytes."""
        self.may_cut = lambda: True
        """A client drops what it has not yet read when the connection breaks, so the cut waits for this."""
        self.answering = asyncio.Event()
        self.answering.set()

    async def __aenter__(self):
        app = web.Application()
        app.router.add_get("/api/models/{owner}/{name}", self._listing)
        app.router.add_get("/{owner}/{name}/resolve/main/{file:.+}", self._file)
        self._runner = web.AppRunner(app, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_):
        self.answering.set()
        await self._runner.cleanup()

    def _folder(self, request):
        folder = self.root / request.match_info["owner"] / request.match_info["name"]
        if not folder.is_dir():
            raise web.HTTPUnauthorized  # The hub does not say whether a repository is missing or private.
        return folder

    async def _listing(self, request):
        folder = self._folder(request)
        files = [{"rfilename": str(path.relative_to(folder))} for path in folder.rglob("*") if path.is_file()]
        return web.json_response({"sha": "an older one, as on a mirror", "siblings": files})

    async def _file(self, request):
        await self.answering.wait()
        path = self._folder(request) / request.match_info["file"]
        if request.method == "HEAD":
            return web.Response(status=200 if path.is_file() else 404, headers={"X-Repo-Commit": REVISION})
        self.fetched.append((request.match_info["file"], request.http_range.start or 0))
        if self.cut_after is None or path.stat().st_size <= self.cut_after:
            return web.FileResponse(path)
        response = web.StreamResponse(headers={"Content-Length": str(path.stat().st_size)})
        await response.prepare(request)
        await response.write(path.read_bytes()[: self.cut_after])
        self.cut_after = None
        while not self.may_cut():
            await asyncio.sleep(0.02)
        request.transport.close()
        return response
