"""A person's reminders as an iCalendar feed, behind a secret link that they can replace or revoke."""

import hashlib
import secrets
from datetime import UTC, datetime, timedelta
from functools import partial

from yizhan.agent.scheduled_access import access_denied
from yizhan.config.home import MAIN_SPACE
from yizhan.core.channel import Callback, CallbackResponse
from yizhan.core.clock import DAY
from yizhan.core.frozen import frozen
from yizhan.core.wording import fold, pattern
from yizhan.identity.directory import person_of
from yizhan.pipeline.turn import command_failed, command_ran
from yizhan.plugin import Command, Context, Db, Outcome, Phrase, Turn
from yizhan.plugins.reminders import formatting, repository, tables
from yizhan.plugins.reminders.tables import Reminder
from yizhan.web.access import hash_secret

HOOK = "calendar"
DAYS_BACK, DAYS_AHEAD = 31, 400
MOST_EVENTS = 1000
LENGTH = timedelta(minutes=15)

HELP = Phrase("Get a private link to your reminders for a calendar app")
LINK = Phrase(
    "Subscribe to this address in your calendar app:\n\n`{url}`\n\nWhoever has it can read your reminders. "
    "/calendar off revokes it."
)
LOCAL_ONLY = Phrase("Other devices can reach it only once the operator has set `web.public_url`.")
HAS_ONE = Phrase("You have a link already. /calendar new replaces it, and /calendar off revokes it.")
REVOKED = Phrase("Your calendar link no longer works.")
HAS_NONE = Phrase("You have no calendar link. /calendar makes one.")
MAIN_ONLY = Phrase("Calendar links are served only in the main space.")


def new_secret() -> str:
    return secrets.token_hex(20)


def path_of(secret: str) -> str:
    return f"/hooks/{HOOK}/{secret}.ics"


@frozen
class CalendarFeed:
    context: Context

    @property
    def command(self) -> Command:
        return Command("calendar", HELP, self._run, listed_for=lambda _: self.context.name == MAIN_SPACE)

    async def callback(self, request: Callback) -> CallbackResponse:
        data = await self.context.store.read(self._feed, request.path.removesuffix(".ics"))
        if data is None or request.method != "GET":
            return CallbackResponse(404, b"There is no such calendar.", "text/plain")
        return CallbackResponse(200, data, "text/calendar; charset=utf-8")

    def _feed(self, db: Db, secret: str) -> bytes | None:
        context, now = self.context, self.context.clock.now()
        identity = tables.feed_owner(db, hash_secret(secret))
        if identity is None or access_denied(context.settings, context.hooks, db, identity, identity, now):
            return None
        who = person_of(db, context.settings(), identity).identities
        shown = [each for each in tables.of(db, who) if not each.is_task]
        rings = repository.between(shown, now - DAYS_BACK * DAY, now + DAYS_AHEAD * DAY, MOST_EVENTS)
        return to_ical(rings, now)

    async def _run(self, turn: Turn, said: str) -> Outcome:
        asker, language, wanted = turn.asker, turn.language, fold(said)
        if self.context.name != MAIN_SPACE:
            return Outcome(command_failed("calendar"), MAIN_ONLY.say(language))
        answer = partial(Outcome, command_ran("calendar"), audiences=(asker.audience,))
        exists = await self.context.store.read(tables.has_feed, asker.identities)
        if wanted in ("off", "revoke", "stop", "关闭", "作废", "取消"):
            revoke = partial(tables.remove_feed, identities=asker.identities)
            return answer((REVOKED if exists else HAS_NONE).say(language), effects=(revoke,))
        if wanted not in ("new", "重置") and (exists or wanted):
            return answer((HAS_ONE if exists else HAS_NONE).say(language))
        web, secret = self.context.settings().web, new_secret()
        site = web.public_url or f"http://{'localhost' if web.host in ('0.0.0.0', '::') else web.host}:{web.port}"
        notes = [
            LINK.say(language, url=site + path_of(secret)),
            *([] if web.public_url else [LOCAL_ONLY.say(language)]),
        ]
        return answer(
            "\n\n".join(notes), effects=(lambda db: tables.put_feed(db, asker, hash_secret(secret), turn.now),)
        )


def to_ical(rings: list[tuple[float, Reminder]], now: float) -> bytes:
    """An event for each ring, as no recurrence rule can say "lunar" or "with make-up workdays"."""
    lines = ["BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:-//Yizhan//Reminders//EN"]
    lines += ["X-WR-CALNAME:Yizhan", "X-PUBLISHED-TTL:PT1H"]
    for at, reminder in rings:
        start = datetime.fromtimestamp(at // 60 * 60, UTC)
        uid = hashlib.sha256(f"{reminder.key} {reminder.identity} {start}".encode()).hexdigest()[:32]
        times = {"DTSTAMP": datetime.fromtimestamp(now, UTC), "DTSTART": start, "DTEND": start + LENGTH}
        summary = pattern("[\0-\x1f\x7f]+").sub(" ", reminder.text) or formatting.subject(reminder)
        lines += ["BEGIN:VEVENT", f"UID:{uid}", *(f"{name}:{time:%Y%m%dT%H%M%SZ}" for name, time in times.items())]
        lines += [_text_line("SUMMARY", summary), "TRANSP:TRANSPARENT", "END:VEVENT"]
    return "\r\n".join([*lines, "END:VCALENDAR", ""]).encode(errors="replace")


def _text_line(name: str, text: str) -> str:
    """Escaped and folded as RFC 5545 asks: a line holds 75 bytes, and a character takes up to four."""
    line = name + ":" + pattern(r"[\\;,]").sub(r"\\\g<0>", text)
    width = 74 if line.isascii() else 18
    return "\r\n ".join(line[start : start + width] for start in range(0, len(line), width))
