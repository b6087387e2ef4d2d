"""Cuts a clause about money into its parts: verbs, prices, quantities, days, shares and the words between."""

import re
from dataclasses import replace
from decimal import Decimal
from typing import Any, Literal

from yizhan.core.frozen import frozen
from yizhan.grammar.amounts import AMOUNT, MEASURE, Amount
from yizhan.grammar.dates import Period
from yizhan.grammar.numbers import COUNT, NUMBER, NUMERALS
from yizhan.grammar.rules import Match, Rules, phrases
from yizhan.grammar.times import WHEN
from yizhan.grammar.tokens import Span
from yizhan.grammar.when import When
from yizhan.grammar.words import FUNCTION_WORDS, tagged
from yizhan.plugins.ledger import categories

Kind = Literal[
    "words", "link", "filler", "self", "command", "time", "label", "comment",
    "paid", "bought", "was", "received", "earned", "income", "refund",
    "price", "quantity", "unit price", "total", "share", "split", "people", "extra", "percent", "discount", "included",
]  # fmt: skip


@frozen
class Part:
    kind: Kind
    span: Span
    value: Any = None


def _as(kind: Kind, name: str = "") -> Any:
    return lambda m: Part(kind, m.span, getattr(m, name) if name else None)


def _price(m: Match) -> Part | None:
    """The numerals in 三明治, 一起 and 十三香 are no prices, and nor is the 12 of B12."""
    span, amount = m.span, m.amount
    first, before = span.tokens[0], span.before
    if first.word in NUMERALS:
        in_word = (
            span.after.is_han
            and span.after.glued
            and (span.words in ("一块", "五毛") or not amount.mark)
            and len(span) < 3
        )
        if in_word and not (len(span) == 2 and not amount.mark and span.after.word in "打买吃喝坐加"):
            return None
    elif first.is_latin and not amount.mark and not span.after.is_mark and amount.value < 10:
        return Part("quantity", span, (amount.value, ""))
    if first.is_figure and first.glued and before.is_latin and not categories.of_last_word(before.word):
        return None
    return Part("price", span, replace(amount, doubtful=True) if before.word in NUMERALS and first.glued else amount)


def _quantity(m: Match) -> Part | None:
    # 18块 is money, and the 包 of 3包子 begins a word.
    if m.span.words.endswith("块") or m.span.tokens[-1].word + m.span.after.word in (
        "包子",
        "晚饭",
        "晚餐",
        "人民",
        "台币",
        "支付",
    ):
        return None
    measure = (
        re.sub(r"^[\W\d]+|s$", "", m.span.words)[-1:]
        if m.span.tokens[-1].is_han
        else m.span.tokens[-1].word.rstrip("s")
    )
    return Part(
        "quantity",
        m.span,
        (
            (m.n or Decimal(0)) + (Decimal("0.5") if "半" in m.span.words else 0),
            "公斤" if "公斤" in m.span.words else measure,
        ),
    )


def _times(m: Match) -> Part:
    return Part("price", m.span, replace(m.amount, value=m.amount.value * m.count))


def _range(m: Match) -> Part | None:
    rises = m.low.value < m.amount.value <= 2 * m.low.value
    return Part("price", m.span, Amount(m.amount.value, m.amount.mark or m.low.mark, doubtful=True)) if rises else None


_EXTRA = (
    "(tip | tips | tax | service [charge] | delivery [fee] | shipping | 小费 | 服务费 | 运费 | 配送费 | 打包费 | 税)"
)
_SHARE_OUT = "(aa [制] | 平摊 | 均摊 | 平分 | 均分 | 分摊 | 平均 [分])"
_PARTS = Rules[Part](
    ("记账 | 记一笔 [账] | 记笔账 | 记个账 | (add | log | record | new) [an] expense | expense | log", _as("command")),
    (
        """帮我 | 麻烦 | 请帮我 | 记 [录] [一] 下 | 记上 | 刚 [刚 | 才] | 又 | 再 | 还 | 也 | 就 | 都 | 了 | 一起 | 嗯
        | 呃 | 对了 | 哈 | 啦 | 啊 | 呀 | 哦 | 钱
        | [用 | 刷] (微信 | 支付宝 | 现金 | 信用卡 | 花呗) [支付 | 付款 | 付的 | 付] | 刷卡 | :
        | 这顿 | cash
        | just | also | another | please | pls | so | record | add | lol | earlier | (paid | by | in | with
        | on) [my] (card | cash | credit card)""",
        _as("filler"),
    ),
    ("我 [们] | 自己 | i | ive | i have | we", _as("self")),
    (
        """[好 | 真 | 太 | 挺 | 很 | 有点 | 超] (贵 | 便宜 | 好吃 | 好喝 | 划算 | 不错 | 难吃) [了 | 的 | 啊] | 还行
        | 心疼 | 真香
        | [so | too | pretty | very] (expensive | pricey | cheap) | ouch | worth it""",
        _as("comment"),
    ),
    (
        """花 (了 | 掉 | 费) | 付了 | 付款 | 支付 | 交了 | 缴了 | 充了 | 充值 | 消费 | 支出 | 用了 | 捐了 | 随了
        | 转了 | 已 (付 | 交 | 缴) | 付的是
        | spent | paid | cost [me | us] | donated | topped up | lent | loaned | 借给 [了]""",
        _as("paid"),
    ),
    (
        "(买 | 吃 | 喝 | 点了 | 订 | 坐 | 交 | 缴 | 付 | 充 | 发 | 看 | 叫了 | 报了个) [了] [个 | 点 | 些] | bought"
        " | had | got | ordered | grabbed | took | booked | ate",
        _as("bought"),
    ),
    ("was | were | came to | =", _as("was")),
    ("收到 | 收了 | 给 [了] 我 [发 | 转] [了] | received | gave me | sent me | paid me", _as("received")),
    (
        "到账 | 入账 | 进账 | 赚了 | 挣了 | 卖 [了] | 报销了 | earned | (got | was) paid | made | sold | [got"
        " | was] reimbursed | came in",
        _as("earned"),
    ),
    (
        """工资 | 薪水 | 奖金 | 年终奖 | 收入 | 利息 | 分红 | 稿费 | 提成 | 中奖 | 返现 | 报销 [款] 到账 | salary
        | paycheck
        | wages | bonus | income
        | interest | dividend | dividends | cashback | payday""",
        _as("income"),
    ),
    (
        """退款 | 退了 [个 | 件 | 双 | 条 | 张 | 本 | 台] | 退回 | 退货 | 退票 | 退给我 | [a] refund [of]
        | [was | were] refunded [me] | returned | back""",
        _as("refund"),
    ),
    ("回 (家 | 公司 | 学校) | 上班 | 下班", _as("words")),
    ("给 | 和 | 跟 | 请 | 在 | 去 | 到 | 回 | 从 | 陪 | 带 | on | for | at | with | to | from | in | of", _as("link")),
    ("一共 | 总共 | 共 [计] | 合计 | 总计 | [in] total | altogether", _as("total")),
    ("<amount> (x | × | *) <count> | <count> (x | × | *) <amount>", _times),
    ("(x | × | *) <count>", lambda m: Part("quantity", m.span, (Decimal(m.count), "x"))),
    ("(<n> [半] | 半) <measure> [半]", _quantity),
    ("twice", lambda m: Part("quantity", m.span, (Decimal(2), "x"))),
    (
        "for <count> [people]",
        lambda m: Part("people", m.span, m.count) if m.count < 13 and m.span.after.word in ("was", "came") else None,
    ),
    ("a dozen", lambda m: Part("quantity", m.span, (Decimal(12), ""))),
    (
        """(每 <measure> | 单价) [是] <amount> | <amount> (每 | / | per | a) <measure> | [at | @] <amount> (each
        | apiece | a piece)
        | each [was | cost] <amount> | @ <amount>""",
        lambda m: Part("share" if "人" in m.span.words else "unit price", m.span, m.amount),
    ),
    (
        """我 [只 | 自己] (出 | 摊) [了] <amount> | (人均 | 一人 | 我 [的] (那份 | 部分) [是] | 实付 | 实际 [付
        | 花] [了]) <amount>
        | my (share | part | half) [was | is] <amount> | <amount> (per person | a head | pp)""",
        _as("share", "amount"),
    ),
    (
        """我 [只] (出 | 付) [了] 一半 | (一人 | 各 [付 | 出]) 一半 | 对半 [分] | i (paid | covered) half
        | [went] halves | half each
        | split (in half | 50/50 | 50 - 50 | down the middle)""",
        lambda m: Part("split", m.span, 2),
    ),
    (
        f"""<count> (个 [人] | 人) {_SHARE_OUT} | <count> [个] 人 分 | [we] split [it | the bill] [evenly | equally]
        (<count> ways | (between | among | by) [the] <count> [of us | people]) | (divided by | /) <count>""",
        lambda m: Part("split", m.span, m.count) if m.count > 1 else None,
    ),
    (f"{_SHARE_OUT} [的] | [we] (split | shared) [it | the bill] [evenly | equally] | went dutch", _as("split")),
    ("<count> [个] 人 | <count> (people | of us)", _as("people", "count")),
    (
        f"""[plus | + | with | 加 [上 | 了] | 另加 | 外加 | 给了] [a | left a] (<amount> [的 | in | for] {_EXTRA}
        | {_EXTRA} [of | was] <amount>)
        | tipped <amount> | (plus | +) <amount>""",
        _as("extra", "amount"),
    ),
    (f"[plus | + | with | 加 [上] | 另加] [a] (<n> % [的] {_EXTRA} | ({_EXTRA} | tipped) <n> %)", _as("percent", "n")),
    (
        f"(including | incl | 含 | 包含 | 包括) [a] ([<amount>] {_EXTRA} | {_EXTRA} <amount>) | (送"
        f" | 赠) [了] <amount>",
        _as("included"),
    ),
    (
        "(优惠 | 便宜 | 省 | 减 | 立减) [了] <amount> | (minus | less | saved) <amount> | [with] <amount> (off"
        " | discount)",
        _as("discount", "amount"),
    ),
    (
        "<n> (号 [线 | 楼] | 路 | 楼 | 寸 | 折 | 码 | 岁 | 年级 | 公里 | 毫升 | 克 | %"
        "| ml | g | gb | km | miles | inch)",
        _as("words"),
    ),
    (
        "(大概 | 大约 | about | around | roughly) <amount> [左右] | <amount> 左右",
        lambda m: Part("price", m.span, replace(m.amount, doubtful=True)),
    ),
    ("[about | around | roughly | 大概 | 大约] <low:amount> (- | ~ | to | or | 到) <amount> [左右]", _range),
    ("(原价 | 标价 | instead of | rather than | down from) <amount>", _as("included")),
    ("([打] 折后 | 打完折 | 优惠后 | 券后) [是] <amount>", _as("price", "amount")),
    (
        "(wanted | asked [for] | quoted | was) <asked:amount> but [i | we] [only] paid <amount>",
        lambda m: Part("price", m.span, replace(m.amount, mark=m.amount.mark or m.asked.mark, doubtful=True)),
    ),
    (
        "last time | the other (day | night | week) | a while (ago | back) | 上次 | 上回 | 那天 | 前几天 | 前阵子",
        lambda m: Part("time", m.span, When(within=Period(m.today, m.today), doubtful=True)),
    ),
    ("<amount>", _price),
    amount=AMOUNT,
    count=COUNT,
    n=NUMBER,
    measure=MEASURE,
)
ARTICLE = phrases("a | an | the | my | some | our | new")


def parts_of(span: Span) -> list[Part]:
    parts: list[Part] = []
    nouns, at = _noun_ends(span), span.start
    while at < span.end:
        part = _part_at(span.since(at))
        if part and part.kind == "time":
            part = _in_place(part, parts, span)
        if part is None or nouns.get(at, 0) > part.span.end or (nouns.get(at) == part.span.end and len(part.span) == 1):
            part = Part("words", span.since(at).until(nouns.get(at, at + 1)))
        if parts and parts[-1].kind == part.kind == "words":
            parts[-1] = Part("words", parts[-1].span.until(part.span.end))
        else:
            parts.append(part)
        at = part.span.end
    return _with_quantities(parts)


def _part_at(span: Span) -> Part | None:
    found, time = _PARTS.opening(span), WHEN.opening(span)
    if time and (found is None or time.span.end + (found.value.kind == "words") > found.span.end):
        when = time.value
        if when.duration or when.lasting:
            return Part("quantity", time.span, (Decimal(1), "time"))
        # 中秋月饼 were not bought on that day.
        named_for = when.festival and time.span.tokens[0].word != "on" and not time.span.words.endswith("天")
        return Part("words" if named_for else "time", time.span, when)
    return found.value if found else None


def _in_place(time: Part, earlier: list[Part], clause: Span) -> Part:
    """In "tickets for Friday" and 订了明天的机票 the time tells which thing, and not when it was paid for."""
    span, when = time.span, time.value
    owns = span.end < clause.end and span.after.word in ("'s", "的")
    span = span.until(span.end + owns)
    paid = any(
        part.kind in ("paid", "bought") and (part.span.tokens[0].is_latin or "了" in part.span.words)
        for part in earlier
    )
    gone = when.dates and max(when.dates) < span.text.now.date()
    describes = owns or span.before.word in ("for", "the", "a", "an", "my")
    return Part("label", span, when) if paid and describes and not gone else Part("time", span, when)


def _noun_ends(span: Span) -> dict[int, int]:
    """Where each Chinese noun begins and ends, so that the 交 of 公交 and the 和 of 和牛 are not read as words."""
    ends: dict[int, int] = {}
    for at in range(span.start, span.end):
        if span.text[at].is_han and (at == span.start or not span.text[at - 1].is_han):
            stop = next((n for n in range(at, span.end) if not span.text[n].is_han), span.end)
            for word, tag in tagged("".join(token.word for token in span.text.tokens[at:stop])):
                if (
                    len(word) > 1
                    and tag.startswith("n")
                    and word[0] not in "买吃喝交付充给和跟请我"
                    and not NUMERALS & set(word)
                    and not word.endswith(("了", "花", "利息", "工资", "奖金", "收入"))
                ):
                    ends[at] = at + len(word)
                at += len(word)
    for at in range(span.start, span.end):
        for end in range(at + 2, min(at + 6, span.end + 1)):
            if span.text[at].is_han and "".join(token.word for token in span.text.tokens[at:end]) in categories.nouns():
                ends[at] = (
                    max(end, ends.get(at, 0))
                    if span.text[end].word != "了" or span.text[end - 1].word != "花"
                    else end - 1
                )
    return ends


def as_own_entry(part: Part) -> list[Part]:
    """A tip or a fee that follows no bill."""
    (price,) = AMOUNT.scan(part.span)[:1]
    parts = [Part("price", price.span, price.value), *(Part("words", each) for each in part.span.without([price.span]))]
    return sorted(parts, key=lambda each: each.span.start)


def _with_quantities(parts: list[Part]) -> list[Part]:
    """A number before a thing counts it, as in "3 books for 40" and 两块蛋糕30."""
    last_price = max((n for n, part in enumerate(parts) if part.kind in ("price", "unit price")), default=-1)
    named = False
    for n, part in enumerate(parts):
        following = parts[n + 1] if n + 1 < len(parts) else None
        if part.kind == "price" and following and following.kind == "words" and not named:
            amount: Amount = part.value
            word = following.span.tokens[-1].word
            counts = (
                not amount.mark
                and following.span.tokens[0].is_latin
                and following.span.tokens[0].word not in FUNCTION_WORDS
            )
            slices = part.span.words in ("一块", "两块", "三块") and n + 2 == last_price
            counted = n < last_price or (word.endswith("s") and parts[0].kind != "command")
            if not amount.value % 1 and (slices or (counts and counted)):
                parts[n] = Part("quantity", part.span, (amount.value, ""))
        named = part.kind == "words" or (named and parts[n].kind != "price")
    return parts
