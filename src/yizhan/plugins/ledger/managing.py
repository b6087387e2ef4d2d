"""Reads questions about the ledger, and requests to correct or delete an entry."""

from dataclasses import replace
from datetime import date

from yizhan.grammar.amounts import AMOUNT, CURRENCY
from yizhan.grammar.dates import Period, month_of
from yizhan.grammar.rules import Match, Rules, phrases
from yizhan.grammar.times import WHEN
from yizhan.grammar.tokens import Span
from yizhan.grammar.when import When
from yizhan.grammar.words import PERSON, PLEASE, SORRY, is_deed, is_question, without_thanks
from yizhan.plugins.ledger import categories
from yizhan.plugins.ledger.requests import (
    ALL_TIME,
    Correct,
    Delete,
    Export,
    Refund,
    Request,
    Shown,
    Side,
    Target,
    Total,
    is_valid,
)

_QUESTION_WORD = Rules[str](
    (
        "花费 | 花销 | 花掉 | 花 [了 | 的 | 得] | 消费 | 支出 | 开销 | 开支 | 用了 | spent | spend | spending"
        " | expense | expenses | expenditure | do i spend | money (go | gone)",
        "spent",
    ),
    ("pay | paid | cost | costs | buy | bought | purchase | purchases | 买了", "paid"),
    ("收入 | 进账 | 入账 | 赚 | 挣 | earn | earned | earnings | income", "earned"),
    ("收支 | 结余 | 查账", "both"),
    ("账单 | 账本 | 账目 | 流水 | 记账记录 | 记了 | 上一笔是什么 | ledger | transactions", "ledger"),
    ("多少 [钱] | 几块 [钱] | how much [money]", "asks"),
    (
        "明细 | 清单 | 记录 | 哪些 | 什么 | 啥 | 哪 [儿 | 里] | 列 (出 | 一下) | 几笔 | list | show | where | details"
        " | itemised | itemized | what (was | is) [my | the] (last | latest)",
        "entries",
    ),
    ("最 (大 | 贵 | 多 | 高) | biggest | largest | highest | most expensive | [the] most | priciest | top", "largest"),
    ("最 (小 | 便宜 | 少 | 低) | smallest | cheapest | lowest", "smallest"),
    (
        "除了 | 除去 | 除 | 不算 | 不含 | 不包括 | 扣掉 | 去掉 | except | excluding | (apart | aside) from"
        " | other than | besides | without | not counting | but not",
        "without",
    ),
    ("不算 | 除外", "without"),
    ("平均 | [on] average | avg", "average"),
    ("日均 | 每天 | 每日 | 一天 | daily | (per | a | each) day", "daily"),
    ("每周 | weekly | (per | a | each) week", "weekly"),
    ("月均 | 每 [个] 月 | monthly | (per | a | each) month", "monthly"),
    ("每 (笔 | 次 | 顿) | per (entry | purchase | meal)", "mean"),
    ("导出 | 下载 | export | download", "export"),
    ("csv", "csv"),
    (
        "(which | what) category | [哪 [个 | 一] | 什么] (类 [别] | 方面) [花得] 最多 | 哪 [个 | 一] 类 [别]",
        "categories",
    ),
    ("all time | ever | 有史以来 | 历史", "ever"),
    ("我 [的] | i | ive | my | me", "mine"),
    (
        "一共 | 总共 | 总计 | 合计 | 累计 | 加起来 | 加一起 | 总额 | 总 | 共 | total | altogether | combined"
        " | together",
        "total",
    ),
    ("和 | 跟 | 与 | 及 | 加 | 还有 | 、 | , | + | and | or | plus | &", "and"),
    (
        """(查看 | 查询 | 查查 | 查 | 看看 | 看 | 统计 | 算算 | 算 | 汇总 | 显示 | 告诉我) [一下 | 下]
        | [到] 目前为止 | 已经 | 大概 | 情况 | 报告 | 报表
        | 分类 | 各类 | 方面 | 上面 | 所有 | 全部 | 表格 | 文件 | 以外 | 之外 | 外 | [一 | 哪 [一]] 笔 | 东西 | 的
        | 了 | 在 | 上 | 是 | 有 | 都 | 钱 | 按 | 吗 | 呢 | 为 | 成 | 些 | 其他
        | whats | what | which | did | have | has | is | are | was | were | the | in | on | for | of | at | so far
        | all | tell | give | see
        | view | summary | report | breakdown | by category | to date | as | to | a | an | file | spreadsheet | xlsx
        | excel | money
        | go | 's | everything | single | thing | item""",
        "",
    ),
)


_AVERAGES: tuple[Shown, ...] = ("daily", "weekly", "monthly", "mean")


def _question(span: Span) -> Total | Export | None:
    """Every word must be one of a question's, a period, or the name of what it is about."""
    said: set[str] = set()
    topics: dict[bool, list[Span]] = {False: [], True: []}
    when, at, excepting, today = When(), span.start, False, span.text.now.date()
    while at < span.end:
        rest = span.since(at)
        word, time = _QUESTION_WORD.opening(rest), WHEN.opening(rest)
        thing = _thing_at(rest)
        if time and time.value.is_said and (word is None or time.span.end > word.span.end):
            if (excepting and topics[True] == []) or (merged := when.plus(time.value)) is None:
                return None
            when, at = merged, time.span.end
        elif word and word.span.end >= thing:
            if word.value == "without" and word.span.end == span.end and topics[False]:
                topics[True].append(topics[False].pop())
            said.add(word.value)
            excepting = word.value == "without" or (excepting and word.value in ("and", ""))
            at = word.span.end
        else:
            these, end = topics[excepting], max(thing, at + 1)
            these.append(these.pop().until(end) if these and these[-1].end == at else rest.until(end))
            at = end
    period = when.past(today) if when.is_said else None
    if when.is_said and period is None:
        return None
    return _asked(span, said, topics, period, today)


def _thing_at(span: Span) -> int:
    """Where a known Chinese noun ends, so that the 看 of 看病 is not "look"."""
    ends = range(min(span.end, span.start + 5), span.start + 1, -1)
    return next(
        (end for end in ends if span.tokens[0].is_han and span.until(end).words in categories.nouns() - {"东西"}), 0
    )


def _is_a_sum(span: Span, said: set[str], about: tuple[str, ...]) -> bool:
    """With no verb and no period, "how much is a coffee" asks for a price."""
    return span.words.startswith("how much on") or ("total" in said and len(about) > 1)


def _asked(
    span: Span, said: set[str], topics: dict[bool, list[Span]], period: Period | None, today: date
) -> Total | Export | None:
    named = [*topics[False], *topics[True]]
    if any(
        PERSON.opening(each) or not is_deed(each, known=categories.nouns()) or any(t.is_figure for t in each.tokens)
        for each in named
    ):
        return None
    about, without = (tuple(each.words.removeprefix("买") for each in topics[side]) for side in (False, True))
    known = all(categories.named(words) or categories.of_last_word(words) for words in about)
    if not (known or "mine" in said or period or "asks" in said):
        return None
    sides = said & {"spent", "earned", "both", "ledger"}
    if "export" in said:
        return Export(period or ALL_TIME, "csv" if "csv" in said else "xlsx") if sides and not named else None
    average: Shown | None = next((each for each in _AVERAGES if each in said), "mean" if "average" in said else None)
    if average and said & {"largest", "smallest", "entries", "categories"}:
        return None
    asks = bool(said & {"asks", "entries", "largest", "smallest", "total", "average"}) or is_question(span)
    if not sides:
        implied = ("paid" in said and asks and ("mine" in said or period)) or (
            period and "total" in said and ("mine" in said or not named)
        )
        if not (
            implied
            or (
                "asks" in said
                and about
                and known
                and (period.first <= today if period else _is_a_sum(span, said, about))
            )
            or ("largest" in said and "笔" in span.words)
            or ({"asks", "total"} <= said and without and all(map(categories.named, without)))
        ):
            return None
    if not (asks or period or "mine" in said or sides & {"both", "ledger"}) or ("without" in said and not without):
        return None
    if (not asks and span.words.startswith(("i ", "spent", "paid"))) or (not asks and "花了" in span.words):
        return None
    # The 花 of 我对花生过敏 is a part of another word.
    if not (asks or known):
        return None
    side: Side = "both" if sides & {"both", "ledger"} or len(sides) > 1 else "earned" if "earned" in sides else "spent"
    said = said - {"largest", "smallest", "entries"} if "categories" in said else said
    extreme: Shown | None = "largest" if "largest" in said else "smallest" if "smallest" in said else None
    if average in ("weekly", "monthly") and not period:
        period = ALL_TIME
    if average and side == "both":
        side = "spent"
    listed = "entries" in said or "ledger" in said or span.words.startswith("what did")
    total = Total(
        ALL_TIME if "ever" in said else period or month_of(today), side, about, without, named=known or "mine" in said
    )
    return replace(
        total,
        show=extreme or average or ("entries" if listed else "sum"),
        side="spent" if extreme and side == "both" else side,
    )


_ROLE = Rules[str](
    (
        "(上 | 最后 | 最近) 一 (笔 | 条) | (这 | 那) [一] 笔 | 记账 | 账目 | 账 | 支出 | 消费 | entry | expense"
        " | transaction | purchase",
        "named",
    ),
    ("刚才 | 刚刚 | (这 | 那) [[一] (个 | 条)] | 记录 | 金额 | 分类 | 类别 | 日期 | 的 | 钱 | 我", ""),
    ("the | my | last | latest | previous | that | this | it | one | amount | category | date | 's | from | for", ""),
)


def read_target(span: Span | None) -> Target | None:
    target, words, at = Target(), [], span.start if span else 0
    while span and at < span.end:
        rest = span.since(at)
        time, role, amount = WHEN.opening(rest), _ROLE.opening(rest), AMOUNT.opening(rest)
        if time and time.value.names_day:
            days = time.value.past(span.text.now.date())
            if days is None or days.first != days.last:
                return None
            target, at = replace(target, day=days.first), time.span.end
        elif role:
            target, at = replace(target, named=target.named or role.value == "named"), role.span.end
        elif amount and not (amount.span.tokens[0].is_han and amount.span.after.is_han):
            target, at = replace(target, value=amount.value.value), amount.span.end
        else:
            token = span.text[at]
            words.append(token.word if token.glued and token.is_han and span.text[at - 1].is_han else f" {token.word}")
            at += 1
    return None if span and is_question(span) else replace(target, words="".join(words).strip())


def _correct(m: Match, *, plain: bool = True) -> Correct | None:
    """Unless it is `plain` that this is a correction, only the entry just spoken of can be meant."""
    target = read_target(m.words)
    if target is None or (not plain and (target.words or target.value)):
        return None
    if m.old:
        target = replace(target, value=m.old.value)
    if m.amount:
        return Correct(target, amount=m.amount) if is_valid(m.amount.value) else None
    if m.mark:
        return Correct(target, mark=m.mark)
    if m.when:
        today = m.today
        days = m.when.past(today) if m.when.names_day else None
        return Correct(target, day=days.first) if days and days.first == days.last <= today else None
    if category := categories.named(m.name.words):
        return Correct(target, category=category)
    category = categories.of_last_word(m.name.words)
    return (
        Correct(target, category=category, text=m.name.said)
        if category and is_deed(m.name, known=categories.nouns())
        else None
    )


def _delete(m: Match) -> Delete | None:
    target = read_target(m.words)
    # "Cancel the taxi" is about a taxi.
    calls_off = "取消" in m.span.words or m.span.words.startswith("cancel")
    return Delete(target) if target and (target.named or not (calls_off and target.words)) else None


_NEW = "(<amount> | <when> [的] | <mark>)"
_NAME = "<name:words>"
_TO = (
    "([修] 改 (成 | 为 | 到) | 更正为 | 应该是 | 其实是 | 实际是 | 应为 | 归到 | 算 (作 | 到 | 在) | 记 (到 | 成)"
    " | 挪到)"
)
_WRONG = "[记 | 写 | 打 | 说 | 算] 错了"
_DROP = "(删除 | 删掉 | 删 | 去掉 | 撤销 | 撤回 | 取消)"
_CHANGE = "(change | correct | update | fix | set | move | edit | put | recategorise | recategorize)"
_SHOULD = "(should (be | have been) | (was | is) actually | actually (was | cost))"
_CORRECTIONS = Rules[Request](
    (f"[把 | 将] [<words>] ({_TO} | 改) {_NEW} | <words> [,] {_WRONG} [,] [是 | 应该是] {_NEW}", _correct),
    (
        "[<words>] 不是 <old:amount> [,] [而] 是 <amount> | [<words>] [是 | was | is] <amount> [,] (不是"
        " | not) <old:amount>",
        _correct,
    ),
    (
        f"{_CHANGE} [<words>] (to | as | under) {_NEW} | make <words> <amount> | [<words>] {_SHOULD} [in] {_NEW}"
        f" | i meant {_NEW}",
        _correct,
    ),
    (
        f"[把 | 将] [<words>] {_TO} {_NAME} | {_CHANGE} <words> (to | as | under) {_NAME}"
        f" | (<words> {_SHOULD} [in | under] | 这笔算) {_NAME}",
        _correct,
    ),
    (
        f"<words> (是 | was | is) ([in] {_NEW} | for <when>) [[,] (不是 | not) <other:when>] [actually]"
        f" | 是 {_NEW} | <when> 的",
        lambda m: _correct(m, plain=False),
    ),
    (f"不是 <words> [,] [而] 是 {_NAME}", _correct),
    (
        f"{_DROP} [掉 | 了 | 一下] <words> | [把] <words> [给] ({_DROP} [掉] | 不算 | 不要记 | 别记 | 记重了"
        f" | 重复了) [了]",
        _delete,
    ),
    ("(delete | remove | undo | cancel | drop | scratch) <words> | (删除 | 删) [掉] [了] | delete", _delete),
    (
        "[我] [把] <words> (退了 | 退款了 | 退货了 | 退掉了) | [i] returned <words> | <words> (was | were"
        " | got) refunded"
        "| [i] got a [full] refund (for | on) <words>",
        lambda m: Refund(target) if (target := read_target(m.words)) and target.words and not target.value else None,
    ),
    amount=AMOUNT,
    when=WHEN,
    mark=CURRENCY,
)
_AFTER_SORRY = Rules[Request](
    (f"[是 | its | it was] {_NEW} | <words> (是 | was | were | is | cost) {_NEW} | <words> <amount>", _correct),
    (f"(是 | it was) {_NAME}", _correct),
    amount=AMOUNT,
    when=WHEN,
    mark=CURRENCY,
)
_OPENING = phrases("<sorry> [, | 。 | . | !] | 请问 | <please>", sorry=SORRY, please=PLEASE)
_CHANGING = phrases(f"{_DROP} | {_CHANGE} | delete | remove | undo | cancel | 把")
_INTERJECTION = phrases("哦 | 啊 | oh | hmm | 还是")


def read_managing(span: Span) -> Request | None:
    span, corrects = without_thanks(span), False
    for _ in range(5):
        asks = span.after.word == "?" and not span.before.word
        request = (None if _CHANGING.opening(span) else _question(span)) or (
            not asks and (_CORRECTIONS.parse(span) or (corrects and _AFTER_SORRY.parse(span)))
        )
        opening = _OPENING.opening(span)
        # An apology is no part of the name of what is corrected.
        if request and not (opening and isinstance(request, Correct) and request.target.words):
            return request
        if not opening:
            return None
        corrects |= bool(SORRY.opening(span)) and not _INTERJECTION.opening(span)
        span = span.since(opening.span.end)
    return None
