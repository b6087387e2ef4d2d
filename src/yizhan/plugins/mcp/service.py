"""The tools of the servers in `mcpServers`. Their schemas are stored, so that searching starts no server twice."""

import asyncio
import base64
import hashlib
import json
import logging
import mimetypes
import re
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from yizhan.config.settings import CurrentSettings
from yizhan.core.errors import describe
from yizhan.core.events import Attachment
from yizhan.core.json import Json
from yizhan.core.readers import EVERYONE
from yizhan.db.store import Store
from yizhan.db.tables import blobs, key_value
from yizhan.plugin import Call, Context, Effect, Tool, Turn, Who
from yizhan.plugins.mcp.config import McpServerEntries, McpServerSettings
from yizhan.tools.access import has_role, matches
from yizhan.tools.tool import Result, sends_nothing

if TYPE_CHECKING:
    from mcp.types import CallToolResult

    from yizhan.plugins.mcp.connection import McpConnection

NOTES = "mcp"
LISTING_SECONDS = 30.0
REST_SECONDS = 300.0
"""A server that could not list its tools is left alone for this long."""
LONGEST_DESCRIPTION = 1000

log = logging.getLogger(__name__)


@dataclass
class _Server:
    name: str
    settings: McpServerSettings
    listed: list[Json] | None = None
    tools: list[Tool] = field(default_factory=list)
    link: "McpConnection | None" = None
    rests_until: float = 0.0


class McpServers:
    def __init__(self, space: Context, settings: CurrentSettings, *, simulated: bool) -> None:
        self._space, self._settings, self._store, self._clock = space, settings, space.store, space.clock
        self._simulated = simulated
        self._servers: dict[str, _Server] = {}

    async def tools(self, turn: Turn) -> list[Tool]:
        await self.apply_config()
        rules = self._settings().tools
        theirs = [each for each in self._servers.values() if has_role(turn.asker, Who(each.settings.who), rules)]
        await asyncio.gather(*(self._learn(server) for server in theirs if server.listed is None))
        return [tool for server in theirs for tool in server.tools]

    async def apply_config(self) -> None:
        wanted = {
            name: each for name, each in self._settings().section(McpServerEntries).root.items() if not each.disabled
        }
        stale = [self._servers.pop(n) for n, each in list(self._servers.items()) if wanted.get(n) != each.settings]
        self._servers |= {name: _Server(name, each) for name, each in wanted.items() if name not in self._servers}
        await asyncio.gather(*(server.link.close() for server in stale if server.link))

    async def close(self) -> None:
        await asyncio.gather(*(server.link.close() for server in self._servers.values() if server.link))

    async def _learn(self, server: _Server) -> None:
        if stored := await self._store.read(key_value.get, NOTES, _note(server.name, server.settings)):
            self._adopt(server, json.loads(stored))
        elif not self._simulated and self._clock.now() >= server.rests_until:
            link = await self._link(server)
            try:
                async with asyncio.timeout(min(LISTING_SECONDS, server.settings.timeout)):
                    await link.live()
            except Exception as error:  # noqa: BLE001 (a tool's server is supervised here)
                server.rests_until = self._clock.now() + REST_SECONDS
                log.warning("The MCP server %s did not list its tools: %s", server.name, describe(error))

    async def _link(self, server: _Server) -> "McpConnection":
        module = await import_sdk("connection")
        link: McpConnection = server.link or module.McpConnection(
            self._space, server.name, server.settings, partial(self._note_listing, server)
        )
        server.link = link
        return link

    async def _note_listing(self, server: _Server, listed: list[Json]) -> None:
        if listed != server.listed:
            await remember_listing(self._store, server.name, server.settings, listed)
            self._adopt(server, listed)

    def _adopt(self, server: _Server, listed: list[Json]) -> None:
        included, disabled = server.settings.include_tools, server.settings.disabled_tools
        wanted = (each for each in listed if matches(each["name"], included) and not matches(each["name"], disabled))
        server.listed, server.tools = listed, [self._tool(server, each) for each in wanted]

    def _tool(self, server: _Server, listed: Json) -> Tool:
        settings = server.settings

        async def run(call: Call, arguments: Json) -> Result:
            link = server.link or await self._link(server)
            return await self._result(await link.call(listed, arguments), public=settings.public)

        writing = Effect.WRITES if matches(listed["name"], settings.auto_approve) else Effect.RISKY
        # A program on this machine may well pass its arguments on, unless it says that it reaches nothing else.
        stays_inside = settings.internal or (settings.url is None and listed.get("closed"))
        return Tool(
            run,
            Effect.READS if listed["reads"] else writing,
            re.sub(r"[^A-Za-z0-9_-]", "_", f"{server.name}_{listed['name']}"),
            listed["description"][:LONGEST_DESCRIPTION],
            schema=listed["schema"],
            who=Who(settings.who),
            outside=True,
            seconds=settings.timeout,
            sends=sends_nothing if stays_inside else None,
        )

    async def _result(self, given: "CallToolResult", *, public: bool) -> Result:
        texts, files = [], []
        for part in given.content:
            if part.type == "text":
                texts.append(part.text)
            elif part.type == "resource_link":
                texts.append(f"[A resource: {part.uri}]")
            elif part.type != "resource":
                files.append(await self._file(part.data, part.mime_type, part.type))
            elif hasattr(part.resource, "text"):
                texts.append(part.resource.text)
            else:
                files.append(await self._file(part.resource.blob, part.resource.mime_type or "", part.resource.uri))
        texts += [f"[{file.name} is sent with your reply.]" for file in files]
        if not texts and given.structured_content is not None:
            texts.append(json.dumps(given.structured_content, ensure_ascii=False))
        failed = bool(given.is_error)
        text = "Error: " * failed + "\n".join(texts)
        return Result(text, audience=EVERYONE if public else None, files=tuple(files), failed=failed)

    async def _file(self, encoded: str, media_type: str, source: str) -> Attachment:
        name = re.sub(r"[^\w.-]+", "_", source.rpartition("/")[2])[-60:].strip(".") or "file"
        if "." not in name:
            name += mimetypes.guess_extension(media_type) or ""
        ref = await self._store.write(blobs.put, base64.b64decode(encoded), self._clock.now())
        return Attachment("image" if media_type.startswith("image/") else "file", ref, name)


async def import_sdk(module: str) -> ModuleType:
    """For this plugin's modules that use the SDK, which takes over a second to import."""
    return await asyncio.to_thread(import_module, f"yizhan.plugins.mcp.{module}")


async def remember_listing(store: Store, name: str, settings: McpServerSettings, listed: list[Json]) -> None:
    await store.write(key_value.put, NOTES, _note(name, settings), json.dumps(listed))


def _note(name: str, settings: McpServerSettings) -> str:
    """Another program or address has other tools."""
    return hashlib.sha256(f"{name}{settings!r}{settings.address}".encode(errors="replace")).hexdigest()
