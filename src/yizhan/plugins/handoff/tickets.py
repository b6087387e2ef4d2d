"""Tells an outside ticket system what happens to its teams' questions. It replies through the Inbox's API."""

import hmac
import json
from datetime import UTC, datetime
from urllib.parse import urlencode

from aiohttp import ClientError, ClientTimeout

from yizhan.approvals import tables as approvals
from yizhan.approvals.tables import Approval
from yizhan.config.settings import Settings
from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.pipeline.tables import messages
from yizhan.plugin import Context, Db, Job, Phrase, Problem
from yizhan.plugins.handoff import assignment, repository
from yizhan.plugins.handoff.config import TicketSettings, Webhook
from yizhan.plugins.handoff.repository import SendTicketEvent, request_of, team_of

ATTEMPTS = 300
"""About a day, as the pause between them grows to five minutes."""
TIMEOUT = ClientTimeout(total=15)


UNREACHED = Phrase("The ticket system could not be reached ({error}).")


class Unavailable(Exception):
    """Worth trying again. Its text leaves the address out, as a path or a query may be a secret."""


async def deliver(context: Context, webhook: Webhook, event: Json) -> int:
    """Returns the status. Raises Unavailable, or Problem if the event was refused."""
    body, timestamp = json.dumps(event).encode(), str(int(context.clock.now()))
    signed = hmac.new(webhook.secret.get_secret_value().encode(), f"{timestamp}.".encode() + body, "sha256")
    headers = {"Content-Type": "application/json", "X-Yizhan-Timestamp": timestamp}
    headers["X-Yizhan-Signature"] = signed.hexdigest()
    try:
        # A redirect would take the question to an address that nobody chose.
        post = context.http.post(webhook.url, data=body, headers=headers, timeout=TIMEOUT, allow_redirects=False)
        async with post as response:
            status = response.status
    except (ClientError, TimeoutError) as error:
        raise Unavailable(UNREACHED.filled(error=type(error).__name__).en) from None
    if status in (408, 429) or status >= 500:
        raise Unavailable(f"The ticket system answered with HTTP {status}.")
    if status >= 300:
        raise Problem(
            "The ticket system answered with HTTP {status}.", next_step="Check its address and secret.", status=status
        )
    return status


def envelope(context: Context, delivery: str, event: str, at: float) -> Json:
    return {"delivery": delivery, "event": event, "at": _iso(at), "space": context.name}


@frozen
class TicketSender:
    context: Context

    async def send(self, job: Job[SendTicketEvent]) -> None:
        settings = self.context.settings()
        if (webhook := settings.section(TicketSettings).webhook) and not self.context.simulated:
            await deliver(self.context, webhook, await self.context.store.read(self._event, settings, job.work))

    def _event(self, db: Db, settings: Settings, work: SendTicketEvent) -> Json:
        """Made as it is sent, so that a question that has been erased, recalled or passed elsewhere stays here."""
        event, handoff = envelope(self.context, work.delivery, work.event, work.at), approvals.get(db, work.approval)
        if handoff is None or handoff.state == "withdrawn" or not repository.is_sent_out(settings, handoff):
            return event | {"event": "withdrawn", "ticket": {"id": work.approval}}
        if work.messages:
            said = filter(None, (messages.get(db, each) for each in work.messages))
            event["text"] = "\n".join(each.text for each in said if each.state != "recalled")
        return event | {"ticket": self._ticket(db, settings, handoff)}

    def _ticket(self, db: Db, settings: Settings, handoff: Approval) -> Json:
        """Without the answer, which is for its own readers and not for all of a team."""
        request, assignee = request_of(handoff), assignment.assignee_of(db, settings, handoff)
        asked = messages.get(db, request.message) if request.message else None
        words = [request.question, asked.text if asked and request.purpose == "person" else ""]
        return {
            "id": handoff.id,
            "number": handoff.number,
            "kind": request.purpose,
            "question": "\n".join(filter(None, words)),
            "language": request.language,
            "asker": handoff.asker,
            "asker_name": asked.sender_name if asked else "",
            "team": team_of(handoff),
            "assignee": assignee.identity if assignee else None,
            "created": _iso(handoff.created),
            "due": _iso(request.due) if request.due else None,
            "decided_by": handoff.decided_by or None,
            "reply_to": f"/api/inbox/{handoff.id}/decision?{urlencode({'space': self.context.name})}",
        }


def _iso(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="seconds")
