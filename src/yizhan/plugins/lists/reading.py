"""Reads a message's clauses as requests about lists."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from yizhan.core.frozen import frozen
from yizhan.grammar.amounts import AMOUNT, MEASURE
from yizhan.grammar.clauses import Clause, split, together
from yizhan.grammar.numbers import COUNT
from yizhan.grammar.reading import Evidence, Reading
from yizhan.grammar.rules import Match, Rules, Terminal, phrases
from yizhan.grammar.times import times_in
from yizhan.grammar.tokens import Span, Text
from yizhan.grammar.words import FUNCTION_WORDS, PLEASE, is_noun_phrase, is_question, tagged, without_thanks
from yizhan.plugins.lists.requests import SHOPPING, TO_DO, ListName, Request

LONGEST_RUN = 30
LONGEST_NAME = 4

_USUAL = Rules[str](
    ("(shopping | grocery | groceries) list | (购物 | 采购 | 买菜 | 待买) (清单 | 列表 | 单)", SHOPPING),
    ("things to buy | 要买的东西", SHOPPING),
    (
        "(to [-] do | todo | task) list | to [-] dos | todos | todo | to [-] do | 待办 [事项] [清单 | 列表] | 任务清单",
        TO_DO,
    ),
    ("list | 清单", ""),
)


def _own_name(text: Text, at: int) -> Iterator[tuple[int, str]]:
    """One English word or a few characters, as in "packing list"."""
    if text[at].is_latin and text[at].word not in FUNCTION_WORDS | {
        "the",
        "a",
        "shared",
        "clear",
        "empty",
        "delete",
        "show",
    }:
        yield at + 1, text[at].word
    for end in range(at + 1, at + LONGEST_NAME + 1):
        if not text[end - 1].is_han or text[end - 1].word in "的我把到进在从看查这那下里加入添清删":
            break
        if end > at + 1:
            yield end, Span(text, at, end).words


def _named(m: Match) -> ListName:
    return ListName(m.usual if m.name is None else m.name, own=bool(m.mine))


LIST = Rules[ListName](
    ("[<mine> | <ours>] <usual>", _named),
    ("[<mine> | <ours>] <name> (list | 清单)", _named),
    mine=phrases("my | 我 [的]"),
    ours=phrases("(the | our) [shared] | (我们 | 咱们 | 群 [里]) [的]"),
    usual=_USUAL,
    name=Terminal(_own_name),
)
_SHORT = Rules[ListName](
    ("[the] (shopping | groceries) [one] | 购物", ListName(SHOPPING)),
    ("to do | tasks", ListName(TO_DO)),
    ("my tasks", ListName(TO_DO, own=True)),
)


@frozen
class _Said:
    action: Literal["add", "remove", "clear", "show"]
    where: ListName
    items: Span | None
    named: bool
    open_ended: bool
    """Its items come last, so the clauses that follow may be more of them."""
    marked: bool
    """A word shows where its items begin."""


def _says(action: Literal["add", "remove", "clear", "show"], m: Match, *, named: bool = True) -> _Said:
    items: Span | None = m.text or m.words
    return _Said(
        action,
        m.list or ListName(SHOPPING if m.bought else ""),
        items,
        named or bool(m.list),
        open_ended=bool(items and items.end == m.span.end),
        marked=not items or items.start > m.span.start,
    )


def _one_more(m: Match) -> _Said | None:
    """ "Also onions" needs some word that says it is more of the same."""
    marked = len(m.words) < len(m.span) or m.span.before.word in ("also", "and", "有")
    return _says("add", m, named=False) if marked and m.span.start <= 3 and _is_thing(m.words) else None


_PUT = "(加 | 添加 | 加入 | 放 | 记 | 写 | 列) (到 | 进 | 入 | 在)"
_DROP = "(删除 | 删掉 | 删了 | 去掉 | 划掉 | 勾掉 | 移除)"
_IN = "[里 [面] | 上 | 中]"
_REQUESTS = Rules[_Said](
    (
        f"""[show [me] | see | view | check | read [me] | open | list | (whats
        | what is | what else is) [left | still] (on | in)
        | (whats | what is | what are) | what do (i | we) have on | is there anything on] <list>
        | [查看 | 查 [一下] | 看看 | 看 [一] 下 | 显示 | 列出
        | 打开] <list> {_IN} [[都 | 还] (有 | 剩) (什么 | 啥 | 哪些) | 呢]
        | [我] [还] [有] (什么 | 啥 | 哪些) <list>""",
        lambda m: _says("show", m),
    ),
    (
        "[show [me]] (my | our) lists | what lists do (i | we) have | [我 | 我们] 有哪些清单",
        lambda m: _Said("show", ListName(own=m.span.words.find("my") >= 0), None, True, False, True),
    ),
    (
        """(what [else] do (i | we) [still] need | (whats | what is) left) to <bought>
        | [我 | 我们] [还] (要 | 需要) <bought> (什么 | 啥)""",
        lambda m: _says("show", m, named=False),
    ),
    # "Add 20 to shopping" is an expense.
    ("add <text> to <list:short>", lambda m: None if AMOUNT.scan(m.text) else _says("add", m)),
    ("(clear | empty | delete | wipe) <list> | 清空 <list> | [把] <list> 清空 [了]", lambda m: _says("clear", m)),
    (
        f"""[were | we are | im | we | i] [ran] out of <words> [, | and] (add | put) (it | them | some) (to | on) <list>
        | [家里] (没 [有] <words> 了 | <words> (没 [有] | 用完) 了) [,] [帮我] ({_PUT} | 加入) <list> {_IN}
        | (加 | 记 | 添加 | 新建) [一] (个 | 条) <list> [,] <words>""",
        lambda m: None if m.words.before.word != ":" and _ANOTHER_REQUEST.scan(m.words) else _says("add", m),
    ),
    (
        f"""(add | put) <text> (to | on | onto | in) <list> | add to <list> [:] <text>
        | <list> (: | add) <text>
        | [在 | 往 | 给] <list> {_IN} [再] (加 [上 | 入 | 一下 | 个 | 一条 | 一项] | 添加 | 记上) [:] <text>
        | ({_PUT} | 加入 | 添加 | 加 (个 | 一条) | 记 (个 | 一条) | 新建) <list> {_IN} [:] <text>
        | (把 | 将) <text> ({_PUT} | 加入) <list> {_IN} | <text> ({_PUT} | 加入) <list> {_IN}""",
        lambda m: _says("add", m),
    ),
    (
        f"""(remove | delete | take | cross | tick | check | scratch) [off] <text> (from | off [of] | on) <list>
        | [从] <list> {_IN} {_DROP} <text> | [把
        | 将] <text> 从 <list> {_IN} {_DROP} | [把] <list> {_IN} 的 <text> {_DROP}""",
        lambda m: _says("remove", m),
    ),
    (
        f"""(cross | tick | check) off <words> | (cross | tick | check) <words> off | (remove | delete) <words>
        | [i | ive | we | weve] [already | just] (<bought> | did | finished | done [with]) <words>
        | [i | we] dont need <words> [anymore | any more]
        | mark <words> [as] (done | bought) | <words> [is] done | {_DROP} <words> | [把] <words> {_DROP}
        | [我] [已经] <bought> [好 | 到] 了 <words>
        | <words> [我] [已经] (<bought> [好 | 到 | 过] | 做完 | 完成 | 办完 | 搞定 | 不要 | 不用买) 了""",
        lambda m: _says("remove", m, named=False),
    ),
    list=LIST,
    short=_SHORT,
    bought=phrases("buy | bought | got | picked up | 买"),
)
_ONE_MORE = Rules[_Said](("[add | (i | we) also need | 加 [上] [个]] <words> [too | as well]", _one_more))
_UNFINISHED = phrases("上 | 入 | 一下 | [一] (个 | 条 | 项)")
"""The end of a verb, as in 待办加一条, whose item comes after a pause."""
_ANOTHER_REQUEST: Rules[bool] = phrases(
    """提醒 | 叫我 | 记住 | 记账 | 花了 | 清单 | 待办 | 闹钟 | remind | remember | spent | paid | list | alarm"""
)
_MENTION = re.compile("list|to.?do|to buy|单|列表|待办|要买的")
_AND = phrases("和 | 跟 | 与")
_SOME = phrases("some | a | an | the | 一些 | 点 | 些 | <n> [<measure>] [of]", n=COUNT, measure=MEASURE)
_SOMEBODY = phrases("me | us | him | her | them | it | this | that | these | 我 | 他 | 她 | 它 | 这 [个] | 那 [个]")


def read(clauses: Sequence[Clause]) -> Reading[Request]:
    reading: Reading[Request] = Reading()
    at = 0
    while at < len(clauses):
        count, said = _longest(clauses, at)
        if said and (request := _request(said, run := _with_more(said, clauses, at, count))):
            count = len(run)
            reading.requests.append(request)
            plain = request.where.name in (SHOPPING, TO_DO)
            reading.claim(run, Evidence.ASKED if plain else Evidence.LIKELY if said.named else Evidence.GUESS)
        at += count
    return reading


def _longest(clauses: Sequence[Clause], at: int) -> tuple[int, _Said | None]:
    """The fewest clauses that make a request, though a list's name before a colon is not yet one."""
    most = LONGEST_RUN if _MENTION.search(clauses[at].span.text.said.lower()) else 1
    for count in range(1, min(most, len(clauses) - at) + 1):
        run, following = clauses[at : at + count], clauses[at + count : at + count + 1]
        if run[-1].number - run[0].number >= count or (count > 1 and run[-1].joint == "stop"):
            break
        # Several clauses are one request only if they end at the list, or at the first item after its name.
        opens = count == 2 and (run[-1].joint == "colon" or _MENTION.search(run[0].span.words))
        if count > 1 and not (opens or _MENTION.search(run[-1].span.words)):
            continue
        span = without_thanks(together(run))
        said = _REQUESTS.parse(PLEASE.after(span)) or _REQUESTS.parse(span)
        if said and said.items and _UNFINISHED.whole(said.items):
            continue
        if said is None or (following and following[0].joint == "colon" and not said.items):
            continue
        polite = bool(PLEASE.opening(span)) and said.named
        if said.action != "show" and is_question(span) and not polite:
            break
        if said.marked or (not said.named and count == 1) or all(map(_is_thing, _leading(said, run))):
            return count, said
    span = PLEASE.after(without_thanks(clauses[at].span))
    return 1, None if at or is_question(span) else _ONE_MORE.parse(span)


def _leading(said: _Said, run: Sequence[Clause]) -> list[Span]:
    """With no word before the items, only plain things are taken for them, and not the 别 of 别把牛奶加到清单."""
    items = said.items or run[0].span
    spans = (each.span.until(min(each.span.end, items.end)).since(max(each.span.start, items.start)) for each in run)
    return [part for span in spans if span for part in _parted(span)]


def _with_more(said: _Said, clauses: Sequence[Clause], at: int, count: int) -> Sequence[Clause]:
    listing = any(each.joint == "colon" for each in clauses[at + 1 : at + count])
    for clause in clauses[at + count :] if said.open_ended else ():
        span, mark = without_thanks(clause.span), clause.span.text.said[: clause.span.text[clause.span.start].start]
        enumerated = mark.rstrip().endswith("、") or (listing and (clause.joint != "stop" or "\n" in mark[-4:]))
        another = is_question(span) or _ANOTHER_REQUEST.scan(span)
        if clause.number != clauses[at + count - 1].number + 1 or another:
            break
        if not (enumerated or (clause.joint != "stop" and _is_thing(span))):
            break
        count += 1
    return clauses[at : at + count]


def _is_thing(span: Span) -> bool:
    thing = _SOME.after(span)
    return bool(thing) and not AMOUNT.closing(thing) and is_noun_phrase(thing) and len(thing) <= 6


def _request(said: _Said, run: Sequence[Clause]) -> Request | None:
    if said.items is None:
        return Request(said.action, said.where, named=said.named)
    whole = said.items.until(without_thanks(run[-1].span).end) if said.open_ended else said.items
    spans: list[Span] = []
    for clause in run:
        span = Span(whole.text, max(whole.start, clause.span.start), min(whole.end, clause.span.end))
        # "Call Mum and Dad" is one thing to do, and 买 iPhone 充电器 one thing to buy.
        one = clause.joint == "and" and said.where.name == TO_DO and len(span) == 1
        if spans and span and (one or (clause.joint == "space" and not (span.before.is_han and span.tokens[0].is_han))):
            spans[-1] = spans[-1].until(span.end)
        elif span:
            spans.append(span)
    if said.where.name != TO_DO:
        spans = [part for span in spans for part in _parted(span)]
    if not spans or any(_SOMEBODY.whole(span) or (len(spans) > 1 and _ANOTHER_REQUEST.scan(span)) for span in spans):
        return None
    timed = any(found.value.names_day or found.value.has_time for span in spans for found in times_in(span))
    texts = (" ".join(span.said.split()).strip('“”"「」') for span in spans)
    return Request(said.action, said.where, tuple(filter(None, texts)), said.named, timed)


def _parted(span: Span) -> list[Span]:
    """At a 和 that is a word of its own, unlike that of 和牛."""
    found = _AND.scan(Span(span.text, span.start + 1, span.end - 1))
    words = [word for word, _ in tagged(span.words)] if found else []
    return (
        span.without(each.span for each in found) if sum(word in "和跟与" for word in words) == len(found) else [span]
    )


def read_answer(text: Text) -> ListName | None:
    """To "which list?"."""
    clauses = split(text)
    span = without_thanks(clauses[0].span) if len(clauses) == 1 else None
    found = span and (LIST.whole(span) or _SHORT.whole(span))
    return found if found and found.name else None


def name_of(said: str) -> ListName:
    """A list's name as a model gives it."""
    text = Text(said[:40])
    return read_answer(text) or ListName(" ".join(text.whole.words.split()))
