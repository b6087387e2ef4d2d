"""`web`: the HTTP server."""

from urllib.parse import urlsplit

from pydantic import Field, field_validator

from yizhan.config.section import Section, Url


class WebSettings(Section):
    host: str = "127.0.0.1"
    port: int = Field(default=8080, ge=0, le=65535)
    public_url: Url | None = None
    """Where browsers reach the server by name, as through a proxy."""

    @field_validator("public_url")
    @classmethod
    def _a_whole_site(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url.lower())
        if parts.path or parts.query or parts.fragment or parts.username or not parts.scheme.startswith("http"):
            raise ValueError("write a site's address with no path, such as https://yizhan.example.com")
        return parts.geturl().removesuffix(":443" if parts.scheme == "https" else ":80")
