"""What a monitor or a container runtime asks: whether messages are being answered.

Anyone may ask, so the answer is one word, the cause goes to the log, and the checks run only once in a while.
"""

import asyncio
import logging
import math

from fastapi import APIRouter, Request, Response

from yizhan.core.errors import Problem, describe
from yizhan.db.connection import Db
from yizhan.db.database import RESTORE
from yizhan.db.probe import check_recovered, check_writable
from yizhan.db.tables import key_value
from yizhan.jobs.clock_jumps import GRACE
from yizhan.jobs.tables import jobs
from yizhan.pipeline.unanswered import DAMAGE_NOTE
from yizhan.plugin_system.context import Context
from yizhan.web.host import Host
from yizhan.web.request_context import Anyone

FRESH_FOR = 5.0
WRITE_SECONDS = 4.0
OVERDUE = 120.0
"""How long a job that could run may be left waiting."""
QUEUES = ("worker", "gateway", "memory")

router = APIRouter(include_in_schema=False)
log = logging.getLogger(__name__)


class HealthCheck:
    def __init__(self) -> None:
        self._checking = asyncio.Lock()
        self._fresh_until = -math.inf
        self._fault = ""
        self._first_in_line: dict[tuple[str, str], tuple[int | None, float]] = {}
        """For each space and queue, the oldest overdue background job, and since when it has been that."""

    async def is_well(self, host: Host) -> bool:
        async with self._checking:
            if host.main.clock.elapsed() >= self._fresh_until:
                earlier, self._fault = self._fault, await self._find_fault(host)
                self._fresh_until = host.main.clock.elapsed() + FRESH_FOR
                if self._fault and self._fault != earlier:
                    log.error("The health check fails. %s", self._fault)
        return not self._fault

    async def _find_fault(self, host: Host) -> str:
        for name in host.main.settings().spaces:
            try:
                space = await host.space(name)
                await (check_recovered if space.store.failure else check_writable)(space.store, WRITE_SECONDS)
                await space.store.read(self._check_work, space)
            except Exception as error:  # noqa: BLE001 (whatever it is, a stranger must not see it)
                return host.main.secrets.scrub(f"{name}: {describe(error)}")
        return ""

    def _check_work(self, db: Db, space: Context) -> None:
        if key_value.get(db, *DAMAGE_NOTE):
            raise Problem("The database is damaged.", next_step=RESTORE)
        kinds, due_by = [handler.work.kind for handler in space.hooks.jobs], space.clock.now() - OVERDUE
        elapsed = space.clock.elapsed()
        for queue in QUEUES:
            # A backlog of background work is no fault while it moves.
            first = jobs.oldest_ready(db, queue, kinds, due_by, background=True)
            earlier, since = self._first_in_line.get((space.name, queue), (None, elapsed))
            since = since if first is not None and first == earlier else elapsed
            self._first_in_line[space.name, queue] = first, since
            if elapsed - since > GRACE + OVERDUE or jobs.oldest_ready(db, queue, kinds, due_by, background=False):
                raise Problem(
                    "Work is due, and nothing is doing it.",
                    next_step="Check that a process with the role {role} is running.",
                    role=queue,
                )


@router.get("/healthz")
async def health(site: Anyone, request: Request, response: Response) -> dict[str, str]:
    check: HealthCheck = request.app.state.health_check
    if await check.is_well(site.host):
        return {"status": "ok"}
    response.status_code = 503
    return {"status": "failing"}
