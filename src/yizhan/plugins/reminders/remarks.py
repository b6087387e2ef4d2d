"""Reads the clauses around a request for a reminder, which may give its day, more of its subject, or a remark."""

from dataclasses import replace
from datetime import timedelta

from yizhan.grammar.amounts import AMOUNT
from yizhan.grammar.clauses import Clause
from yizhan.grammar.numbers import DIGIT_RUN
from yizhan.grammar.reading import Evidence
from yizhan.grammar.rules import phrases
from yizhan.grammar.times import WHEN, times_in
from yizhan.grammar.tokens import Span
from yizhan.grammar.when import TimeOfDay, When
from yizhan.grammar.words import PLEASE, is_noun_phrase, tagged
from yizhan.grammar.zones import PLACE
from yizhan.plugins.reminders.drafting import STATES, Draft, modifies_noun, read_body

_SOMEWHERE = phrases("(im | i am) [currently | now] in | 我 [现在 | 目前 | 人] 在")
REMARK = phrases(
    """我 | 因为 | 不然 | 否则 | 免得 | 记得 | 别 | 不要 | 带 | 要带 | 还要 | 地点 | 地址 | 电话 | 在 | 很重要 | 他 | 她
    | i | im | ive | ill | my | we | its | it | the | he | she | hes | shes | they | because | so | dont forget
    | bring | at | in"""
)
"""How a clause begins that tells more about a reminder, and asks nothing."""
_CODE = phrases("<words> (码 | 号 | 电话 | code | number) [是 | is] <digits>", digits=DIGIT_RUN)
_TO_US = phrases(
    "我 [想 | 要] (请 | 让 | 问 | 知道 | 你) | 我想 | i (want | need | was (joking | kidding)) | im (joking"
    " | kidding) | 我开玩笑"
)


def read_before(draft: Draft, span: Span) -> Evidence | None:
    times = [found for found in times_in(span) if found.value.is_said]
    if times and not draft.when.is_said:
        # "I see the dentist tomorrow at 3pm, remind me"
        own, draft.subject = draft.subject, []
        read_body(draft, span, is_event=True)
        if not draft.when.is_said and len(times) == 1 and times[0].value.names_day:
            draft.take(times[0].value)
        if not draft.when.has_time and len(leads := draft.when.warnings) == 1 and not leads[0] % 86400:
            draft.when = replace(draft.when, offset=-leads[0] // 86400, warnings=())
        if own:
            draft.subject, draft.remarks = own, [span, *draft.remarks]
        return Evidence.PLAIN
    if (times and any(found.value.has_time for found in times)) or (times and _is_remark(span)):
        draft.remarks.insert(0, span)
        _lend_day(draft, times[0].value, span)
        return Evidence.LIKELY
    if not draft.subject and not draft.default:
        draft.subject = [span]
        for found in times[:1]:
            _lend_day(draft, found.value, span)
        return Evidence.LIKELY
    if times or _is_remark(span):
        draft.remarks.insert(0, span)
        for found in times[:1]:
            _lend_day(draft, found.value, span)
        draft.sure &= not _is_elsewhere(span)
        return Evidence.REMARK
    return None


def has_marker(span: Span) -> bool:
    return any(token.word in ("to", "about", "that") for token in span.tokens)


def is_aside(span: Span) -> bool:
    """A clause with a subject or a forecast of its own tells of something, and asks for no ring."""
    if span.tokens[0].is_latin:
        return bool(STATES.scan(span)) and not has_marker(span)
    return span.words.startswith(("我", "因为", "他", "她")) or any(
        word in ("可能", "会", "将", "就要") for word, _ in tagged(span.words)[:-1]
    )


def _is_remark(span: Span) -> bool:
    if _TO_US.opening(span) or PLEASE.opening(span) or span.tokens[-1].word in ("说", "said", "says"):
        return False
    return (
        bool(REMARK.opening(span))
        or ("的" in span.words and is_noun_phrase(span))
        or any(t.word in "了着" for t in span.tokens)
    )


def _is_elsewhere(span: Span) -> bool:
    """It says where the speaker is, or names a place, and that may be in another time zone."""
    if (found := _SOMEWHERE.opening(span)) and found.span.after.word not in (
        "a",
        "the",
        "bed",
        "class",
        "家",
        "开",
        "忙",
        "公",
        "上",
    ):
        return True
    zone = str(span.text.now.tzinfo)
    return any(each.value != zone and each.span.before.word in ("in", "在", "到") for each in PLACE.scan(span))


def _lend_day(draft: Draft, event: When, span: Span) -> None:
    """In "my flight is tomorrow at 3pm, remind me at noon" the noon is tomorrow's."""
    when, today = draft.when, span.text.now.date()
    if when.has_day or when.delay or not event.has_day or (event.dates and max(event.dates) <= today):
        draft.sure &= not (event.zone and not when.zone)
        return
    whole_days = [lead // 86400 for lead in when.warnings if not lead % 86400]
    if when.times and len(whole_days) == len(when.warnings) == 1:
        when = draft.when = replace(when, offset=-whole_days[0], warnings=())
    rings = when.times[0].readings if when.times else [20 * 60 if when.part in ("evening", "night") else 0]
    begins = event.times[0].readings[0] if event.times else None
    before = [minute for minute in rings if begins is not None and minute <= begins]
    if when.offset or before or (begins is None and rings[0] < 12 * 60):
        if before and when.times and not when.offset:
            draft.when = replace(when, times=(TimeOfDay.at(max(before)), *when.times[1:]))
        draft.take(event.day)
        # The evening before may be meant, and with no hour for the event so may today.
        draft.sure &= bool(when.offset or before) or rings[0] < span.text.now.hour * 60
    else:
        draft.sure &= begins is not None and event.dates == (today + timedelta(1),)


def remark_with_time(draft: Draft, span: Span, when: When) -> Evidence:
    draft.remarks.append(span)
    _lend_day(draft, when, span)
    draft.sure &= not draft.when.unit or not when.names_day
    return Evidence.LIKELY


def read_after(draft: Draft, clause: Clause, span: Span) -> Evidence | None:
    """More of the subject, or a remark on it."""
    times = times_in(span)
    tells = REMARK.opening(span) and not WHEN.opening(span) and len(span) > len(times[0].span) if times else False
    gives_time = any(found.value.is_said for found in times) and not draft.when.has_time
    gives_time &= (
        not (draft.when.is_said and (tells or (draft.when.names_day and times[0].value.names_day))) if times else False
    )
    if (PLEASE.opening(span) and not REMARK.opening(PLEASE.after(span))) or span.words.startswith(
        ("tell me", "give me", "show me")
    ):
        return None
    listed = (
        is_noun_phrase(span)
        and not any(token.is_figure for token in span.tokens)
        and len(span) <= (2 if span.tokens[0].is_latin else 6)
    )
    if (clause.joint == "and" and not REMARK.opening(span)) or listed or (gives_time and not REMARK.opening(span)):
        start = draft.subject[-1].end if draft.subject else span.start
        joint = Span(span.text, max(start, span.start - 2), span.start)
        while joint and joint.tokens[0].word not in ("and", "then", "&", ",", "、", "然", "还", "以"):
            joint = joint.since(joint.start + 1)
        draft.subject += [joint] if joint else []
        left = len(draft.mentioned)
        read_body(draft, span)
        draft.sure &= not (gives_time and draft.mentioned[left:])
        return Evidence.LIKELY
    if gives_time:
        draft.remarks.append(span)
        draft.sure &= draft.take(times[0].value)
        return Evidence.LIKELY
    priced = AMOUNT.whole(span)
    if not (
        (_is_remark(span) and REMARK.opening(span))
        or _CODE.parse(span)
        or (priced and priced.mark)
        or (times and modifies_noun(times[0]))
    ):
        return None
    draft.sure &= not _is_elsewhere(span)
    if times:
        return remark_with_time(draft, span, times[0].value)
    draft.remarks.append(span)
    return Evidence.LIKELY if priced else Evidence.REMARK
