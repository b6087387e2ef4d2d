"""Calls to a hosted service's JSON API, and the pages that are made of its answers."""

import html
from collections.abc import Mapping
from dataclasses import field
from functools import partial

from yizhan.channels import wire
from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.plugin import Context, Phrase, Problem
from yizhan.plugins.sources.interface import Withheld

UNSTATED_WAIT_SECONDS = 600


@frozen
class Rest:
    context: Context
    service: str
    base_url: str
    headers: Mapping[str, str] = field(repr=False)

    async def call(self, path: str, body: Json | None = None, **params: str | int) -> Json:
        """A POST if there is a body. Raises Withheld for what is forbidden or gone."""
        request = partial(
            wire.call_json,
            self.context.http,
            "GET" if body is None else "POST",
            self.base_url + path,
            platform=self.service,
            json=body,
            params={name: str(value) for name, value in params.items()},
            headers={"Accept": "application/json", "User-Agent": "Yizhan", **self.headers},
            seconds=90,
            retry_after=lambda refusal: UNSTATED_WAIT_SECONDS if refusal.get("status") == 429 else None,
        )
        answer = await wire.paced(request)
        if answer.status == 200:
            return answer.body
        said = " ".join(str(answer.body.get("message") or "").split())[:200].rstrip(".")
        what = Phrase(
            "{service} answered HTTP {status}: {said}." if said else "{service} answered HTTP {status}.",
            service=self.service,
            status=answer.status,
            said=said,
        )
        if answer.status in (403, 404):
            raise Withheld(what, next_step="Check the address, and what this account may see.")
        raise Problem(what, next_step="Check the secret." if answer.status == 401 else "Check the address.")


def html_page(title: str, body: str) -> str:
    """Empty if the body has no text."""
    from lxml.html import fragment_fromstring

    if not fragment_fromstring(body, create_parent=True).text_content().strip():
        return ""
    return f"<html><head><title>{html.escape(title)}</title></head><body>{body}</body></html>"
