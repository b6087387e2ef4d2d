"""`mcpServers`, in the shape that other MCP clients use."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, ConfigDict, Field, RootModel, SecretStr, model_validator

from yizhan.plugin import Section

_SECRET_NAME = r"key|token|secret|pass|auth|credential|cookie|dsn|ur[il]"


def _secrets_marked(values: dict[str, str | SecretStr]) -> dict[str, str | SecretStr]:
    """A secret is hidden wherever it appears, which a time zone or a path must not be."""
    return {
        name: SecretStr(value) if isinstance(value, str) and re.search(_SECRET_NAME, name, re.IGNORECASE) else value
        for name, value in values.items()
    }


Values = Annotated[dict[str, str | SecretStr], AfterValidator(_secrets_marked)]


class McpServerSettings(Section):
    type: Literal["stdio", "http", "streamable-http", "streamableHttp"] | None = None
    """Accepted because other clients write it. `command` or `url` decides."""
    command: str | None = None
    args: tuple[str, ...] = ()
    env: Values = {}
    cwd: str | None = None
    url: SecretStr | None = None
    headers: Values = {}
    disabled: bool = False
    auto_approve: tuple[str, ...] = Field(default=(), alias="autoApprove")
    """Names or glob patterns of tools that may write without approval."""
    timeout: float = Field(default=60.0, gt=0)
    who: Literal["anyone", "trusted", "owners"] = "trusted"
    public: bool = False
    """Its results may be shown to anyone."""
    internal: bool = False
    """It keeps what it is sent inside the organisation, so private text may go to it unasked."""

    @model_validator(mode="after")
    def _has_one_transport(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("give either `command`, to start a program, or `url`")
        if self.url and not self.url.get_secret_value().startswith(("http://", "https://")):
            raise ValueError("write `url` as a full address, such as https://example.com/mcp")
        return self


class McpServerEntries(RootModel[dict[str, McpServerSettings]]):
    model_config = ConfigDict(defer_build=True, hide_input_in_errors=True)
    root: dict[str, McpServerSettings] = {}
