"""The manifest from which Slack creates the app. The manual shows the same one."""

from urllib.parse import quote

from yizhan.core.json import Json, encode

COMMAND = "/yizhan"
SCOPES = [
    *(f"{kind}:{access}" for kind in ("channels", "groups", "im", "mpim") for access in ("history", "read")),
    *("chat:write", "commands", "files:read", "files:write", "im:write", "users:read"),
]
MANIFEST: Json = {
    "display_information": {"name": "Yizhan"},
    "features": {
        "bot_user": {"display_name": "Yizhan", "always_online": True},
        "app_home": {"messages_tab_enabled": True, "messages_tab_read_only_enabled": False},
        "slash_commands": [
            {"command": COMMAND, "description": "Run a command", "usage_hint": "help"},
            {"command": "/answer", "description": "Answer a question that was handed to you", "usage_hint": "3 text"},
        ],
    },
    "oauth_config": {"scopes": {"bot": SCOPES}},
    "settings": {
        "socket_mode_enabled": True,
        "interactivity": {"is_enabled": True},
        "event_subscriptions": {"bot_events": ["message.channels", "message.groups", "message.im", "message.mpim"]},
    },
}
CREATE_APP = f"https://api.slack.com/apps?new_app=1&manifest_json={quote(encode(MANIFEST), safe='')}"
