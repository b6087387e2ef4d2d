"""Carries out a request. It only reads: what it would change comes back as the outcome's effects."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import partial

from yizhan.core.verdict import Verdict
from yizhan.core.wording import fold
from yizhan.pipeline.tables import messages
from yizhan.pipeline.turn import ExpectedReply
from yizhan.plugin import Db, Outcome, Phrase, Turn, answered
from yizhan.plugins.reminders import formatting, repository, tables
from yizhan.plugins.reminders.grammar import Cancel, Change, Create, Request, Show, Snooze, Target
from yizhan.plugins.reminders.planning import Ambiguity, AmbiguousTime, ReminderPlan, plan, replan
from yizhan.plugins.reminders.request_parser import ParsedReminder
from yizhan.plugins.reminders.schedule import Schedule
from yizhan.plugins.reminders.tables import Reminder
from yizhan.plugins.reminders.time_phrases import time_phrases
from yizhan.plugins.reminders.when import TimeSpec

TOPIC = "reminders"
"""Its data is `keys`, the reminders just spoken of, and any of `new`, `assumed`, `asked` and `choosing`."""
MOST_PENDING = 200
SNOOZE_WITHIN = 86400
JUST_RUNG = 600

SET = Phrase("Reminder set: {lines}", "已设置提醒：{lines}")
CHANGED = Phrase("Reminder changed: {lines}", "已修改提醒：{lines}")
CANCELLED = Phrase("Reminder cancelled: {lines}", "已取消提醒：{lines}")
LISTED = Phrase("Your reminders: {lines}", "你的提醒：{lines}")
WHICH = Phrase("Which one? Reply with its number. {lines}", "是哪一个？请回复序号。{lines}")
NO_MATCH = Phrase("No reminder fits that. Yours are: {lines}", "没有找到这个提醒。现有的是：{lines}")
NONE = Phrase("You have no reminders.", "你没有待办的提醒。")
NONE_THEN = Phrase("You have no reminders then.", "那段时间没有提醒。")
NOTHING_RANG = Phrase(
    "No reminder has rung in the last day, so there is none to snooze.", "最近一天没有响过的提醒，无法推迟。"
)
FULL = Phrase("You can have {most} reminders. Cancel some first.", "最多只能有 {most} 个提醒，请先取消一些。")
ASSUMED = Phrase(
    "I assumed that time of day. Reply with another to change it.", "具体时间是我推测的，如需更改，直接回复时间即可。"
)
UNDELIVERED = Phrase("Not delivered to its own chat: {text} ({when})", "未能送达原会话：{text}（{when}）")
DOUBTS: dict[Ambiguity, Phrase] = {
    "no time": Phrase("When should I remind you? For example: tomorrow at 3pm.", "什么时候提醒你？例如：明天下午3点。"),
    "which day": Phrase("Which day do you mean? For example: Friday at 3pm.", "具体是哪一天？例如：周五下午3点。"),
    "passed": Phrase("That time has passed. When should I remind you?", "这个时间已经过了。要什么时候提醒你？"),
    "impossible": Phrase("There is no such time. When should I remind you?", "没有这个时间。要什么时候提醒你？"),
    "unread": Phrase(
        "I could not read all of that time. When should I remind you? For example: weekdays at 8am, or 5 April at 3pm.",
        "这个时间我没有完全看懂。要什么时候提醒你？例如：工作日早上8点，或4月5日下午3点。",
    ),
    "too often": Phrase("I can repeat once a minute at most. How often?", "最快每分钟提醒一次。要多久一次？"),
}

REMINDERS_LISTED = answered("reminders_listed", Phrase("reminders were listed", "列出了提醒"))
TOO_MANY_REMINDERS = answered("too_many_reminders", Phrase("there are too many reminders", "提醒太多了"))
REMINDER_SAVED = answered("reminder_saved", Phrase("a reminder was saved", "保存了提醒"))
NO_SUCH_REMINDER = answered("no_such_reminder", Phrase("no reminder fitted", "没有相符的提醒"))
TIME_UNCLEAR = answered("time_unclear", Phrase("a reminder's time was unclear", "提醒的时间不明确"))
REMINDER_CANCELLED = answered("reminder_cancelled", Phrase("a reminder was cancelled", "取消了提醒"))


@dataclass(frozen=True)
class ReminderService:
    db: Db
    turn: Turn
    key: str
    """Names what this request creates."""
    text: str
    """The request in words, kept so that an answer to our question can complete it."""
    recent: Sequence[str] = ()

    def handle(self, request: Request) -> Outcome | None:
        """None if it turns out to be about something else."""
        match request:
            case Create():
                return self.create(request.drafts)
            case Show():
                return self.show(request.when)
            case Snooze():
                return self.snooze(request.when, sure=request.sure)
            case Cancel() | Change():
                return self._alter(request)

    def create(self, drafts: Sequence[ParsedReminder], *, is_task: bool = False) -> Outcome:
        try:
            plans = [(draft, each) for draft in drafts for each in plan(draft.when, self._now, draft.subject)]
        except AmbiguousTime as unclear:
            asked = ExpectedReply(TOPIC, {"asked": self.text}) if len(drafts) == 1 and not is_task else None
            return self._says(DOUBTS[unclear.doubt], TIME_UNCLEAR, expects=asked)
        if len(self._pending()) + len(plans) > MOST_PENDING:
            return self._says(FULL, TOO_MANY_REMINDERS)
        made = [self._new(n, draft, each, is_task) for n, (draft, each) in enumerate(plans)]
        return self._saved(SET, made, assumed=len(plans) == 1 and plans[0][1].assumed)

    def show(self, when: TimeSpec) -> Outcome:
        everything = tables.of(self.db, self.turn.asker.identities)
        found = [each for each in self._pending() if self._fits_time(each, when)]
        outcome = self._listing(LISTED, found) if found else self._private(NONE_THEN if when.is_said else NONE)
        return replace(outcome, text="\n\n".join([outcome.text, *filter(None, map(self._undelivered, everything))]))

    def snooze(self, when: TimeSpec, *, sure: bool = True) -> Outcome | None:
        everything = tables.of(self.db, self.turn.asker.identities)
        rung = [each for each in everything if (each.rang or 0) > self.turn.now - SNOOZE_WITHIN and not each.is_task]
        last = max(rung, key=lambda each: each.rang or 0, default=None)
        # Just after setting a reminder, "put it off" means that one, unless another has rung since.
        rang = (last.rang or 0) if last else 0
        if not sure and rang < self.turn.now - JUST_RUNG:
            return None
        if sure and when.delay and any(each.key in self.recent and each.created > rang for each in everything):
            return self._alter(Change(Target(), shift=when.delay.length))
        if last is None:
            return (
                self._private(NOTHING_RANG)
                if any(word in fold(self.text) for word in ("snooze", "提醒", "remind"))
                else None
            )
        try:
            again = self._new(0, ParsedReminder(last.text, when), plan(when, self._now)[0], is_task=False)
        except AmbiguousTime as unclear:
            return self._says(DOUBTS[unclear.doubt], TIME_UNCLEAR)
        return self._saved(SET, [replace(again, chat=last.chat)])

    def _alter(self, request: Cancel | Change) -> Outcome | None:
        target, pending = request.target, self._pending()
        found = self._meant(target, pending)
        # Without the word "reminder", "cancel the dentist" is ours only while reminders are the topic.
        if not target.named and not (found and (self.recent or (target.words and isinstance(request, Change)))):
            return None
        if not found:
            return self._listing(NO_MATCH, pending) if pending else self._private(NONE)
        if len(found) > 1 and not (target.every and isinstance(request, Cancel)):
            return self._listing(WHICH, found, choosing=self.text)
        if isinstance(request, Cancel):
            effects = tuple(partial(repository.cancel, key=each.key) for each in found)
            return replace(self._about(CANCELLED, found, REMINDER_CANCELLED), effects=effects)
        try:
            return self._saved(CHANGED, [self._changed(found[0], request)])
        except AmbiguousTime as unclear:
            retry = ExpectedReply(TOPIC, {"keys": [found[0].key], "assumed": True})
            return self._says(DOUBTS[unclear.doubt], TIME_UNCLEAR, expects=retry)

    def _changed(self, reminder: Reminder, change: Change) -> Reminder:
        old, due = Schedule.from_json(reminder.schedule), reminder.due or self.turn.now
        if change.subject:
            return replace(reminder, text=change.subject)
        if change.when is None:
            due += change.shift
            if due <= self.turn.now:
                raise AmbiguousTime("passed")
            return replace(reminder, due=due, schedule=vars(old if old.unit else replace(old, start=due)))
        warnings = list(change.when.warnings) or reminder.warnings
        if not change.when.is_said:
            return replace(reminder, warnings=warnings)
        new = replan(old, due, change.when, self._now)
        return replace(reminder, due=new.due, schedule=vars(new.schedule), warnings=warnings)

    def _meant(self, target: Target, pending: list[Reminder]) -> list[Reminder]:
        by_key = {each.key: each for each in pending}
        if target.place:
            order = self.recent if len(self.recent) > 1 else list(by_key)
            return [by_key[key] for place, key in enumerate(order, 1) if place == target.place and key in by_key]
        if not target.words:
            return pending if target.every or not self.recent else [by_key[key] for key in self.recent if key in by_key]
        if same := [each for each in pending if fold(each.text) == target.words] or _containing(pending, target.words):
            return same
        for phrase in time_phrases(target.words, self._now.date())[:1]:
            rest = f"{target.words[: phrase.start]} {target.words[phrase.end :]}".replace("的", " ").replace("'s", " ")
            return [each for each in _containing(pending, rest) if self._fits_time(each, phrase.when)]
        return [each for each in pending if len(each.text) > 1 and fold(each.text) in target.words]

    def _fits_time(self, reminder: Reminder, when: TimeSpec) -> bool:
        schedule = Schedule.from_json(reminder.schedule)
        due = schedule.local(reminder.due or 0)
        first, last = when.within or (min(when.dates, default=None), max(when.dates, default=None))
        if first and due.date() < first:
            due = schedule.local(
                schedule.after(datetime.combine(first, datetime.min.time(), due.tzinfo).timestamp() - 1) or 0
            )
        return (
            (first or date.min) <= due.date() <= (last or date.max)
            and (not when.weekdays or bool({due.weekday(), *schedule.weekdays} & set(when.weekdays)))
            and (not when.monthdays or due.day in when.monthdays)
            and (not when.unit or bool(schedule.unit))
            and (
                not when.times
                or any((time.hour % 12, time.minute) == (due.hour % 12, due.minute) for time in when.times)
            )
        )

    @property
    def _now(self) -> datetime:
        return self.turn.local_time

    def _pending(self) -> list[Reminder]:
        return repository.pending(self.db, self.turn.asker.identities)

    def _new(self, place: int, draft: ParsedReminder, planned: ReminderPlan, is_task: bool) -> Reminder:
        turn, warnings = self.turn, sorted(set(filter(None, draft.when.warnings)), reverse=True)
        key, schedule = f"{self.key}:{place}", vars(planned.schedule)
        return Reminder(
            key,
            turn.asker.identity,
            turn.chat.id,
            draft.subject,
            turn.language,
            schedule,
            planned.due,
            turn.now,
            warnings,
            is_task,
        )

    def _undelivered(self, reminder: Reminder) -> str:
        recent = reminder.message and (reminder.rang or 0) > self.turn.now - 7 * 86400
        message = messages.get(self.db, reminder.message or 0) if recent else None
        if message is None or message.state in ("queued", "sending", "sent"):
            return ""
        when = formatting.moment(Schedule.from_json(reminder.schedule), message.at, self.turn.language)
        return UNDELIVERED.say(self.turn.language, text=formatting.subject(reminder), when=when)

    def _saved(self, phrase: Phrase, saved: list[Reminder], *, assumed: bool = False) -> Outcome:
        outcome, language = self._about(phrase, saved, REMINDER_SAVED), self.turn.language
        notes = [ASSUMED.say(language)] if assumed else []
        for each in saved:
            if (schedule := Schedule.from_json(each.schedule)).lacks_calendar(each.due or 0):
                notes.append(formatting.NO_CALENDAR.say(language, year=schedule.local(each.due or 0).year))
        # A reminder in any other zone names it in its own line.
        if any(each.schedule["zone"] == self.turn.asker.timezone.key for each in saved):
            notes.append(self.turn.zone_note)
        return replace(
            outcome,
            text="\n\n".join(filter(None, [outcome.text, *notes])),
            effects=tuple(partial(repository.save, reminder=each, now=self.turn.now) for each in saved),
            expects=ExpectedReply(
                TOPIC, {"keys": [each.key for each in saved], "assumed": assumed, "new": phrase is SET}
            ),
        )

    def _listing(self, phrase: Phrase, found: list[Reminder], *, choosing: str = "") -> Outcome:
        expects = ExpectedReply(TOPIC, {"keys": [each.key for each in found], "choosing": choosing})
        outcome = self._about(phrase, found, REMINDERS_LISTED, numbered=True)
        return replace(outcome, audiences=(self.turn.asker.audience,), expects=expects)

    def _about(self, phrase: Phrase, found: list[Reminder], verdict: Verdict, *, numbered: bool = False) -> Outcome:
        turn = self.turn
        lines = [formatting.line(each, turn.language, turn.asker.timezone.key) for each in found]
        listed = "\n\n" + "\n".join(f"{n}. {line}" for n, line in enumerate(lines, 1))
        text = phrase.say(turn.language, lines=listed if numbered or len(lines) > 1 else lines[0])
        # What was set in this chat was said in this chat.
        elsewhere = any(each.chat != turn.chat.id for each in found)
        return Outcome(verdict, text, audiences=(turn.asker.audience,) if elsewhere else ())

    def _private(self, phrase: Phrase) -> Outcome:
        return replace(self._says(phrase, NO_SUCH_REMINDER), audiences=(self.turn.asker.audience,))

    def _says(self, phrase: Phrase, verdict: Verdict, *, expects: ExpectedReply | None = None) -> Outcome:
        return Outcome(verdict, phrase.say(self.turn.language, most=MOST_PENDING), expects=expects)


def _containing(pending: list[Reminder], words: str) -> list[Reminder]:
    return [each for each in pending if all(word in fold(each.text) for word in words.split())]
