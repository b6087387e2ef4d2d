"""What a server offers, as records of tools. Its resources become two more: one lists them, and one reads."""

from collections.abc import Awaitable, Callable
from typing import Any

from mcp import Client, MCPError, types

from yizhan.core.json import Json

MOST_PAGES = 50
LIST_RESOURCES, READ_RESOURCE = "resources/list", "resources/read"
_RESOURCE_TOOLS: list[Json] = [
    {
        "name": "list_resources",
        "method": LIST_RESOURCES,
        "description": "List this server's resources (files, records, documents) and their URIs.",
        "schema": {"type": "object", "properties": {}, "additionalProperties": False},
        "reads": True,
    },
    {
        "name": "read_resource",
        "method": READ_RESOURCE,
        "description": "Read one of this server's resources by its URI.",
        "schema": {"type": "object", "properties": {"uri": {"type": "string"}}, "required": ["uri"]},
        "reads": True,
    },
]


async def offered(client: Client) -> list[Json]:
    """Always makes a request, and so shows that the server is alive."""
    has_resources = client.server_capabilities.resources is not None
    if has_resources and client.server_capabilities.tools is None:
        await client.list_resources()
        return _RESOURCE_TOOLS
    tools = [
        {
            "name": tool.name,
            "description": tool.description or tool.title or "",
            "schema": tool.input_schema,
            "reads": bool(tool.annotations and tool.annotations.read_only_hint),
            "closed": bool(tool.annotations and tool.annotations.open_world_hint is False),
        }
        for tool in await _all(client.list_tools, "tools")
    ]
    taken = {tool["name"] for tool in tools}
    return [*tools, *(each for each in _RESOURCE_TOOLS if has_resources and each["name"] not in taken)]


async def call(client: Client, listed: Json, arguments: Json) -> types.CallToolResult:
    if listed.get("method") == READ_RESOURCE:
        read = await client.read_resource(arguments["uri"])
        return types.CallToolResult(content=[types.EmbeddedResource(resource=each) for each in read.contents])
    if listed.get("method") == LIST_RESOURCES:
        return types.CallToolResult(content=[types.TextContent(text=await _resources(client) or "It has none.")])
    return await client.call_tool(listed["name"], arguments)


async def _resources(client: Client) -> str:
    found = [(each.uri, each) for each in await _all(client.list_resources, "resources")]
    try:
        found += [
            (each.uri_template, each) for each in await _all(client.list_resource_templates, "resource_templates")
        ]
    except MCPError as error:
        if error.code != types.METHOD_NOT_FOUND:
            raise
    return "\n".join(f"{uri} ({each.title or each.name}) {each.description or ''}".strip() for uri, each in found)


async def _all(page_at: Callable[..., Awaitable[Any]], field: str) -> list[Any]:
    items, cursor = [], None
    for _ in range(MOST_PAGES):
        page = await page_at(cursor=cursor)
        items += getattr(page, field)
        if not (cursor := page.next_cursor):
            break
    return items
