"""Starts a workflow from a signed POST to `/hooks/flows/<name>`."""

import asyncio
import hmac
import json
import logging

from yizhan.config.home import MAIN_SPACE
from yizhan.config.settings import CurrentSettings
from yizhan.core.channel import Callback, CallbackResponse
from yizhan.core.clock import Clock
from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.db.store import Store
from yizhan.plugin import Db, Problem
from yizhan.plugins.workflows import service, tables
from yizhan.plugins.workflows.config import FlowSettings, WebhookSettings
from yizhan.plugins.workflows.folder import FlowFolder
from yizhan.plugins.workflows.graph import Graph
from yizhan.plugins.workflows.values import checked_inputs
from yizhan.privacy.known_people import space_of

TOLERANCE = 300
"""Seconds by which a request's timestamp may differ from our clock."""

log = logging.getLogger(__name__)


def signature(secret: str, name: str, timestamp: str, body: bytes) -> str:
    """It covers the name, so a request for one webhook is no use for another that shares its secret."""
    return hmac.new(secret.encode(), f"{timestamp}.{name}.".encode() + body, "sha256").hexdigest()


@frozen
class Webhooks:
    flows: FlowFolder
    store: Store
    settings: CurrentSettings
    clock: Clock

    async def callback(self, request: Callback) -> CallbackResponse:
        if request.method != "POST":
            return _answer(405, error="Use POST.")
        hook = self.settings().section(FlowSettings).webhooks.get(request.path)
        if hook is None or (signed := self._verified(hook, request)) is None:
            return _answer(401, error=f"The name or signature is wrong, or the timestamp is over {TOLERANCE} s off.")
        try:
            graph = await asyncio.to_thread(self._load, hook)
        except Problem as problem:
            log.error("The webhook %s could not start its workflow: %s", request.path, problem)
            return _answer(503, error="The workflow cannot be started. The server's log says why.")
        try:
            inputs = checked_inputs(graph, _object_in(request.body))
        except Problem as problem:
            return _answer(400, error=str(problem))
        origin = service.Origin(f"webhook:{signed}", hook.run_as, hook.chat or hook.run_as)
        return await self.store.write(self._start, graph, inputs, origin)

    def _verified(self, hook: WebhookSettings, request: Callback) -> str | None:
        stamp, given = (request.headers.get(f"x-yizhan-{name}", "") for name in ("timestamp", "signature"))
        if not (stamp.isdecimal() and len(stamp) < 15 and abs(self.clock.now() - int(stamp)) <= TOLERANCE):
            return None
        expected = signature(hook.secret.get_secret_value(), request.path, stamp, request.body)
        return expected if hmac.compare_digest(expected.encode(), given.lower().encode(errors="replace")) else None

    def _load(self, hook: WebhookSettings) -> Graph:
        if space_of(self.settings(), hook.run_as) != MAIN_SPACE:
            raise Problem("{run_as} is not in the main space.", next_step="Change its `run_as`.", run_as=hook.run_as)
        return self.flows.load(hook.flow)

    def _start(self, db: Db, graph: Graph, inputs: Json, origin: service.Origin) -> CallbackResponse:
        if tables.by_cause(db, origin.cause):
            return _answer(409, error="This request has already started a run.")
        return _answer(202, run=service.start(db, graph, inputs, origin, self.clock.now()).id)


def _object_in(body: bytes) -> Json:
    try:
        inputs = json.loads(body or b"{}")
    except (ValueError, RecursionError):
        inputs = None
    if not isinstance(inputs, dict):
        raise Problem("The body is not a JSON object.", next_step='Send the inputs, as {"name": "value"}.')
    return inputs


def _answer(status: int, **body: object) -> CallbackResponse:
    return CallbackResponse(status, json.dumps(body).encode())
