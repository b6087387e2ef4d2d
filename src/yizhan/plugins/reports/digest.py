"""The daily digest. It holds only counts: owners may not read everyone's chats."""

from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

from yizhan.config.settings import CurrentSettings
from yizhan.core.clock import DAY, Clock
from yizhan.core.cost import describe_cost
from yizhan.core.frozen import frozen
from yizhan.core.language import Language
from yizhan.db.store import Store
from yizhan.db.tables import key_value
from yizhan.jobs import work as jobs
from yizhan.pipeline.owners import notify_owners
from yizhan.plugin import Db, Job, Phrase
from yizhan.plugins.reports import queries
from yizhan.plugins.reports.config import DigestSettings
from yizhan.plugins.reports.queries import Activity

SCHEDULE = ("digest", "schedule")

TURNS = Phrase(
    "**The last 24 hours**\n\n- People: {people}\n- Answered: {answered}\n- Not known: {unknown}\n"
    "- Passed to a person: {held}"
)
EXTRAS = {
    "failed": Phrase("- Stopped or unreadable: {failed}"),
    "tokens": Phrase("- Model tokens: {tokens:,}"),
    "cost": Phrase("- Model cost: {cost}"),
    "waiting": Phrase("- Waiting for a decision: {waiting} (/pending)"),
    "dead_letters": Phrase("- Failed work: {dead_letters} (`yizhan dead list`)"),
}


@frozen
class SendDailyDigest(jobs.JobSpec):
    kind = "daily_digest"

    @property
    def key(self) -> str:
        return "owners"


@frozen
class DailyDigest:
    store: Store
    settings: CurrentSettings
    clock: Clock

    async def apply_config(self) -> None:
        if self.settings().section(DigestSettings).at is not None or await self.store.read(
            jobs.is_scheduled, SendDailyDigest()
        ):
            await self.store.write(self._schedule)

    async def send(self, job: Job[SendDailyDigest]) -> None:
        now = self.clock.now()
        await job.finish(self._post, await self.store.read(queries.between, now - DAY, now), job.row.due)

    def replan(self, db: Db, work: SendDailyDigest, now: float) -> None:
        jobs.cancel(db, work)
        self._schedule(db)

    def _post(self, db: Db, counts: Activity, due: float) -> None:
        def text(language: Language) -> str:
            cost = describe_cost(counts.cost, counts.unpriced_calls, language, ".4f")
            slots = vars(counts) | {"cost": cost if counts.cost or counts.unpriced_calls else ""}
            lines = [TURNS, *(line for name, line in EXTRAS.items() if slots[name])]
            return "\n".join(line.say(language, **slots) for line in lines)

        if self.settings().section(DigestSettings).at is not None and any(vars(counts).values()):
            notify_owners(db, self.settings(), text, self.clock.now(), cause=f"digest:{due}")
        self._schedule(db)

    def _schedule(self, db: Db) -> None:
        """One that fell due while we were down stays due, unless its time has been changed."""
        settings, now = self.settings(), self.clock.now()
        at = settings.section(DigestSettings).at
        wanted = f"{at} {settings.timezone}"
        if at is None:
            jobs.cancel(db, SendDailyDigest())
        elif key_value.get(db, *SCHEDULE) != wanted or not jobs.is_scheduled(db, SendDailyDigest()):
            jobs.add(db, SendDailyDigest(), now, due=_next(at, settings.zone, now))
            key_value.put(db, *SCHEDULE, wanted)


def _next(at: time, zone: ZoneInfo, now: float) -> float:
    today = datetime.fromtimestamp(now, zone).date()
    return next(due for n in range(3) if (due := datetime.combine(today + timedelta(n), at, zone).timestamp()) > now)
