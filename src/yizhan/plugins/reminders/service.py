"""What each request about reminders would do. It only reads: the changes come back as a plan's edits."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from yizhan.core.frozen import frozen
from yizhan.grammar.when import When
from yizhan.pipeline.edits import Plan, combined
from yizhan.pipeline.tables import messages
from yizhan.plugin import Db, Phrase, Turn, answered
from yizhan.plugins.reminders import finding, formatting, repository, tables
from yizhan.plugins.reminders.changes import ReminderChanges
from yizhan.plugins.reminders.planning import Ambiguity, AmbiguousTime
from yizhan.plugins.reminders.records import REMINDERS
from yizhan.plugins.reminders.requests import Cancel, Change, Create, Done, Request, Show, Snooze, Target
from yizhan.plugins.reminders.rings import DONE_WITHIN, JUST_RUNG, SNOOZE_WITHIN, finish, last_rung
from yizhan.plugins.reminders.schedule import Schedule
from yizhan.plugins.reminders.tables import Reminder

MOST_PENDING = 200

LISTED = Phrase("Your reminders: {lines}")
WHICH = Phrase("Which one? Reply with its number. {lines}")
NO_MATCH = Phrase("No reminder fits that. Yours are: {lines}")
NONE = Phrase("You have no reminders.")
NONE_THEN = Phrase("You have no reminders then.")
NOTHING_RANG = Phrase("No reminder has rung in the last day, so there is none to snooze.")
FULL = Phrase("You can have {most} reminders. Cancel some first.")
UNDELIVERED = Phrase("Not delivered to its own chat: {text} ({when})")
DOUBTS: dict[Ambiguity, Phrase] = {
    "no time": Phrase("When should I remind you? For example: tomorrow at 3pm."),
    "which day": Phrase("Which day do you mean? For example: Friday at 3pm."),
    "passed": Phrase("That time has passed. When should I remind you?"),
    "impossible": Phrase("There is no such time. When should I remind you?"),
    "unread": Phrase(
        "I could not read all of that time. When should I remind you? For example: weekdays at 8am, or 5 April at 3pm."
    ),
    "too often": Phrase("I can repeat once a minute at most. How often?"),
}

REMINDERS_LISTED = answered("reminders_listed", Phrase("reminders were listed"))
TOO_MANY_REMINDERS = answered("too_many_reminders", Phrase("there are too many reminders"))
NO_SUCH_REMINDER = answered("no_such_reminder", Phrase("no reminder fitted"))
TIME_UNCLEAR = answered("time_unclear", Phrase("a reminder's time was unclear"))


@frozen
class ReminderService:
    db: Db
    turn: Turn
    key: str
    """Names what this request creates."""
    about: Sequence[str] = ()
    """The keys of the reminders just spoken of."""
    tag: str = ""
    """Of the reminder whose ring a command names."""

    def plan(self, requests: Sequence[Request]) -> Plan | None:
        """None if one of them turns out to be about something else."""
        try:
            plans = [replace(self, key=f"{self.key}:{n}")._plan(request) for n, request in enumerate(requests)]
        except AmbiguousTime as unclear:
            question = DOUBTS[unclear.doubt].say(self.turn.language)
            return Plan(TIME_UNCLEAR, text=question, asks=True, sure=unclear.doubt != "unread")
        if None in plans:
            return None
        whole = combined([each for each in plans if each])
        added = sum(edit.before is None for edit in whole.edits)
        if added and len(self._pending()) + added > MOST_PENDING:
            return Plan(TOO_MANY_REMINDERS, text=FULL.say(self.turn.language, most=MOST_PENDING), asks=True)
        return whole

    def _plan(self, request: Request) -> Plan | None:
        match request:
            case Create():
                return self._changes.create(request)
            case Show():
                return self.show(request.when, request.words)
            case Snooze():
                return self._snooze(request)
            case Done() if request.target == Target() and (rung := self._last_rung(DONE_WITHIN)):
                return finish(self.db, self.turn, rung)
            case _:
                return self._alter(request)

    def show(self, when: When | None = None, words: str = "") -> Plan:
        found = [each for each in self._pending() if when is None or finding.fits(each, when, self._today)]
        found = finding.meant(Target(words), found, (), self._today)[0] or found
        if when and finding.days_named(when, self._today):
            found = [replace(each, due=finding.rings(each, when, self._today)[0]) for each in found]
            found.sort(key=lambda each: each.due or 0)
        listing = self._listing(LISTED, found) if found else self._says(NONE_THEN if when else NONE)
        undelivered = filter(None, map(self._undelivered, tables.of(self.db, self.turn.asker.identities)))
        return replace(listing, text="\n\n".join([listing.text, *undelivered]))

    def _alter(self, request: Cancel | Change | Done) -> Plan | None:
        target, pending = request.target, self._pending()
        if isinstance(request, Change) and request.when and request.when.is_too_far(self._today):
            request = replace(request, when=When(impossible=True))
        found, exact = finding.meant(target, pending, self.about, self._today)
        if isinstance(request, Change) and not found and not target.words and self._last_rung(JUST_RUNG):
            return self._snooze(Snooze(request.when)) if request.when and request.when.is_said else None
        if not target.named and not (found and self._is_ours(request, exact=exact)):
            return None
        if not found:
            return replace(self._listing(NO_MATCH, pending) if pending else self._says(NONE), asks=True)
        several = isinstance(request, Cancel) and (
            target.every or bool(target.when and target.when.names_day and not target.words)
        )
        if len(found) > 1 and not several:
            return replace(self._listing(WHICH, found), asks=True)
        if isinstance(request, Change):
            whole = self._changes.change(found[0], request)
        else:
            today = When(dates=(self._today,))
            only = replace(target, when=target.when or today, once=True) if isinstance(request, Done) else target
            whole = combined([self._changes.cancel(each, only) for each in found])
        # With no words and nothing just spoken of, even a person's only reminder is a guess.
        guessed = (
            not exact
            or (len(found) > 1 and not target.every)
            or not (target.named or self.about or isinstance(request, Change))
        )
        return replace(whole, sure=whole.sure and not guessed)

    def _is_ours(self, request: Cancel | Change | Done, *, exact: bool) -> bool:
        """Without the word "reminder", it must name one of ours, or follow talk of one."""
        target = request.target
        if target.words:
            return exact
        return (bool(self.about) and not isinstance(request, Done)) or bool(
            target.when and (target.once or isinstance(request, Change))
        )

    def answer_ring(self, request: Snooze | Done) -> Plan | None:
        """None if nothing of theirs has rung. It never falls back on a reminder that is still to come."""
        return (
            self.plan([request])
            if self._last_rung(SNOOZE_WITHIN if isinstance(request, Snooze) else DONE_WITHIN)
            else None
        )

    def _snooze(self, request: Snooze) -> Plan | None:
        last, when = self._last_rung(SNOOZE_WITHIN if request.named else JUST_RUNG), request.when
        rang = (last.rang or 0) if last else 0
        # Just after setting a reminder, "put it off" means that one, unless another has rung since.
        if (
            when.delay
            and request.postpones
            and any(each.key in self.about and each.created > rang for each in self._pending())
        ):
            return self._alter(Change(Target(), shift=when.delay.length))
        if last is None:
            return self._says(NOTHING_RANG) if request.named else None
        again = self._changes.create(Create(last.text, when))
        return replace(
            again, edits=tuple(replace(edit, after=edit.shown | {"chat": last.chat}) for edit in again.edits)
        )

    def _last_rung(self, within: float) -> Reminder | None:
        return last_rung(self.db, self.turn, within, self.tag)

    @property
    def _changes(self) -> ReminderChanges:
        return ReminderChanges(self.turn, self.key)

    @property
    def _today(self) -> date:
        return self.turn.local_time.date()

    def _pending(self) -> list[Reminder]:
        return repository.pending(self.db, self.turn.asker.identities)

    def _undelivered(self, reminder: Reminder) -> str:
        recent = reminder.message and (reminder.rang or 0) > self.turn.now - 7 * 86400
        message = messages.get(self.db, reminder.message or 0) if recent else None
        if message is None or message.state in ("queued", "sending", "sent"):
            return ""
        when = formatting.moment(Schedule.from_json(reminder.schedule), message.at, self.turn.language)
        return UNDELIVERED.say(self.turn.language, text=formatting.subject(reminder), when=when)

    def _listing(self, phrase: Phrase, found: Sequence[Reminder]) -> Plan:
        lines = "\n".join(f"{n}. {REMINDERS.line(vars(each), self.turn)}" for n, each in enumerate(found, 1))
        text, keys = phrase.say(self.turn.language, lines=f"\n\n{lines}"), tuple(each.key for each in found)
        return Plan(REMINDERS_LISTED, text=text, audiences=(self.turn.asker.audience,), about=keys)

    def _says(self, phrase: Phrase) -> Plan:
        return Plan(NO_SUCH_REMINDER, text=phrase.say(self.turn.language), audiences=(self.turn.asker.audience,))
