"""`mcpServers`."""

from yizhan.config.section import Section


class McpServerSettings(Section):
    pass
