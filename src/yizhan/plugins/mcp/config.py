"""`mcpServers`, in the shapes that other MCP clients use."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, ConfigDict, Field, RootModel, SecretStr, field_validator, model_validator

from yizhan.plugin import Phrase, Section

_SECRET_NAME = r"key|token|secret|pass|auth|credential|cookie|dsn|ur[il]"
_OTHER_NAMES = {
    "alwaysAllow": "autoApprove",
    "auth": "oauth",
    "baseUrl": "url",
    "enabledTools": "includeTools",
    "environment": "env",
    "excludeTools": "disabledTools",
    "httpUrl": "url",
    "serverUrl": "url",
    "tools": "includeTools",
    "transport": "type",
    "transportType": "type",
    "CLIENT_ID": "clientId",
    "CLIENT_SECRET": "clientSecret",
    "scope": "scopes",
}
_DISPLAY_ONLY = ("description", "gallery", "icon", "id", "name", "note", "source", "tags", "title", "version")
# `trust` would skip every approval, which here is not the choice of one person at their own desk.
_IGNORED = (*_DISPLAY_ONLY, "trust", "watchPaths")
MILLISECONDS_FROM = 5000
"""Some clients give `timeout` in seconds and some in milliseconds."""


def _secrets_marked(values: dict[str, str | SecretStr]) -> dict[str, str | SecretStr]:
    """A secret is hidden wherever it appears, which a time zone or a path must not be."""
    return {
        name: SecretStr(value) if isinstance(value, str) and re.search(_SECRET_NAME, name, re.IGNORECASE) else value
        for name, value in values.items()
    }


Values = Annotated[dict[str, str | SecretStr], AfterValidator(_secrets_marked)]


def _with_our_names(given: dict[str, Any]) -> dict[str, Any]:
    """Of two names for one setting, ours counts."""
    kept = {name: value for name, value in given.items() if name not in _IGNORED and value not in (None, "")}
    renamed = {_OTHER_NAMES[name]: kept.pop(name) for name in list(kept) if name in _OTHER_NAMES}
    return renamed | kept


class OAuthSettings(Section):
    """Only for an authorization server that does not register clients by itself."""

    client_id: str | None = Field(default=None, alias="clientId")
    """For a server that does not register clients by itself."""
    client_secret: SecretStr | None = Field(default=None, alias="clientSecret")
    """That client's secret."""
    scopes: tuple[str, ...] | None = None
    """In place of those that the server suggests."""
    callback_port: int | None = Field(default=None, alias="callbackPort", ge=1, le=65535)
    """Makes the redirect address `http://localhost:PORT/callback`, to register with that client."""
    grant: Literal["authorization_code", "client_credentials"] = "authorization_code"
    """`client_credentials` signs in as the client itself, with no browser."""

    @model_validator(mode="before")
    @classmethod
    def _as_pasted(cls, given: Any) -> Any:
        if isinstance(given, bool):
            return {}
        if isinstance(given, dict):
            given = _with_our_names({name: value for name, value in given.items() if name != "enabled"})
            if isinstance(given.get("scopes"), str):
                given["scopes"] = given["scopes"].split()
        return given

    @model_validator(mode="after")
    def _has_credentials(self) -> Self:
        if self.grant == "client_credentials" and not (self.client_id and self.client_secret):
            raise ValueError(Phrase("give `clientId` and `clientSecret` for this grant"))
        return self


class McpServerSettings(Section):
    type: str | None = None
    """Needed only as `sse`, for the older transport at an address that does not end in `/sse`."""
    command: str | None = None
    """A program to talk to over stdio."""
    args: tuple[str, ...] = ()
    """Its arguments."""
    env: Values = {}
    """Its environment, besides basics such as `PATH` and `HOME`. Values with secret-looking names are hidden."""
    cwd: str | None = None
    """The folder that it starts in."""
    url: SecretStr | None = None
    """A server to talk to over streamable HTTP."""
    headers: Values = {}
    """Sent with each request. Values with secret-looking names are hidden from logs and results."""
    oauth: OAuthSettings = OAuthSettings()
    """Only for a server that needs more than `yizhan mcp login`."""
    disabled: bool = False
    """Keeps the entry without using it."""
    auto_approve: tuple[str, ...] = Field(default=(), alias="autoApprove")
    """Names or glob patterns of tools that may write without approval."""
    include_tools: tuple[str, ...] = Field(default=("*",), alias="includeTools")
    """Names or glob patterns of the tools to offer. By default, all."""
    disabled_tools: tuple[str, ...] = Field(default=(), alias="disabledTools")
    """Names or glob patterns of tools to leave out."""
    timeout: float = Field(default=60.0, gt=0)
    """Seconds for one call, including any start. From 5,000 up it is read as milliseconds."""
    who: Literal["anyone", "trusted", "owners"] = "trusted"
    """Who may use its tools."""
    public: bool = False
    """Its results may be shown in a group. Otherwise they go to the asker alone."""
    internal: bool = False
    """It keeps what it is sent inside the organisation, so private text may go to it unasked."""

    @property
    def address(self) -> str:
        return self.url.get_secret_value() if self.url else ""

    @property
    def uses_sse(self) -> bool:
        return self.type == "sse" or (self.type in (None, "remote") and self.address.split("?")[0].endswith("/sse"))

    @model_validator(mode="before")
    @classmethod
    def _as_pasted(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        entry = _with_our_names(given)
        if False in [entry.pop(name, True) for name in ("enabled", "isActive")]:
            entry["disabled"] = True
        if isinstance(words := entry.get("command"), list) and words:
            entry |= {"command": words[0], "args": [*words[1:], *entry.get("args", ())]}
        if isinstance(env := entry.get("env"), dict):
            entry["env"] = {name: str(each).lower() if isinstance(each, bool) else each for name, each in env.items()}
        return entry

    @field_validator("type")
    @classmethod
    def _is_known(cls, kind: str | None) -> str | None:
        if kind and not re.fullmatch(r"stdio|local|remote|sse|(streamable[-_]?)?http", kind := kind.lower()):
            raise ValueError(Phrase("use stdio, http or sse"))
        return kind

    @field_validator("timeout")
    @classmethod
    def _in_seconds(cls, timeout: float) -> float:
        return timeout / 1000 if timeout >= MILLISECONDS_FROM else timeout

    @model_validator(mode="after")
    def _has_one_transport(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError(Phrase("give either `command`, to start a program, or `url`"))
        if self.url and not self.address.startswith(("http://", "https://")):
            raise ValueError(Phrase("write `url` as a full address, such as https://example.com/mcp"))
        return self


class McpServerEntries(RootModel[dict[str, McpServerSettings]]):
    model_config = ConfigDict(defer_build=True, hide_input_in_errors=True)
    root: dict[str, McpServerSettings] = {}
