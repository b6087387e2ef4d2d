"""Reads a message's clauses as requests about reminders. A clause that it cannot account for is left unclaimed."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from zoneinfo import ZoneInfo

from yizhan.grammar.clauses import Clause, longest_run, split
from yizhan.grammar.clock import BARE_HOUR
from yizhan.grammar.days import DAY, PERIOD
from yizhan.grammar.durations import DURATION
from yizhan.grammar.numbers import COUNT
from yizhan.grammar.reading import Evidence, Reading
from yizhan.grammar.rules import Match, Rules, phrases
from yizhan.grammar.times import EXCEPTION, WHEN, coming, times_in
from yizhan.grammar.tokens import Span, Text
from yizhan.grammar.when import Duration, TimeOfDay, When
from yizhan.grammar.words import PLEASE, SORRY, is_question, without_thanks
from yizhan.grammar.zones import PLACE
from yizhan.plugins.reminders.cues import FILLER, Cue, Verb, cue_in
from yizhan.plugins.reminders.drafting import Draft, draft_of, modifies_noun, read_rest
from yizhan.plugins.reminders.managing import PLACE_IN_LIST, read_managing
from yizhan.plugins.reminders.remarks import REMARK, has_marker, is_aside, read_after, read_before, remark_with_time
from yizhan.plugins.reminders.requests import Answer, Change, Create, Request, Show, Snooze, Target

_WHEREABOUTS = Rules[str](
    (
        """((im | i am | we are | were) [currently | now | still] in | 我 [现在 | 目前 | 人] 在 | my time [zone] is
        | my timezone is
        | 我的时区是) <place> [now | this week | 出差 | 旅游]""",
        lambda m: m.place,
    ),
    place=PLACE,
)


def _until(m: Match) -> When | None:
    days = coming(m.day, m)
    return When(until=days.last) if days else None


_LIMIT = Rules[When](
    (
        """[但 [是] | 不过] <left_out> [就 | 都] (不用 | 不要 | 不必 | 不需要 | 别 | 不 | 休息 | 跳过 | 停 | 暂停
        | 不算 | 算了)
        [提醒 | 叫 | 吃 | 响] [我] [了] | [but] <left_out> off | (no need | [but] not) [on | at] <left_out>""",
        lambda m: m.left_out,
    ),
    ("[一直] [<verb>] 到 <day> [为止] | (stop | ending | ends) [on | after] <day>", _until),
    ("(连续 | 连着 | 连) [<verb>] <length>", lambda m: When(unit="day", lasting=m.length)),
    ("[一共 | 总共 | 要 | 先] [<verb>] <length> [就行] | stop after <length>", lambda m: When(lasting=m.length)),
    ("[一共 | 总共 | 共] [<verb>] <n> 次 [就行] | [stop after] <n> times", lambda m: When(count=m.n)),
    left_out=EXCEPTION,
    day=Rules(("<day> | <day:period>", lambda m: m.day), day=DAY, period=PERIOD),
    verb=phrases("吃 | 喝 | 用 | 做 | 涂 | 打 | 练 | 服用 | 坚持 | 持续 | 提醒 [我]"),
    length=DURATION,
    n=COUNT,
)
_CALLS_OFF = phrases("(不用 | 不要 | 不必 | 取消 | 删掉 | 算了) [提醒 [我]] [了]")
_ONLY_ON = Rules[When](
    ("[but] (only | just | 只 [在 | 要] | 仅 [限]) <when> | <when> only", lambda m: m.when if m.when.unit else None),
    when=WHEN,
)
_ALL = phrases("全部 | 都 [取消 | 删掉] | 所有 | (all | both) [of them]")
_AGAIN = phrases("again | too | as well | also | 再 | 也 | 一次 | 一遍 | 各一次 | 都要 | 都 | 吧")


def read(clauses: Sequence[Clause]) -> Reading[Request]:
    reader = _read(clauses)
    if not (reader.zone and clauses):
        return reader.finish()
    # Where the speaker is, "tomorrow" may be another day than on the clock that we know.
    text = clauses[0].span.text
    there = Text(text.said, text.now.astimezone(ZoneInfo(reader.zone)))
    reading = _read([replace(each, span=replace(each.span, text=there)) for each in clauses]).finish()
    reading.sure &= there.now.date() == text.now.date()
    return reading


def _read(clauses: Sequence[Clause]) -> "_Reader":
    reader = _Reader()
    cues = [cue_in(clause.span) for clause in clauses]
    creates = any(cue and cue.verb.plain for cue in cues)
    at = 0
    while at < len(clauses):
        limits = reader.drafts and _LIMIT.parse(without_thanks(clauses[at].span))
        run = None if limits else longest_run(clauses, at, read_managing)
        if run and _stands_alone(run[1], cues[at : at + run[0]], creates=creates, first=not reader.drafts):
            reader.manage(clauses[at : at + run[0]], run[1])
            at += run[0]
        else:
            reader.add(clauses[at], cues[at])
            at += 1
    return reader


def _stands_alone(request: Request, cues: Sequence[Cue | None], *, creates: bool, first: bool) -> bool:
    """Beside a request for a new reminder, "3pm" and "cancel the order" are parts of it."""
    if isinstance(request, Snooze):
        return first and (any(cues) or not creates)
    if isinstance(request, Show) or (not isinstance(request, Create) and request.target.named):
        return True
    return first and (not creates or (isinstance(request, Change) and any(cues)))


@dataclass
class _Reader:
    reading: Reading[Request] = field(default_factory=Reading)
    drafts: list[Draft] = field(default_factory=list)
    waiting: list[Clause] = field(default_factory=list)
    """Clauses before the first request."""
    claims: Reading[Request] = field(default_factory=Reading)
    """Kept apart until the drafts prove to be requests."""
    zone: str = ""
    corrects: bool = False
    """The last clause was "no" or "sorry"."""

    def manage(self, clauses: Sequence[Clause], request: Request) -> None:
        named = not isinstance(request, Create) and (
            isinstance(request, Show) or (request.named if isinstance(request, Snooze) else request.target.named)
        )
        self.reading.requests.append(request)
        # A day may hold more than reminders, such as an office calendar, which only a model can look at.
        self.reading.sure &= not (isinstance(request, Show) and request.agenda)
        self.reading.claim(clauses, Evidence.ASKED if named else Evidence.LIKELY)

    def add(self, clause: Clause, cue: Cue | None) -> None:
        if zone := _WHEREABOUTS.parse(clause.span):
            self.zone = zone
            self.claims.claim([clause], Evidence.PLAIN)
            return
        draft = cue and draft_of(cue)
        # After a request, 记得带伞 is a remark on it.
        if draft and not (self.drafts and draft.needs_time and not draft.when.is_said):
            self.claims.claim([clause], Evidence.ASKED)
            self._begin(draft)
        elif not self.drafts:
            self.waiting.append(clause)
        elif evidence := self._follow(clause):
            self.claims.claim([clause], evidence)

    def _begin(self, draft: Draft) -> None:
        if not self.drafts:
            self.drafts.append(draft)
            self._set_scene(draft)
        elif not draft.subject and not draft.default and not draft.wakes:
            self._add_time(self.drafts[-1], draft.when)
        else:
            draft.when = _following(self.drafts[-1].when, draft.when)
            self.drafts.append(draft)
        while (rest := self.drafts[-1].overflow) and (another := _timed(rest)):
            another.when = _following(self.drafts[-1].when, another.when)
            self.drafts.append(another)

    def _set_scene(self, draft: Draft) -> None:
        """What was said before the verb, nearest first: the time, the event, or a reason."""
        for clause in reversed(self.waiting):
            span = without_thanks(clause.span)
            if SORRY.whole(span) or not FILLER.after(span):
                self.claims.claim([clause], Evidence.REMARK)
            elif (when := _only_time(span)) and draft.take(when):
                self.claims.claim([clause], Evidence.LIKELY)
            elif span.after.word != ":" and not is_question(span) and (evidence := read_before(draft, span)):
                self.claims.claim([clause], evidence)

    def _follow(self, clause: Clause) -> Evidence | None:
        draft, span = self.drafts[-1], without_thanks(clause.span)
        if self.corrects:
            return self._correct(draft, span)
        if limit := _LIMIT.parse(span):
            return self._limit(draft, limit)
        if (days := _ONLY_ON.parse(span)) and draft.take(days):
            return Evidence.PLAIN
        if when := _only_time(span) or (BARE_HOUR.whole(span) if draft.when.has_day and not draft.when.times else None):
            self._add_time(draft, when)
            return Evidence.PLAIN
        if not SORRY.after(span):
            self.corrects = True
            return Evidence.LIKELY
        if SORRY.opening(span) and isinstance(read_managing(span), Change):
            return self._correct(draft, span)
        if _CALLS_OFF.closing(span):
            return None
        if not draft.subject and not draft.remarks:
            # "Remind me, when is payday?" asks to be told, and "Reminder: timesheets are due" is a notice.
            if is_question(span) and clause.joint != "space":
                draft.needs_time = True
                return None
            draft.sure &= not (draft.needs_time and any(token.word in ("is", "are", "will") for token in span.tokens))
            return Evidence.PLAIN if read_rest(draft, span) else None
        if is_question(span):
            return None
        another = _timed(span)
        if another and another.subject and (draft.when.has_time or (draft.when.is_said and another.when.names_day)):
            return self._another(draft, another, span)
        return read_after(draft, clause, span)

    def _correct(self, draft: Draft, span: Span) -> Evidence | None:
        """ "At 9, no, 10" """
        self.corrects, change = False, read_managing(span)
        when = change.when if isinstance(change, Change) and change.target == Target() else BARE_HOUR.whole(span)
        if when is None or draft.others or len(self.drafts) > 1:
            draft.when = replace(draft.when, unread=True)
            return None
        draft.when = draft.when.amended(when)
        return Evidence.PLAIN

    def _limit(self, draft: Draft, limit: When) -> Evidence:
        if limit.lasting and limit.lasting.seconds and not draft.when.is_said:
            limit = When(delay=limit.lasting)
        elif not (draft.when.unit or limit.unit):
            draft.sure, limit = False, replace(limit, unit="day")
        # "…, for three days" may be about the last reminder or about them all.
        draft.sure &= draft.take(limit) and sum(bool(each.when.unit) for each in self.drafts) < 2
        return Evidence.PLAIN

    def _add_time(self, draft: Draft, when: When) -> None:
        if when.limits_series and not when.is_said:
            self._limit(draft, when)
        elif when.warnings and when.times and not when.names_day:
            draft.others.append(replace(_following(draft.when, when), offset=-(when.warnings[0] // 86400), warnings=()))
        elif not draft.take(when):
            draft.others.append(_following(draft.when, when))
            draft.sure &= bool(when.times) and not (draft.when.unit and when.names_day)

    def _another(self, draft: Draft, another: Draft, span: Span) -> Evidence | None:
        if another.when.dates and max(another.when.dates) < span.text.now.date():
            return None
        if (span.tokens[0].is_latin and REMARK.opening(span) and not WHEN.opening(span)) or is_aside(span):
            return remark_with_time(draft, span, another.when)
        # "…, 周日休息" and "…, 后天出差" may be an exception or a reason, and not another reminder.
        another.sure &= (another.when.has_time or not draft.when.has_time) and not (
            draft.when.unit and another.when.names_day and not another.when.unit
        )
        another.sure &= not span.tokens[0].is_latin or has_marker(span)
        if another.when.delay and any(token.word in ("再", "another", "later", "that") for token in span.tokens):
            another.when, another.sure = replace(another.when, delay=_sum(draft.when.delay, another.when.delay)), False
        self._begin(another)
        return Evidence.PLAIN

    def finish(self) -> Reading[Request]:
        self.reading.sure &= not self.corrects
        for draft in self.drafts:
            _borrow_from_subject(draft)
        for draft, following in zip(reversed(self.drafts[:-1]), reversed(self.drafts), strict=False):
            # "At 9 to email Bo and at 2 to call the bank tomorrow"
            if (
                following.when.has_day
                and not (draft.when.has_day or draft.when.delay)
                and following.subject[:1]
                and following.subject[0].tokens[0].is_latin
            ):
                following.sure = False
        if not self.drafts or any(
            each.needs_time and not (each.when.is_said or each.when.warnings) for each in self.drafts
        ):
            return self.reading
        self.reading.claims |= self.claims.claims
        for draft in self.drafts:
            if not draft.text and draft.when.warnings and not draft.when.is_said:
                self.reading.requests.append(Change(Target(named=True), draft.when))
                continue
            for said in (draft.when, *draft.others):
                when = _on_waking(said) if draft.wakes and not draft.subject else said
                if len(when.weekdays) > 2 and not (when.unit or when.within):
                    when = replace(when, unit="week", doubtful=True)
                self.reading.requests.append(Create(draft.text, replace(when, zone=when.zone or self.zone)))
            self.reading.sure &= draft.sure and draft.is_accounted_for
        return self.reading


def _sum(first: Duration | None, then: Duration) -> Duration:
    return replace(then, seconds=then.seconds + first.length) if first else then


def _on_waking(when: When) -> When:
    early = when.has_day and not when.part
    return replace(
        when, times=tuple(replace(t, part=t.part or "morning") if early and 3 < t.hour < 12 else t for t in when.times)
    )


def _borrow_from_subject(draft: Draft) -> None:
    """In "remind me about my 3pm meeting" the only time is the meeting's."""
    timed = [when for when in draft.mentioned if when.has_time]
    if timed and (not draft.when.is_said or (draft.when.warnings and not draft.when.has_time)):
        # "To book a table for 7pm" is a task that must be done before then.
        is_event = any(each.before.word in ("about", "of", "that") or WHEN.opening(each) for each in draft.subject[:1])
        draft.sure &= is_event or bool(draft.when.warnings)
        for when in filter(lambda each: each.is_said, draft.mentioned):
            draft.sure &= draft.take(when)
    elif timed and not draft.when.has_time:
        # The usual hour may come after the 8:15 train has left.
        draft.sure = False
    elif not draft.sure and not draft.when.has_day and draft.when.times:
        for when in filter(lambda each: each.dates or each.weekdays, draft.mentioned[:1]):
            draft.take(when.day)


def _only_time(span: Span) -> When | None:
    span = _AGAIN.before(_AGAIN.after(span))
    return WHEN.whole(span) or WHEN.whole(FILLER.after(span))


def _timed(span: Span) -> Draft | None:
    """A clause that has a time of its own, read as if "remind me" came before it."""
    if not any(found.value.is_said and not modifies_noun(found) for found in times_in(span)):
        return None
    draft = draft_of(Cue(span.until(span.start), span if WHEN.opening(span) else PLEASE.after(span), Verb()))
    return replace(draft, needs_time=False) if draft and draft.when.is_said else None


def _following(first: When, second: When) -> When:
    """A later reminder in a message keeps the day of the one before, and comes after it."""
    if second.has_day or second.delay or (first.delay and first.delay.seconds) or first.unit in ("second", "cron"):
        return replace(second, zone=second.zone or first.zone)
    if not second.is_said:
        return second
    if second.limits_series:
        return replace(second, unread=True)
    since = first.times[-1].readings[0] if first.times else 0
    times = tuple(
        TimeOfDay.at(min(later)) if first.has_day and (later := [n for n in time.readings if n > since]) else time
        for time in second.times
    )
    return replace(first.day, times=times, part=second.part, warnings=second.warnings, zone=second.zone or first.zone)


def read_answer(text: Text) -> Answer | None:
    """A reply to "when?" or "which one?". A number alone may be either."""
    clauses = split(text)
    requests = read(clauses).requests if clauses else []
    match requests:
        case [Create(subject="", when=when)] | [Change(target=Target(words="", named=False), when=when)]:
            return Answer(when)
    if len(clauses) != 1:
        return None
    span = without_thanks(clauses[0].span)
    answer = Answer(BARE_HOUR.whole(span), PLACE_IN_LIST.whole(span) or 0, bool(_ALL.whole(span)))
    return answer if answer != Answer() else None
