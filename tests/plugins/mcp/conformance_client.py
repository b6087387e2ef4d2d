"""The client that the conformance suite drives: Yizhan itself, with an operator who agrees to every sign-in."""

import asyncio
import json
import os
import sys
import tempfile
from pathlib import Path

from yizhan.plugins.mcp.login import login
from yizhan.testing import start_world

ARGUMENTS = {"add_numbers": {"a": 2, "b": 3}}
MOST_SIGN_INS = 2


async def main(url):
    scenario, given = os.environ["MCP_CONFORMANCE_SCENARIO"], json.loads(os.getenv("MCP_CONFORMANCE_CONTEXT", "{}"))
    oauth = {"clientId": given.get("client_id"), "clientSecret": given.get("client_secret")}
    if "client-credentials" in scenario:
        oauth["grant"] = "client_credentials"
    entry = {"url": url, "oauth": oauth, "autoApprove": ["*"], "internal": True, "who": "anyone"}
    with tempfile.TemporaryDirectory() as folder:
        async with start_world(Path(folder), config={"mcpServers": {"s": entry}}) as world:

            async def browse(address):
                async with world.space.http.get(address):
                    pass

            for _ in range(MOST_SIGN_INS):
                if scenario.startswith("auth/"):
                    await login(world.space, "s", browse)
                if not any("mcp login" in told for told in await call_every_tool(world.person("ada"))):
                    return


async def call_every_tool(ada):
    found = await ada.calls("find_tools", query="s add numbers test tool reconnection")
    names = [json.loads(line)["name"] for line in found.splitlines() if line.startswith('{"name": "s_')]
    return [await ada.calls(name, **ARGUMENTS.get(name[2:], {})) for name in names]


if __name__ == "__main__":
    asyncio.run(main(sys.argv[-1]))
