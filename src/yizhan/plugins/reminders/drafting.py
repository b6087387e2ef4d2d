"""Reads one clause that asks for a reminder: which of its times say when, and which belong to what it is about."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from yizhan.grammar.clock import BARE_HOUR
from yizhan.grammar.durations import UNIT
from yizhan.grammar.rules import Found, phrases
from yizhan.grammar.spelling import resembles_time
from yizhan.grammar.times import WHEN, times_in
from yizhan.grammar.tokens import Span, joined
from yizhan.grammar.when import When
from yizhan.grammar.words import FUNCTION_WORDS, PERSON, WH_WORD, is_question, tagged, without_thanks
from yizhan.plugins.reminders.cues import FILLER, Cue

_MARKER = phrases("to | about | that | of | re | :")
_BEFORE_SUBJECT = phrases("<marker> | 一下 | 记得 | 别忘了 | 该 | 要 | 在 | 说 | please", marker=_MARKER)
_AFTER_SUBJECT = phrases("一下 | 吗 | 好吗 | , | -")
_RELATIVE = phrases(
    """after | before | when | once | during | while | as soon as | (吃 | 洗 | 开 | 忙 | 做 | 上) 完 | on (my | his
    | her | our | payday) | 之后 | 以后
    | 之前 | 的时候
    | 那天 | (下班 | 上班 | 放学 | 下课 | 饭 | 会 | 睡 | 起床 | 出门 | 到家 | 回家 | 结束) (前 | 后 | 时)"""
)
"""What ties a time to an event whose own time we do not know."""
_DETERMINERS = frozenset(
    ("the", "a", "an", "my", "our", "your", "his", "her", "their", "for", "about", "到", "成", "至")
)
_STATING = frozenset(
    ("会", "将", "没", "没有", "不", "不会", "刚", "刚才", "已经", "曾", "总是", "经常", "又", "你", "这", "谢谢")
)
_NO_REQUEST = phrases(
    """can | could | will | would | should | does | did | dont | do not | never | no need
    | [请 | 千万] (别 | 不要 | 不用 | 不必 | 不准 | 不许 | 无需 | 甭) [再 | 在]"""
)
"""Before the verb, these forbid the reminder or ask about somebody else's."""
_CONDITION = phrases("if | unless | only (if | when) | provided | in case | 如果 | 要是 | 假如 | 万一 | 除非")
_QUALIFIER = phrases(
    """unless | except | excluding | but | until | till | other than | apart from | only | while | during | skip
    | twice | 除了 | 除外
    | 除非 | 不用
    | 直到 | 为止 | 期间 | 隔"""
)
"""In what a series is about, these are more likely to limit it."""
_TAKES_TO = phrases(
    "go | get | drive | walk | head | talk | speak | reply | write | send | listen | time | need | i | its | not to"
)
_SECOND_THOUGHT = phrases("不对 | 说错了 | 不是 | i mean | no wait | oops | or rather")
_TELLING = phrases("告诉 | 通知 | 转告 | 提醒 | 说 | 问 | 约 | 让 | 叫 | 确认")
"""A time after one of these is a part of what is to be told."""
STATES = phrases("'s | is | are | starts | begins | ends | opens | closes | leaves | arrives | lands | expires")
_NEEDS_MORE = phrases("to | be | until | from | next | last | every | other | following | coming")
"""No subject ends in one of these, so the time that follows is a part of it."""
_GOES_ON = phrases(
    "<marker> | for | with | and | so | because | from | if | (at | in | on) (the | my | our) | at | ( | ) | , | -",
    marker=_MARKER,
)
"""How a subject resumes after a time. Any other word there may be more of the time."""
_LOOSE_END = phrases("和 | 或 [者] | 跟 | and | or | but | only | again | 提醒 [我] | no [wait]")


@dataclass
class Draft:
    when: When = field(default_factory=When)
    subject: list[Span] = field(default_factory=list)
    default: str = ""
    mentioned: list[When] = field(default_factory=list)
    """Times that were left in the subject."""
    remarks: list[Span] = field(default_factory=list)
    others: list[When] = field(default_factory=list)
    """More times for the same subject, as in "Monday at 9 and Friday at 3"."""
    overflow: Span | None = None
    """The rest of the clause, from where a second reminder begins."""
    needs_time: bool = False
    """With no time, it is not a request at all."""
    wakes: bool = False
    sure: bool = True

    @property
    def text(self) -> str:
        said = joined(self.subject) or self.default
        remarks = [span.said for span in self.remarks]
        if not said and remarks:
            said = remarks.pop(0)
        wide = any(character > "\u2e80" for character in said)
        return ("，" if wide else ", ").join([said, *remarks])

    @property
    def is_accounted_for(self) -> bool:
        """Whether its words are free of conditions, and of the remains of a time that was not read."""
        pieces = [*self.subject, *self.remarks]
        if any(_CONDITION.opening(piece) for piece in pieces) or (len(pieces) == 1 and _LOOSE_END.whole(pieces[0])):
            return False
        if any(resembles_time(token) for piece in self.subject for token in piece.tokens):
            return False
        hour = BARE_HOUR.opening(self.subject[0]) if self.subject else None
        if (hour and hour.span.after.word in ("and", "to", ",", "和", "、")) or self.text.startswith("提醒"):
            return False
        if any(_SECOND_THOUGHT.scan(piece) and times_in(piece) for piece in pieces):
            return False
        return not (self.when.unit and any(_QUALIFIER.scan(piece) or _CONDITION.scan(piece) for piece in pieces))

    def take(self, when: When) -> bool:
        if self.when.unit and when.unit == "day" and when.day_kind:
            when = replace(when, unit="")
        merged = self.when.plus(when)
        if merged is not None:
            self.when = merged.settled
        return merged is not None


def draft_of(cue: Cue) -> Draft | None:
    """None if it only speaks of being reminded."""
    rest = without_thanks(cue.rest)
    if rest and rest.tokens[0].word in ("的", "了", "过", "are", "is"):
        return None
    if not (cue.verb.plain or cue.lead) and (
        "的是" in rest.words or ("的" in rest.words and rest.words.endswith("了"))
    ):
        return None
    draft = Draft(default=cue.verb.subject, needs_time=not cue.verb.plain, wakes=cue.verb.wakes)
    # "Remind Tom" would ring for the asker alone.
    draft.sure = (
        cue.is_noun
        or cue.rest.before.word not in ("remind", "醒", "下")
        or not rest
        or not (PERSON.opening(rest) or (rest.said[0].isupper() and not WHEN.opening(rest)))
    )
    times = times_in(cue.lead)
    for when in [*filter(None, [cue.when]), *(each.value for each in times)]:
        _take_head(draft, when)
    lead = [left for piece in cue.lead.without(each.span for each in times) if (left := _unfilled(piece))]
    if not read_rest(draft, rest, is_noun=cue.is_noun):
        return None
    if lead:
        if _is_statement(cue, lead) or (not cue.verb.plain and draft.subject):
            return None
        if draft.subject:
            draft.sure, draft.remarks = False, lead
            draft.when = replace(draft.when, unread=draft.when.unread or not draft.when.has_time)
        else:
            draft.subject, draft.needs_time = lead, not _RELATIVE.scan(cue.lead)
            draft.sure &= _tells_of_an_event(lead[-1], times)
    if is_question(rest) and not draft.when.has_time and not (cue.lead and draft.when.is_said) and not _is_deed(rest):
        return None
    return draft


def _tells_of_an_event(words: Span, times: Sequence[Found[When]]) -> bool:
    """As in "dentist at 3 remind me" and 3点开会提醒我. Elsewhere before the verb, words may say who is to remind."""
    if words.tokens[-1].is_latin:
        return any(time.span.start >= words.end for time in times)
    return any(time.span.end <= words.start for time in times)


def _unfilled(span: Span) -> Span:
    span = FILLER.before(span)
    # The 额 of 额度 is no hesitation.
    trimmed = FILLER.after(span)
    return span if trimmed and trimmed.start == span.start + 1 and span.tokens[0].is_han else trimmed


def _is_deed(rest: Span) -> bool:
    return any(token.word in ("to", "问") for token in rest.tokens)


def _is_statement(cue: Cue, lead: list[Span]) -> bool:
    """Whether the words before the verb make somebody else its subject, or put it in a question or a quotation."""
    first, last = lead[0], lead[-1]
    if any(is_question(piece) or any(token.word in '"“「‘' for token in piece.tokens) for piece in lead):
        return True
    if _NO_REQUEST.opening(first) or _NO_REQUEST.closing(last):
        return True
    is_subject = PERSON.opening(first) and "," not in cue.lead.words and (PERSON.whole(first) or cue.rest)
    if last.words.endswith("说") or is_subject:
        return True
    if last.tokens[-1].is_latin:
        return last.tokens[-1].word in FUNCTION_WORDS or not times_in(cue.lead.until(cue.rest.end))
    return any(word in _STATING for piece in lead for word, _ in tagged(piece.words)[-2:]) or bool(PERSON.whole(last))


def _take_head(draft: Draft, when: When) -> None:
    if when.duration:
        when = When(lasting=when.duration) if draft.when.unit else When(delay=when.duration)
    if draft.take(when):
        return
    if when.names_day and when.times and draft.when.times:
        draft.others.append(when)
    else:
        draft.when = replace(draft.when, unread=True)


def read_rest(draft: Draft, rest: Span, *, is_noun: bool = False) -> bool:
    """What follows the verb: more of the time, then the subject. False if it asks to be told something."""
    body = _read_head(draft, rest, is_noun=is_noun)
    marker = _MARKER.opening(body)
    english = bool(body) and body.tokens[0].is_latin
    if english and WH_WORD.opening(body) and not _RELATIVE.opening(body):
        return False
    if english and not marker and (_RELATIVE.opening(body) or body.tokens[0].word in ("on", "at", "in", "or", "every")):
        if body.tokens[0].word == "when" and not any(token.word == "to" for token in body.tokens):
            return False
        draft.sure, draft.needs_time = False, draft.needs_time or is_noun
        draft.when = replace(draft.when, unread=draft.when.unread or not draft.when.has_time)
        draft.needs_time &= not draft.when.has_time
    elif english and (not marker or marker.span.words == "of" or WH_WORD.opening(body.since(marker.span.end))):
        draft.needs_time = True
    if english and not marker and draft.when.unit and _QUALIFIER.opening(body):
        draft.when = replace(draft.when, unread=True)
    if english and not marker and _has_unread_lead(body):
        draft.sure = False
    while (
        body
        and (found := _BEFORE_SUBJECT.opening(body))
        and (body.start == rest.start or not marker or found == marker)
    ):
        body = body.since(found.span.end)
        if english:
            break
    read_body(draft, body, marker.span.words if marker else "")
    return True


def _has_unread_lead(body: Span) -> bool:
    """Words between the time and its "to", as in "Friday EOD to send it", are probably more of the time."""
    words = [token.word for piece in body.without(each.span for each in times_in(body)) for token in piece.tokens]
    return "to" in words[1:5] and not _TAKES_TO.at(body.text, body.start)


def _read_head(draft: Draft, rest: Span, *, is_noun: bool) -> Span:
    """Takes the times that come straight after the verb."""
    led = draft.when.is_said
    while rest:
        start = rest.since(rest.start + (rest.tokens[0].word in ("for", "and", ",", "again", "please", "和", "一下")))
        found = next((each for each in times_in(start)[:1] if each.span.start == start.start), None)
        hour = BARE_HOUR.opening(start) if draft.when.has_day or is_noun or start.start > rest.start else None
        if found and found.value.lasting and is_noun:
            found = Found(found.span, When(delay=found.value.lasting))
        if found and _heads(draft, found, led=led):
            _take_head(draft, found.value)
        elif hour and not draft.when.times and (hour.span.end == rest.end or _MARKER.at(rest.text, hour.span.end)):
            _take_head(draft, (found := hour).value)
        else:
            break
        rest = rest.since(found.span.end)
    return rest


def _heads(draft: Draft, found: Found[When], *, led: bool) -> bool:
    when = found.value
    if found.span.after.word in ("的", "'s"):
        return False
    if found.span.tokens[-1].is_latin or _MARKER.at(found.span.text, found.span.end):
        return True
    if when.duration:
        return not draft.when.is_said and found.span.after.is_mark
    # In 晚上8点提醒我明天带电脑 the time is already said, and 明天 belongs to the subject.
    if (
        led
        and (when.names_day or draft.when.has_time)
        and not (when.unit or draft.when.unit in ("week", "month", "year"))
    ):
        return False
    return not led or draft.when.plus(when) is not None


def read_body(draft: Draft, body: Span, marker: str = "to", *, is_event: bool = False) -> None:
    """`is_event` if the words tell of something that has a time, and the request comes after them."""
    body = _AFTER_SUBJECT.before(without_thanks(body))
    taken: list[Span] = []
    had_time = draft.when.has_time
    for found in sorted(times_in(body), key=lambda each: not each.value.has_time):
        when, span = found.value, found.span
        if span.end > body.end:
            continue
        if when.times and had_time and _begins_another(found, body):
            draft.overflow, body = body.since(span.start), body.until(span.start)
        elif not modifies_noun(found) and _schedules(draft, found, body, marker) and draft.take(when):
            taken.append(span)
            draft.sure &= span.before.word not in ("after", "before", "than", "past")
            between = body.start < span.start and span.end < body.end
            draft.sure &= not (between and (len(when.times) > 1 or span.tokens[-1].is_figure) and span.after.is_latin)
        else:
            draft.mentioned.append(when)
            # 周六买菜周日大扫除 may be two reminders.
            another_day = when.names_day and draft.when.names_day and not draft.when.has_time
            draft.sure &= not (another_day and _begins_another(found, body))
            draft.sure &= not _may_schedule(draft, found, had_time=had_time)
    if not is_event:
        draft.sure &= all(_stands_apart(span, body, taken, had_time=had_time) for span in taken)
        # "The shop closes at 6" says nothing without its time.
        taken = [span for span in taken if not _completes(span, body)]
    draft.subject += [piece for each in body.without(taken) if (piece := _trimmed(each))]
    if not draft.when.has_time and draft.when.is_said:
        if _RELATIVE.scan(body):
            draft.when = replace(draft.when, unread=True)
        draft.sure &= not any(BARE_HOUR.whole(piece) for piece in _ends(draft.subject, draft.when))
    elif not (draft.when.has_day or draft.when.delay) and draft.when.times:
        draft.sure &= not _names_unknown_day(body)
    if any(span.before.word + span.text[span.start - 2].word == "间时" for span in taken) or (
        draft.subject and draft.subject[0].words.startswith(("或", "or ", "以后", "之后"))
    ):
        draft.sure = False


def _completes(time: Span, body: Span) -> bool:
    before = body.until(time.start)
    return bool(STATES.closing(before) or _NEEDS_MORE.closing(before))


def _stands_apart(time: Span, body: Span, taken: list[Span], *, had_time: bool) -> bool:
    """Whether a time comes out of the subject cleanly, leaving no word that may have been a part of it."""
    pieces = body.without(taken)
    before = next((piece for piece in pieces if piece.end == time.start), None)
    after = next((piece for piece in pieces if piece.start == time.end), None)
    if before is None:
        return True
    if time.tokens[-1].is_han or before.tokens[-1].is_han:
        return after is None or time.after.is_mark or bool(PERSON.closing(before) and not _TELLING.scan(before))
    # In "before the meeting at 3" the hour is the meeting's.
    of_an_event = not had_time and (_RELATIVE.scan(before) or _CONDITION.scan(before))
    unit = UNIT.closing(before)
    loose_unit = unit and len(unit.span.words) > 2 and not times_in(before)
    return not (_completes(time, body) or of_an_event or loose_unit) and (
        after is None or bool(_GOES_ON.opening(after))
    )


def _ends(pieces: list[Span], when: When) -> list[Span]:
    """The first and last tokens, where they are figures that may be meant as the hour."""
    ends = [pieces[0].until(pieces[0].start + 1), pieces[-1].since(pieces[-1].end - 1)] if pieces else []
    # "In 3 days" leaves no hour to be given, so the 5 of "read chapter 5" numbers the word before it.
    if when.delay and ends and ends[-1].start > pieces[-1].start and ends[-1].before.is_latin:
        ends.pop()
    return [end for end in ends if end.tokens[0].is_figure]


def _trimmed(piece: Span) -> Span:
    while piece and piece.tokens[-1].word in ("在", "于", "和", ",", "and", "but", "only", "("):
        piece = piece.until(piece.end - 1)
    return piece.since(piece.start + (piece.text[piece.start].word == ")"))


def _names_unknown_day(body: Span) -> bool:
    """Such as "on Diwali" or 发工资那天."""
    closing = body.since(max(body.start, body.end - 3))
    named = any(
        token.word == "on" and closing.since(closing.start + n + 1).said[:1].isupper()
        for n, token in enumerate(closing.tokens)
    )
    return named or any(each.span.words.startswith(("on ", "那天")) for each in _RELATIVE.scan(body))


def _begins_another(found: Found[When], body: Span) -> bool:
    span = found.span
    inside = body.start < span.start and span.end < body.end and not modifies_noun(found)
    inside &= span.before.word == "和" or not _TELLING.scan(body.until(span.start))
    return inside and (span.after.word == "to" or (span.after.is_han and span.before.word not in "我他她你们说是在"))


def modifies_noun(found: Found[When]) -> bool:
    """As in "the 7pm train", "Monday's meeting", "weekly report" and 明天的机票."""
    span, when = found.span, found.value
    if span.after.word in ("的", "'s") or span.before.word in _DETERMINERS:
        return not (span.tokens[0].word in ("at", "on", "in", "every") and span.after.word != "'s")
    before_noun = span.after.is_latin and span.after.word not in FUNCTION_WORDS
    return (
        before_noun
        and span.tokens[0].word not in FUNCTION_WORDS
        and bool(when.festival or when.within or (len(span) == 1 and when.unit))
    )


def _schedules(draft: Draft, found: Found[When], body: Span, marker: str) -> bool:
    """Whether a time among the subject's words says when to ring."""
    when, so_far, span = found.value, draft.when, found.span
    if when.duration or (when.warnings and not when.is_said):
        return False
    if when.unit or (when.impossible and so_far.unit) or (when.zone and not when.is_said):
        return True
    if when.limits_series and not when.is_said:
        if "next" in span.words and not so_far.unit:
            draft.sure = False
            return True
        if when.lasting and when.lasting.seconds:
            return so_far.unit == "second"
        draft.sure &= not (when.count and so_far.unit)
        return bool(so_far.unit) or (not so_far.names_day and bool(when.until) and not so_far.has_time)
    if when.has_time or when.impossible or when.unread:
        return not so_far.has_time and not (so_far.is_said and when.names_day and span.tokens[-1].is_han)
    if when.part and not when.names_day:
        return not so_far.part and not so_far.delay
    if so_far.names_day or so_far.delay or (span.tokens[-1].is_han and span.end < body.end):
        return False
    if so_far.has_time and not so_far.unit and span.tokens[-1].is_latin:
        # "At 9pm that I have a meeting tomorrow" rings today, and "at 9pm to call Mum tomorrow" tomorrow.
        if marker == "that":
            return False
        draft.sure &= marker != "about" and not any(t.word in ("for", "about") for t in body.until(span.start).tokens)
    return True


def _may_schedule(draft: Draft, found: Found[When], *, had_time: bool) -> bool:
    """Whether a time that was left in the subject might have been meant for the schedule."""
    when, so_far = found.value, draft.when
    if modifies_noun(found):
        # "Tomorrow's meeting at 3pm"
        return when.names_day and not had_time and bool(so_far.times) and not so_far.has_day
    length = when.duration or when.lasting
    if length:
        return bool(so_far.unit and length.length >= 86400) or found.span.words.startswith("连")
    return bool(so_far.unit and (when.names_day or when.times)) or bool(
        when.unit or when.zone or (when.warnings and so_far.times) or (when.times and not had_time and so_far.times)
    )
