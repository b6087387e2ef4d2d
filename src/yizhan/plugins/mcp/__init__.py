"""Tools of MCP servers, and serving MCP."""

from yizhan.plugin import Context, Hooks, Phrase, Plugin


def setup(context: Context) -> Hooks:
    from yizhan.plugins.mcp.service import McpServers

    servers = McpServers(context, context.settings, simulated=context.simulated)
    stored = McpServers(context, context.settings, simulated=True)
    return Hooks(
        tool_sources=[servers.tools],
        known_tools=[stored.tools],
        on_config=[servers.apply_config],
        closers=[servers.close],
    )


PLUGIN = Plugin(
    name="mcp",
    about=Phrase("Tools of MCP servers, and serving MCP"),
    setup=setup,
    config={"mcpServers": ".config:McpServerEntries"},
    routes=".routes:router",
    cli={"mcp": ".cli:app"},
)
