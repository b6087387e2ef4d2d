"""The one place where a tool is run: permission, approval, rate limit, deadline and log."""

import asyncio
import hashlib
import json
import logging
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

from yizhan.approvals.tables import Approval
from yizhan.config.settings import CurrentSettings
from yizhan.core.clock import Clock
from yizhan.core.errors import Problem, describe
from yizhan.core.frozen import frozen
from yizhan.core.model import ToolCall
from yizhan.core.readers import EVERYONE
from yizhan.core.secrets import Secrets
from yizhan.db.connection import Db
from yizhan.db.store import Store
from yizhan.jobs.job import Superseded
from yizhan.search.tables import entries
from yizhan.tools import access, consent, outgoing
from yizhan.tools.catalogue import Catalogue, unwrapped
from yizhan.tools.consent import AwaitingApproval
from yizhan.tools.output import LONGEST_KEPT, LONGEST_SHOWN
from yizhan.tools.records import result_from, result_record
from yizhan.tools.tables import tool_calls
from yizhan.tools.tables.tool_calls import LoggedToolCall
from yizhan.tools.tool import Call, Direct, Effect, PublicError, Result, Tool, ToolError

__all__ = ["UNKNOWN_OUTCOME", "AwaitingApproval", "Toolbox"]

T = TypeVar("T")

LONGEST_LOGGED = 2000
UNKNOWN_OUTCOME = Result(tool_calls.CUT_OFF, audience=EVERYONE, failed=True)
MOVED = "\n(This applies to the asker's direct chat and not the group, because private information is involved.)"

log = logging.getLogger(__name__)


@frozen
class Toolbox:
    catalogue: Catalogue
    store: Store
    settings: CurrentSettings
    clock: Clock
    secrets: Secrets
    simulated: bool

    def needs_approval(self, tool: Tool) -> bool:
        """At every call. Any tool that sends text outside may need the asker's approval as well."""
        return tool.effect is Effect.RISKY or access.matches(tool.name, self.settings().tools.ask_first)

    async def runs_alone(self, call: Call, wanted: ToolCall) -> bool:
        """Whether it writes or may wait for a person, and so cannot run beside other calls."""
        wanted = unwrapped(wanted)
        try:
            tool = await self._permitted(call, wanted)
        except ToolError:
            return False
        return (
            tool.effect is not Effect.READS
            or self.needs_approval(tool)
            or await self._needs_outgoing_approval(tool, call, wanted)
        )

    async def run(self, call: Call, wanted: ToolCall) -> Result:
        """A failure is a result with `failed` set. Raises Parked while a person has yet to decide.

        Running it again with the same key and arguments never repeats a write: it gives the first result.
        """
        wanted = unwrapped(wanted)
        key, approval = _key_of(call, wanted), None
        try:
            tool = await self._permitted(call, wanted)
            writes = tool.effect is not Effect.READS
            if await self._needs_outgoing_approval(tool, call, wanted):
                approval = await self._decided(consent.outgoing_approval_for, call, self._without_secrets(wanted), key)
                consent.check(approval)
            if self.needs_approval(tool):
                approval = await self._decided(consent.approval_for, call, wanted, key)
                consent.check(approval)
            if tool.outside and self.simulated:
                raise ToolError(f"{tool.name} reaches outside, so a simulation does not run it.")
            work = self._begin_and_run(tool, call, wanted, key if writes else None, approval)
            return await (_uninterrupted(work) if writes else work)
        except ToolError as refusal:
            await call.job.commit_in(
                [call.turn.asker.identity],
                tool_calls.add,
                self._logged(call, wanted, None, approval, "refused", refusal.what.en),
            )
            audience = None if isinstance(refusal, consent.Rejected) else EVERYONE
            return Result(f"Error: {self.secrets.scrub(str(refusal))}", audience=audience, failed=True)

    async def _permitted(self, call: Call, wanted: ToolCall) -> Tool:
        tool = await self.catalogue.find(call.turn, call.profile, wanted.name)
        if tool is None:
            raise ToolError(f"There is no tool named {wanted.name[:100]!r}.")
        if not access.may_use(call.turn.asker, tool, self.settings().tools):
            raise ToolError(f"This person may not use {tool.name}.", next_step="Tell them so.")
        try:
            tool.check(wanted.arguments)
        except ToolError:
            raise
        except Exception as error:  # noqa: BLE001 (a tool is supervised here, and its schema may be anyone's)
            raise ToolError(f"The arguments of {tool.name} could not be checked ({type(error).__name__}).") from None
        return tool

    async def _needs_outgoing_approval(self, tool: Tool, call: Call, wanted: ToolCall) -> bool:
        """Once the asker has been asked, their answer holds, whatever has become public since."""

        def look(db: Db) -> bool:
            asked = consent.was_approval_asked(db, _key_of(call, wanted))
            return asked or outgoing.may_leak(db, tool, call, wanted.arguments)

        return (tool.outside or tool.sends is not None) and await self.store.read(look)

    def _without_secrets(self, wanted: ToolCall) -> ToolCall:
        """A workflow may pass a tool one of the operator's secrets, which its starter must not be shown."""

        def scrubbed(value: Any) -> Any:
            if isinstance(value, dict):
                return {name: scrubbed(each) for name, each in value.items()}
            if isinstance(value, list):
                return list(map(scrubbed, value))
            return self.secrets.scrub(value) if isinstance(value, str) else value

        arguments = scrubbed(json.loads(wanted.arguments.strip() or "{}"))
        return replace(wanted, arguments=json.dumps(arguments, ensure_ascii=False))

    async def _decided(self, ask: Callable[..., Approval], call: Call, wanted: ToolCall, key: str) -> Approval:
        approval = await call.job.commit(ask, self.settings(), call, wanted, key, self.clock.now())
        if approval.state == "pending":
            raise AwaitingApproval(approval)
        return approval

    async def _begin_and_run(
        self, tool: Tool, call: Call, wanted: ToolCall, write_key: str | None, approval: Approval | None
    ) -> Result:
        person = [call.turn.asker.identity]
        begun = await call.job.commit_in(
            person, self._begin, tool, call, self._logged(call, wanted, write_key, approval, "started")
        )
        if isinstance(begun, Result):
            return begun
        moved = write_key is not None and access.may_hold_private_data(call)
        if moved:
            call = await self.store.read(access.in_private, call)
        if write_key:
            # It is now the only write with its key, so it may commit even if its job is stopped meanwhile.
            call = replace(call, job=Direct(self.store))
        started = time.monotonic()
        result = await self._supervised(tool, call, wanted.arguments)
        text = self.secrets.scrub(result.text)[:LONGEST_KEPT] + MOVED * moved
        result = replace(result, text=text, stored=begun if len(text) > LONGEST_SHOWN else None)
        kept = result_record(result) if write_key or result.stored else None
        error = text[:LONGEST_LOGGED] if result.failed else None
        await self.store.write_in(person, tool_calls.end, begun, time.monotonic() - started, error, kept)
        return result

    def _begin(self, db: Db, tool: Tool, call: Call, logged: LoggedToolCall) -> int | Result:
        """The call's number in the log, or what came of it if it is a write that was begun before."""
        if logged.key and (earlier := tool_calls.by_key(db, logged.key)):
            if earlier.result is None:
                return UNKNOWN_OUTCOME
            found, readers = entries.get_many(db, earlier.result["entries"]), call.turn.asker_readers
            return result_from(earlier.result, {n: e for n, e in found.items() if readers.may_see(e.audience)})
        if tool_calls.count_since(db, logged.person, tool.name, logged.at - 60) >= tool.per_minute:
            raise ToolError(f"{tool.name} may be used {tool.per_minute} times a minute.", next_step="Try later.")
        return tool_calls.add(db, logged)

    async def _supervised(self, tool: Tool, call: Call, arguments: str) -> Result:
        deadline = asyncio.timeout(tool.seconds)
        try:
            async with deadline:
                return await tool.run(call, arguments)
        except Superseded:
            raise
        except Exception as error:
            if deadline.expired():
                late = f"Error: {tool.name} did not finish within {tool.seconds:g} seconds."
                unsure = "" if tool.effect is Effect.READS else f" {UNKNOWN_OUTCOME.text}"
                return Result(late + unsure, audience=EVERYONE, failed=True)
            if not isinstance(error, Problem):
                log.exception("The tool %s failed.", tool.name)
            return Result(
                f"Error: {describe(error)}", audience=EVERYONE if isinstance(error, PublicError) else None, failed=True
            )

    def _logged(
        self,
        call: Call,
        wanted: ToolCall,
        key: str | None,
        approval: Approval | None,
        state: tool_calls.State,
        error: str = "",
    ) -> LoggedToolCall:
        turn, scrub = call.turn, self.secrets.scrub
        arguments = scrub(wanted.arguments)[:LONGEST_LOGGED]
        now = self.clock.now()
        return LoggedToolCall(
            key,
            now,
            turn.chat.id,
            turn.asker.identity,
            wanted.name[:100],
            arguments,
            state,
            scrub(error),
            approval=approval.id if approval else None,
        )


def _key_of(call: Call, wanted: ToolCall) -> str:
    return f"{call.key}:{hashlib.sha256(ascii((wanted.name, wanted.arguments)).encode()).hexdigest()[:32]}"


async def _uninterrupted(work: Coroutine[Any, Any, T]) -> T:
    """A cancellation takes effect once the work has ended."""
    task = asyncio.create_task(work)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        while not task.done():
            with suppress(asyncio.CancelledError):
                await asyncio.wait([task])
        if not task.cancelled():
            task.exception()  # Marks it as seen.
        raise
