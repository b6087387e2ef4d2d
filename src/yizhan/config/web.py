"""`web`: the HTTP server."""

from pydantic import Field

from yizhan.config.section import Section


class WebSettings(Section):
    host: str = "127.0.0.1"
    port: int = Field(default=8080, ge=0, le=65535)
