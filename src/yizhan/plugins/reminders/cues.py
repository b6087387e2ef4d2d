"""The words that ask for a reminder, and what stands before and after them."""

from yizhan.core.frozen import frozen
from yizhan.grammar.rules import Rules, phrases
from yizhan.grammar.times import WHEN
from yizhan.grammar.tokens import Span
from yizhan.grammar.when import When
from yizhan.grammar.words import PLEASE

NOUN = phrases(
    "提醒 [事项] | 闹钟 | 闹铃 | 倒计时 | 计时器 | 定时 | reminder | reminders | alarm | alarms | timer | timers"
)
_TIMER = phrases("闹钟 | 闹铃 | 倒计时 | 计时器 | 计时 | alarm | timer")
_SET = phrases(
    """(设置 | 设定 | 设 | 定 | 订 | 加 | 添加 | 创建 | 新建 | 建 | 来 | 弄) [一下] [一] [个 | 条]
    | (set [up] | create | add | make | schedule | start | put | new | i need | i want | give me | send me)
    [me] [a | an] [new] | ([(can | could) i] get | need) (a | an)"""
)


@frozen
class Verb:
    plain: bool = True
    """False for "tell me" and 叫我, which ask for a reminder only with a time and nothing else before them."""
    subject: str = ""
    """For when none is given."""
    wakes: bool = False
    """An hour that could be in either half of a later day is the morning's."""


_VERB = Rules[Verb](
    ("提醒 [一下 | 下] (我 [们] | 俺) [一下 | 一声 | 一次] | (remind | remid | remnd) (me | us | everyone)", Verb()),
    ("remindme | dont let me forget | do not let me forget | make sure i [remember | dont forget]", Verb()),
    ("[(would | do) you] mind reminding (me | us)", Verb()),
    ("叫醒我", Verb(plain=False, subject="起床")),
    ("wake me [up]", Verb(plain=False, subject="wake up")),
    ("(叫 | 喊) 我 [一下 | 一声]", Verb(plain=False, wakes=True)),
    (
        "(叫 | 喊 | 催 | 通知 | 告诉 | 戳) [一下 | 下] 我 [一下 | 一声] | (跟 | 和) 我说 (一声 | 一下)",
        Verb(plain=False),
    ),
    (
        """(ping | nudge | alert | notify | buzz | poke | tell | text | message) me
        | give me a (nudge | shout | ping | heads [-] up)""",
        Verb(plain=False),
    ),
    ("提醒 (一下 | 一次 | 大家)", Verb(plain=False)),
)
_TO_SELF = phrases(
    "记得 [提醒] | 别忘 [了 | 记] | 不要忘 [了 | 记] | (remember | dont forget | do not forget) to | 提醒 | remind"
    " | reminder"
)
FILLER = phrases(
    """<please> | 记得 | [千万] (别 | 不要) 忘 [了 | 记] | 一定 [要] | 务必 | 到时 [候] | 到点 [了] | 以后 | 今后
    | 都 | 就 | 要 | 准时 | 定时
    | 的时候 | 你 | 在 | 当天 | 那天 | 各 | 分别 | 提前 | (remember | dont forget | be sure | make sure) to
    | from now on | again | actually""",
    please=PLEASE,
)
"""What may stand before the verb, besides times."""


@frozen
class Cue:
    lead: Span
    rest: Span
    verb: Verb
    when: When | None = None
    """Said inside the cue, as in "set a 10 minute timer"."""
    is_noun: bool = False


def cue_in(span: Span) -> Cue | None:
    verbs = _VERB.scan(span)
    opening = _opening(span)
    if noun := _set_noun(span, opening):
        return noun
    if found := next((each for each in verbs if each.value.plain), verbs[0] if verbs else None):
        return Cue(span.until(found.span.start), span.since(found.span.end), found.value)
    for start in opening:
        if own := _TO_SELF.opening(span.since(start)):
            end = own.span.end - (own.span.tokens[-1].word == "to")
            return Cue(span.until(start), span.since(end), Verb(plain=False))
    return None


def _opening(span: Span) -> list[int]:
    """The places that have only politeness and times before them."""
    places = [span.start]
    while len(places) < 12 and (
        found := WHEN.opening(span.since(places[-1])) or PLEASE.opening(span.since(places[-1]))
    ):
        places.append(found.span.end)
    return places


_SET_NOUN = Rules[tuple[When | None]](
    ("<set> [<when> [的 | -]] <noun> [提醒我 | 叫我]", lambda m: (m.when,)), set=_SET, when=WHEN, noun=NOUN
)
_BARE_TIMER = Rules[When](("[a] <when> [的] <timer> | <timer> [for] <when>", lambda m: m.when), when=WHEN, timer=_TIMER)


def _verb_of(noun: Span) -> Verb:
    return Verb(wakes=any(token.word in ("alarm", "闹") for token in noun.tokens))


def _set_noun(span: Span, opening: list[int]) -> Cue | None:
    for start in opening:
        lead, rest = span.until(start), span.since(start)
        if (found := _SET_NOUN.opening(rest)) and found.span.after.word != "我":
            return Cue(lead, span.since(found.span.end), _verb_of(found.span), found.value[0], is_noun=True)
        if when := _BARE_TIMER.whole(rest):
            return Cue(lead, span.since(span.end), _verb_of(rest), when, is_noun=True)
        verb, noun = _SET.opening(rest), NOUN.closing(rest)
        if verb and noun and (noun.span.before.word == "的" or len(verb.span) > 1) and verb.span.end < noun.span.start:
            end = noun.span.start - (noun.span.before.word == "的")
            return Cue(lead, Span(span.text, verb.span.end, end), Verb(plain=False), is_noun=True)
    return None
