"""Reads requests about reminders that exist: to list, cancel, move, snooze or finish them."""

from dataclasses import replace
from datetime import timedelta

from yizhan.grammar.clock import BARE_HOUR
from yizhan.grammar.durations import DURATION
from yizhan.grammar.numbers import COUNT, ORDINAL
from yizhan.grammar.rules import Match, Rules, phrases
from yizhan.grammar.times import WEEKEND, WHEN, coming, times_in
from yizhan.grammar.tokens import Span, Text
from yizhan.grammar.when import Duration, When
from yizhan.grammar.words import PLEASE, SORRY, is_question, without_thanks
from yizhan.plugins.reminders.cues import NOUN, cue_in
from yizhan.plugins.reminders.requests import Cancel, Change, Done, Request, Show, Snooze, Target

SNOOZE_SECONDS = 600

_ROLE = Rules[str](
    ("<noun> [我] | remind me", "named"),
    ("所有 | 全部 | 全 | 都 | all [of] | every | everything", "every"),
    ("刚才 | 刚刚 | 上一 [个 | 条] | 最后一 [个 | 条] | last | latest | previous | i just (set | made)", "newest"),
    ("(这 | 下 | 本) [一] 次 | next [one | ring | time] | this time | once", "once"),
    ("以后 | 今后 | 整个 | from now on | for good | altogether | anymore | any more | whole | entire | series", ""),
    (
        "我的 | 的 | (这 | 那) [一] (个 | 条) | 那 [一] 次 | 关于 | 时间 | 只 [有] | 仅 | 设的 | 定的 | 's | the | my"
        " | a | it | that | this | one | to",
        "",
    ),
    ("about | for | of | on | just | only | time", ""),
    noun=NOUN,
)
_EXCEPT = phrases("except | but | apart from | other than | besides | 除了 | 以外 | 之外")
PLACE_IN_LIST = Rules[int](
    ("[the] <n:nth> [个 | 条 | one] | [# | number | no .] <n> [号]", lambda m: m.n or None), nth=ORDINAL, n=COUNT
)


def read_target(span: Span | None, *, named: bool = False) -> Target | None:
    """None if it holds a request or a question of its own."""
    if not span:
        return Target(named=named)
    nouns = NOUN.scan(span)
    after = span.since(nouns[0].span.end).tokens if nouns else []
    if any(token.word == "and" or (token.is_han and not token.glued) for token in after):
        return None
    cue = cue_in(span)
    if is_question(span) or (cue and cue.verb.plain and not cue.is_noun and span.tokens[-1].word not in "的个条"):
        return None
    times = [each for each in times_in(span) if not each.value.duration and not each.value.nth]
    when = When()
    for each in times:
        when = when.plus(each.value) or replace(when, unread=True)
    # What follows "except" is the very thing that is not meant.
    if when.except_weekdays or when.except_days or _EXCEPT.scan(span):
        return None
    if len(times) == 1 and _may_be_weekly(times[0].span, when):
        when = replace(when, doubtful=True) if when.weekdays else When(unit="week", weekdays=WEEKEND, doubtful=True)
    pieces = span.without(each.span for each in times)
    roles = [found for piece in pieces for found in _ROLE.scan(piece)]
    rest = [
        part
        for piece in pieces
        for part in piece.without(r.span for r in roles if piece.start <= r.span.start < piece.end)
    ]
    said = {found.value for found in roles}
    place = PLACE_IN_LIST.whole(rest[0]) if len(rest) == 1 else None
    if place and when.times:
        return None
    words = "" if place else " ".join(part.words for part in rest)
    newest = -1 if "newest" in said and not words else 0
    return Target(
        words, when if times else None, place or newest, "every" in said, named or "named" in said, "once" in said
    )


def _may_be_weekly(span: Span, when: When) -> bool:
    """周日不用 may be about this Sunday, or about them all."""
    return span.words.startswith(("周", "星期", "礼拜")) and not when.unit and span.after.word != "的"


def _pause(m: Match) -> Cancel | None:
    """It rings again on the day that "until" names."""
    cancel = _cancel(m, once=True)
    when = cancel.target.when if cancel else None
    if cancel and m.length:
        when = replace(when or When(), lasting=m.length, doubtful=True)
    elif when and when.until:
        when = replace(when, until=when.until - timedelta(1), doubtful=when.doubtful or m.span.tokens[0].is_han)
    # Paused with no end, it would have to be cancelled.
    open_ended = when is None and any(token.word in ("pause", "暂") for token in m.span.tokens)
    return Cancel(replace(cancel.target, when=When(doubtful=True) if open_ended else when)) if cancel else None


def _end(m: Match) -> Change | None:
    target, last = read_target(m.words), coming(m.when, m)
    return Change(target, When(until=last.last)) if target and last else None


def _cancel(m: Match, *, named: bool = False, once: bool = False) -> Cancel | None:
    first, second = read_target(m.words, named=named), read_target(m.more)
    if first is None or second is None:
        return None
    when = (first.when or When()).plus(second.when or When()) if first.when or second.when else None
    if first.when and second.when and when is None:
        return None
    words = f"{first.words} {second.words}".strip()
    return Cancel(replace(first, words=words, when=when, once=once or first.once or second.once))


def _new_time(m: Match) -> When | None:
    when: When | None = m.when or m.bare
    return when if when and (when.is_said or when.warnings or when.limits_series or when.zone or when.unread) else None


def _move(m: Match) -> Change | None:
    target, when = read_target(m.words), None if m.span.words.startswith("make a") else _new_time(m)
    if target is None or when is None or (m.bare and target.words and not target.named and m.span.tokens[0].is_han):
        return None
    return Change(replace(target, when=m.day or target.when), when)


def _shift(m: Match, sign: int) -> Request | None:
    if not (m.words or sign < 0):
        return Snooze(When(delay=m.length), named=False)
    target = read_target(m.words)
    return Change(target, shift=sign * m.length.length) if target else None


def _reword(m: Match) -> Change | None:
    target = read_target(m.words, named=bool(m.named))
    if target is None or times_in(m.more) or any(token.is_figure for token in m.more.tokens[:1]) or is_question(m.more):
        return None
    return Change(target, subject=m.more.said) if target.named or m.instead else None


def _correction(m: Match) -> Change | None:
    when = _new_time(m)
    return Change(Target(), when, bare=bool(WHEN.whole(m.span)) and not m.span.before.word) if when else None


def _snooze(m: Match) -> Snooze | None:
    length = m.length or Duration(seconds=m.n * 60 if m.n else SNOOZE_SECONDS)
    if m.when and m.when.is_said:
        return Snooze(m.when)
    return None if m.when and not m.when.unread else Snooze(When(delay=length))


def _show(m: Match) -> Show | None:
    when: When | None = m.when
    return None if when and not when.is_said else Show(when, agenda=not m.noun)


def _list(m: Match) -> Show | None:
    """我定了明天7点的闹钟 tells us something, and asks for no list."""
    asks = is_question(m.span) or _LISTING.scan(m.span) or m.span.words.startswith("我的")
    asks = asks and not m.span.before.word.endswith(("能", "以"))
    return _show(m) if asks and not m.span.words.endswith("提醒我") else None


def _show_one(m: Match) -> Show | None:
    # Read apart from the question mark, which would make it a question of its own.
    target = read_target(Text(m.words.said, m.span.text.now).whole)
    return Show(target.when, words=target.words) if target and target.named else None


_LISTING = phrases(
    "查 | 看 | 列 | 显示 | 所有 | 全部 | list | show | see | view | check | next | reminders | alarms | timers"
)


_DROP = "(取消 | 删除 | 删掉 | 删 | 去掉 | 关掉 | 关闭 | 关 | 清空 | 清除 | 撤销 | 停止 | 停掉 | 停 | 移除)"
_MOVE = "(改 | 修改 | 挪 | 移 | 调 | 调整 | 推迟 | 推 | 延 | 延后 | 延期 | 提前 | 换) (到 | 成 | 为 | 在 | 至)"
_LATER = "(推迟 | 延后 | 延迟 | 顺延 | 推后 | 往后 (推 | 挪 | 延 | 调) | 晚)"
_TIME = "(<when> | <bare>)"
_ONLY = "[[,] (just | only | 只 [改] | 就 | 仅) [for] <day:when> | [,] [for] <day:when> only | [,] from now on]"
_LOOK = """{查看 | 查询 | 查 | 看看 | 看 | 列出 | 列 | 显示 | 告诉我 | 一下 | 下 | 我 | 的 | 现在 | 目前 | 都 | 还
| 一共 | 所有 | 全部 | 有 | 设置 | 设
    | 定 | 了 | 哪些 | 什么 | 啥 | 几个 | 多少 [个] | 没有 | 列表 | 吗 | 呢}"""
_SEE = """{list | show | see | view | check | tell | me | my | all | the | of | what | whats | which | are | is | do
| i | have
    | any | got | there | set | upcoming | pending | active | current | next | for | how many | did | 's}"""

_REQUESTS = Rules[Request](
    (f"{_LOOK} [<when>] {_LOOK} <noun> {_LOOK} | {_SEE} [<when>] {_SEE} <noun> {_SEE} [<when>]", _list),
    (
        """(what (do | have) i (have | got) | what do i (need | have) to do | what am i doing | whats (on | planned
        | coming up)
        | (do i have | have i got | is there) anything | anything (on | planned) | (whats [on] | what is [on]
        | show [me]) my
        (schedule | agenda | calendar | plan | day) | my (schedule | agenda)) [on | planned | scheduled
        | like] [for] <when>
        | whats coming up | whats on my (schedule | agenda | calendar)""",
        _show,
    ),
    (
        """[看看 | 查 [一] 下 | 看 [一] 下] [我] <when> [我] [都 | 还] (有 (什么 | 啥 | 哪些 | 没有) (安排 | 事 [情
        | 儿] | 日程 | 计划 | 待办 | 要做的)
        | 有 (安排 | 事) 吗 | [的] (安排 | 日程 | 待办) [是什么] | 要 (做 | 干) [些] (什么 | 啥 | 嘛)) [吗 | 呢]""",
        _show,
    ),
    ("(when is | whens | what time is) <words> | <words> [是 | 在] (几点 | (什么 | 啥) 时候) [的 | 来着]", _show_one),
    ("snooze [it | that | this] [for] [another] [<length> | <n> | (until | till | to) <when>]", _snooze),
    (
        "remind me (again [<when>] | <when> again | later) | [等会再说 | 晚点] [<when>] 再 (提醒 | 叫) [我] [一次"
        " | 一下 | 一遍]",
        _snooze,
    ),
    ("(稍后 | 晚点 | 等会 [儿] | 待会 [儿]) 提醒 [我] | 再睡 <length>", _snooze),
    (
        "(再 [过 | 等 | 给我] | [give me] another | give me) <length>",
        lambda m: Snooze(When(delay=m.length), named=False, postpones=False),
    ),
    (
        "<length>",
        lambda m: Snooze(When(delay=m.length), named=False, postpones=False) if "more" in m.span.words else None,
    ),
    (
        """[<words>] [就] (不用 | 不要 | 不必 | 不需要 | 无需 | 别 | 不) [再] (提醒 | 叫) [我] [<more:words>] [了]
        | (stop reminding | (dont | do not | no need to) remind) me [<words>]""",
        lambda m: _cancel(m, named=True),
    ),
    ("[<words>] (暂停 | 停) <length>", _pause),
    ("(skip | pause | 跳过 | 暂停) [<words>] | <words> (跳过 | 暂停) [一次]", _pause),
    ("(stop | end) <words> after <when>", _end),
    ("(取消 | 删除 | 删) [掉] [了] | cancel | delete", Cancel(Target())),
    (
        f"""{_DROP} [掉 | 了 | 一下] <words> | [把 | 将] <words> [给 | 就] ({_DROP} [掉] | 不要 | 不用 | 不需要) [了]
        | (cancel | delete | remove | clear | drop | stop | turn off | get rid of | scrap) <words> | turn <words> off
        | i (dont | do not | no longer) need <words>""",
        _cancel,
    ),
    ("(forget | undo | no [more]) <words>", lambda m: each if (each := _cancel(m)) and each.target.named else None),
    (f"[把 | 将] [<words>] ({_MOVE} | 改) {_TIME} [提醒 [我]] [了] {_ONLY}", _move),
    (
        f"""(move | change | reschedule | shift | push | postpone | update | switch | bring) [<words>] [back | forward]
        (to | until | for) {_TIME} [instead] {_ONLY} | make <words> <when> [instead] {_ONLY}
        | [just | only] [for] <day:when> [only] [,] make it {_TIME} | set (it | that) (to | for) {_TIME} | make (it
        | that) <bare> [instead] | remind me <when> instead""",
        _move,
    ),
    (
        f"""[把 | 将] [<words>] [再] {_LATER} <length> | (postpone | delay) [<words>] [by | for] <length>
        | (push | move | put) <words> ((back | later) [by] <length> | [by] <length> later)""",
        lambda m: _shift(m, 1),
    ),
    (
        """[把 | 将] [<words>] (提前 | 提早 | 往前 (挪 | 调 | 提)) <length>
        | (move | bring | make) <words> ((forward | earlier | up) [by] <length> | [by] <length> earlier)
        | <length> earlier""",
        lambda m: _shift(m, -1),
    ),
    (
        """[把 | 将] <words> [的] [<named:content>] 改 (成 | 为) <more:words> | (rename | change
        | reword) <words> to [say]
        <more:words> | <instead:denial> <words> [,] [而] 是 <more:words>""",
        _reword,
    ),
    (
        f"""不是 <old:when> [,] [而] 是 {_TIME} | [是 | its | i (meant | said)] <when> [,] (不是 | not) (<old:when>
        | <old:bare>)
        | not <old:when> [,] [but] <when> | (应该是 | 我 (说的 | 是说) [是] | i (meant | mean | said)
        | [it] should be) {_TIME}
        | [是 | its] <when> [instead] | (can we | lets) do {_TIME} instead""",
        _correction,
    ),
    (
        """[its | thats | all | im | already] (done | finished | completed) [already] | did it | [已经 | 已] (完成
        | 搞定 | 做完 | 办完 | 办好 | 弄好 | 做好) [了]
        | [已经] (吃 | 喝 | 做 | 办 | 交 | 买 | 打) [过 | 完] 了 | 好了""",
        Done(Target()),
    ),
    (
        """mark <words> [as] (done | complete | completed) | (done with | finished | i [already | just] (did
        | finished)) <words>
        | <words> [is] done | <words> [已经 | 已] (完成 | 搞定 | 做完 | 办完 | 办好) [了] | <words> [已经] (吃 | 喝
        | 交 | 买 | 取) (过 | 完 | 好) 了""",
        lambda m: Done(target) if (target := read_target(m.words)) else None,
    ),
    noun=NOUN,
    when=WHEN,
    bare=BARE_HOUR,
    length=DURATION,
    n=COUNT,
    content=phrases("内容 | 名字 | 标题"),
    denial=phrases("不是"),
)
_AFTER_SORRY = Rules[Request]((f"[是 | its | it is] {_TIME}", _correction), when=WHEN, bare=BARE_HOUR)
_OPENING = phrases("<sorry> [, | 。 | . | !] | <please>", sorry=SORRY, please=PLEASE)


def read_managing(span: Span) -> Request | None:
    span = without_thanks(span)
    for _ in range(5):
        if request := _REQUESTS.parse(span):
            return request if isinstance(request, Show) or span.after.word != "?" or span.before.word else None
        if not (opening := _OPENING.opening(span)):
            break
        sorry, span = SORRY.opening(span), span.since(opening.span.end)
        if sorry and (request := _AFTER_SORRY.parse(span)):
            return request
    return None
