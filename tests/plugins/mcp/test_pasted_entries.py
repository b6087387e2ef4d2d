import shlex
import sys

import pytest
from pydantic import ValidationError

from tests.support import moody_mcp_server
from tests.support.tools import OWNER
from yizhan.plugins.mcp.config import McpServerSettings

URL = "https://example.com/mcp"


@pytest.mark.parametrize(
    ("pasted", "ours"),
    [
        (
            {"command": "x", "alwaysAllow": ["a"], "transportType": "stdio", "description": "X", "timeout": 600},
            {"command": "x", "autoApprove": ["a"], "type": "stdio", "timeout": 600},
        ),
        (
            {"httpUrl": URL, "timeout": 30000, "trust": True, "excludeTools": ["drop"]},
            {"url": URL, "timeout": 30, "disabledTools": ["drop"]},
        ),
        ({"serverUrl": URL, "command": "", "env": None}, {"url": URL}),
        ({"name": "X", "baseUrl": URL, "isActive": False}, {"url": URL, "disabled": True}),
        (
            {"command": ["npx", "-y", "x"], "enabled": True, "environment": {"DEBUG": True, "PORT": 80}},
            {"command": "npx", "args": ["-y", "x"], "env": {"DEBUG": "true", "PORT": "80"}},
        ),
        (
            {"url": URL, "auth": {"CLIENT_ID": "id", "CLIENT_SECRET": "secret", "scope": "read write"}},
            {"url": URL, "oauth": {"clientId": "id", "clientSecret": "secret", "scopes": ["read", "write"]}},
        ),
    ],
)
def test_another_clients_entry_means_the_same(pasted, ours):
    assert McpServerSettings.model_validate(pasted) == McpServerSettings.model_validate(ours)


@pytest.mark.parametrize("mistake", [{"woh": "owners"}, {"type": "websocket"}, {"command": "x"}])
def test_a_mistake_is_still_refused(mistake):
    with pytest.raises(ValidationError):
        McpServerSettings.model_validate({"url": URL} | mistake)


async def test_a_whole_command_line_a_variable_and_disabled_tools(start_world, tmp_path, monkeypatch):
    monkeypatch.setenv("OFFICE", "Hangzhou")
    line = shlex.join([sys.executable, moody_mcp_server.__file__, str(tmp_path / "starts")])
    entry = {"command": line, "env": {"CITY": "${env:OFFICE}"}, "disabledTools": ["die"], "internal": True}
    ada = (await start_world(config=OWNER | {"mcpServers": {"moody": entry}})).ada
    assert '"CITY": "Hangzhou"' in await ada.calls("moody_env")
    assert "no tool named" in await ada.calls("moody_die")
