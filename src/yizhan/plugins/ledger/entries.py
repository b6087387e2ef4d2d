"""Reads the parts of one expense or income as an entry, and says how sure that is."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import ROUND_HALF_UP, Decimal
from itertools import pairwise

from yizhan.core.frozen import frozen
from yizhan.grammar.amounts import Amount
from yizhan.grammar.numbers import COUNT
from yizhan.grammar.rules import phrases
from yizhan.grammar.tokens import Span, joined
from yizhan.grammar.when import When
from yizhan.grammar.words import PERSON, is_deed, is_noun_phrase, tagged
from yizhan.plugins.ledger import categories
from yizhan.plugins.ledger.categories import INCOME, OTHER
from yizhan.plugins.ledger.parts import ARTICLE, Kind, Part
from yizhan.plugins.ledger.requests import Record, is_valid

VERBS: tuple[Kind, ...] = ("paid", "bought", "received", "earned", "refund")
PRICES: tuple[Kind, ...] = ("price", "unit price", "share")
_OCCASION = phrases(
    "聚餐 | 聚会 | 结婚 | 生日 | 婚礼 | 满月 | [的] 学费 | 奶粉 | 玩具 | 饼 | 's (birthday | wedding | present | gift)"
)
"""After a person, these make them the reason for the spending, and not the spender."""
_FIGURE_NOUN = phrases(
    """上限 | 标准 | 预算 | 余额 | 额度 | 价格 | 售价 | 原价 | 补贴 | 餐补 | 月薪 | 底薪 | 造价 | limit | cap
    | budget | balance | price | allowance"""
)
"""Sums of money that nobody has paid."""
_ERRAND = phrases("回 (家 | 公司 | 学校) | 上班 | 下班 | home")
_LINE = phrases("<n> (号线 | 路)", n=COUNT)
_DESTINATION = phrases("work | home | school | office | airport | station | town | downtown")
_PAID_FOR_BY = {"看": ("entertainment", "medical"), "吃": ("food",), "喝": ("food",), "坐": ("transport",)}
"""Verbs that imply a payment only for some things: to see a film costs money, and to see a phone does not."""
_KIND = phrases("iced | fried | baked | grilled | used | red | bed | running | evening | morning | wedding | spring")
"""They look like verbs, and only say which kind of thing."""
_MAY_BE_FREE = ("had", "got", "took", "ate", "grabbed", *_PAID_FOR_BY)
_LOANS = ("lent", "loaned", "借给")
_OPENING = phrases("<article> | on | for | at | with | to | from | in | of", article=ARTICLE)
_REFERENCES = ("invoice", "order", "receipt", "ticket", "number", "account", "card")
_MEALS = frozenset("饭餐茶奶酒菜肉鸡鸭鱼虾粥汤饼粉鞋裤药票费蛋串")


@dataclass
class Piece:
    """The parts of one entry, which may come from several clauses."""

    parts: list[Part] = field(default_factory=list)

    def all(self, *kinds: Kind) -> list[Part]:
        return [part for part in self.parts if part.kind in kinds]

    def has(self, *kinds: Kind) -> bool:
        return any(part.kind in kinds for part in self.parts)


@frozen
class Entry:
    record: Record
    sure: bool
    dated: bool
    needs_company: bool = False
    """Only beside a plain entry is it worth asking about."""


def entry_of(piece: Piece, today: date, *, asked: bool) -> Entry | None:
    """None if it does not report the speaker's own money. `asked` if they told us to record it."""
    amount, day = _amount(piece), _day(piece, today)
    if amount is None or day is None or not is_valid(amount.value):
        return None
    worded = True if asked else _words_fit(piece) if amount.mark or _says_what_it_cost(piece) else None
    if worded is None:
        return None
    category = _category(piece)
    money = True if asked else _is_money(piece, amount, category)
    if money is None and (not piece.has("words") or piece.has("received", "link", "was", "quantity", *VERBS)):
        return None
    value = -amount.value if piece.has("refund") else amount.value
    record = Record(_text(piece), value, amount.mark, category or OTHER, day[0])
    plain = asked or (_is_in_order(piece, amount, category) and not _may_be_no_payment(piece))
    sure = bool(worded and money and day[1] and plain and not amount.doubtful)
    return Entry(record, sure, piece.has("time"), needs_company=money is None)


def _says_what_it_cost(piece: Piece) -> bool:
    """ "Was" must lead to the price. In "bus 42 was late" the number is a part of the name."""
    last_price = piece.all(*PRICES)[-1].span.start
    return all(part.span.start < last_price for part in piece.all("was"))


def _is_in_order(piece: Piece, amount: Amount, category: str | None) -> bool:
    """Whether each word has a place in a report of spending, so that none is merely swept into the description."""
    if not (_says_what_it_cost(piece) and piece.has("price", "unit price", "was", *VERBS)):
        return False
    verbs = (part.span.words[0] for part in piece.all("bought"))
    if not (piece.has("paid") or all(category in _PAID_FOR_BY.get(verb, (category,)) for verb in verbs)):
        return False
    # "Monday's lunch" may be the day of the payment.
    if any(part.value.weekdays and part.span.tokens[-1].word == "'s" for part in piece.all("label")):
        return False
    parts = [part for part in piece.parts if part.kind not in ("filler", "self")]
    return (
        all(_may_follow(piece, one, other) for one, other in pairwise(parts))
        and (category == INCOME or (_opens_with_its_thing(piece) and _reports_a_payment(piece)))
        and (bool(amount.mark) or all(_is_a_price(piece, price) for price in piece.all("price")))
    )


def _may_follow(piece: Piece, one: Part, other: Part) -> bool:
    """For two parts that are side by side."""
    words, english = other.span.words, other.span.tokens[0].is_latin
    match one.kind, other.kind:
        case "quantity", "words" if not one.value[1] and one.span.tokens[0].is_figure:
            return words.endswith("s") or bool(_category_of(other.span))
        case "price", "words" if english and other.span.before.word not in ",:":
            # "Half of the 80 dinner" did not cost the speaker 80.
            is_of_a_whole = piece.has("paid") and one.span.before.word == "the"
            return bool(categories.of(words) or not ARTICLE.after(other.span)) and not is_of_a_whole
        case "price", "link" if words == "of":
            return bool(_category(piece)) and all(_category_of(span) for span, link in _things(piece) if link == "of")
        case "price", "refund":
            return not piece.has("was")
        case "link", "price":
            return one.span.tokens[0].is_latin
        case "link", "words" if one.span.words == "from" and PERSON.whole(other.span):
            return not piece.has("bought") or piece.has("refund", "income")
    return True


def _opens_with_its_thing(piece: Piece) -> bool:
    """With no verb of paying, the first words must name what was paid for, as "a quote for the plumber" does not."""
    things = _things(piece)
    if piece.has("refund"):
        start = min(part.span.start for part in piece.all("refund", *PRICES))
        leading = (span for span, link in things if span.start < start and not link and not piece.has("bought"))
        return all(categories.of(span.words) or PERSON.whole(span) for span in leading)
    if not things or piece.has(*VERBS):
        return True
    first, known = things[0][0], categories.nouns()
    if first.tokens[0].is_han:
        word, tag = tagged(first.words)[0]
        return bool(things[0][1]) or tag not in ("v", "d") or len(word) < 2 or word == first.words or word in known
    # "Cancelled Netflix" and "cheapest flight" tell about a thing, and "dinner on Tom" who paid.
    inflected = first.tokens[0].word.endswith(("ed", "ing", "est")) and not _KIND.opening(first)
    return bool(
        _category_of(first)
        and (not inflected or categories.of_last_word(first.tokens[0].word))
        and all(_category_of(span) for span, link in things[1:] if link == "on")
    )


def _reports_a_payment(piece: Piece) -> bool:
    """Unless a verb says that it was paid for, a word that we do not know may say that it was not."""
    price = piece.all(*PRICES)[0].span
    paying = [part.span for part in piece.all(*VERBS) if not part.span.words.startswith(_MAY_BE_FREE)]
    is_done = any(verb.tokens[0].is_latin or verb.words in ("花了", "用了") for verb in paying)
    if is_done or piece.has("refund") or (piece.has("bought") and price.before.word == "for"):
        return True
    # "Cheap flights 99" is an offer, and "split dinner 4" may count the people.
    first = piece.all("words", *PRICES)[0].span
    if any(part.span.start < first.start and not part.value for part in piece.all("comment", "split")):
        return False
    # 请支付 asks for money.
    if any(one.kind == "link" and other.kind == "paid" for one, other in pairwise(piece.parts)):
        return False
    # What follows 买 is the thing bought, but the 待 of 待付 comes before its verb.
    named = [(span, link) for span, link in _things(piece) if not (paying and span.start > paying[0].start)]
    return all(_is_everyday(span) for span, link in named if not link or (link == "for" and span.said.islower()))


def _is_everyday(span: Span) -> bool:
    """Whom it was for, and on what occasion, errand or line, may be said too."""
    for aside in (_OCCASION, PERSON, _ERRAND, _LINE):
        if found := aside.scan(span):
            return all(map(_is_everyday, span.without(each.span for each in found)))
    return categories.is_everyday(span)


def _is_a_price(piece: Piece, price: Part) -> bool:
    """Whether a bare number stands where only a price does, and not a size, a head count, a gate or an hour."""
    span, value, things = price.span, price.value.value, _things(piece)
    before, link = next((pair for pair in things if pair[0].end == span.start), (None, ""))
    after = next((each for each, _ in things if each.start == span.end), None)
    verb = next((part.span.words for part in piece.all(*VERBS)), "")
    if after and not piece.has("paid", "refund", "received", "earned") and (before or verb.startswith(("吃", "喝"))):
        if span.after.is_han:
            return bool(_ERRAND.whole(after)) or not span.after.glued
        return bool(_ERRAND.whole(after)) and not verb
    if verb in ("ordered", "booked") and span.before.word == "for":
        return bool(value > 12 or value % 1)
    if verb or piece.has("was") or not (things and things[0][0].tokens[0].is_latin):
        return True
    if 1 <= value < 13 and things[0][0].words in categories.TIMED:
        tonight = any(each.span.words.startswith(("to", "this")) and each.value.part for each in piece.all("time"))
        if span.words.endswith((".15", ".30", ".45")) or (tonight and not value % 1):
            return False
    if before and link in ("to", "in", "at", "from") and not value % 1:
        has_name = before.before.word != link or before.said[0].isupper()
        return bool(has_name or _category_of(before) or _DESTINATION.closing(before))
    return True


def _may_be_no_payment(piece: Piece) -> bool:
    """A rate such as "15 a month", a loan, a refund on an unknown day, or a sum of entries that we may have."""
    rate = any(
        a.kind == "price"
        and b.span.words.startswith(("a ", "an ", "一", "每"))
        and b.kind == "quantity"
        and b.value[1] == "time"
        for a, b in pairwise(piece.parts)
    )
    dates_purchase = piece.has("refund") and piece.has("bought") and piece.has("time")
    lent = any(part.span.words.startswith(_LOANS) for part in piece.all("paid"))
    return rate or lent or dates_purchase or (piece.has("total") and not piece.has("words", "income"))


def _day(piece: Piece, today: date) -> tuple[date, bool] | None:
    """With whether it is certain. None if the time is not past."""
    when = When()
    for part in piece.all("time"):
        if (merged := when.plus(part.value)) is None:
            return None
        when = merged
    days = when.past(today) if piece.has("time") else None
    if days is None:
        return None if piece.has("time") else (today, True)
    if days.first > today or when.starts:
        return None
    # "3月15号" said on 2 March is more likely a plan than last year's.
    plain = (days.first == days.last or today in days) and not (when.earlier and (today - days.last).days > 300)
    return min(days.last, today), plain and len(when.dates) < 2 and not (when.doubtful and not when.dates)


def _amount(piece: Piece) -> Amount | None:
    """What the speaker paid, after quantities, tips and shares."""
    if len(piece.all("share")) > 1 or len(piece.all("unit price")) > 1 or len(piece.all("split")) > 2:
        return None
    amount = _bill(piece)
    shares = [part.value for part in piece.all("share")]
    if amount is None and not shares:
        return None
    amount = amount or shares[0]
    value, doubt = amount.value, amount.doubtful
    for part in piece.all("extra", "percent", "discount"):
        extra = Amount(amount.value * part.value / 100) if part.kind == "percent" else part.value
        value += -extra.value if part.kind == "discount" else extra.value
        # A discount may already have been taken off.
        doubt |= (
            extra.doubtful
            or extra.mark not in ("", amount.mark or extra.mark)
            or (part.kind == "discount" and not shares)
        )
        amount = replace(amount, mark=amount.mark or extra.mark)
    if shares:
        return Amount(shares[0].value, shares[0].mark or amount.mark, shares[0].doubtful or shares[0].value > value)
    ways, plain = _ways(piece)
    if ways > 1 or piece.has("percent"):
        value = (value / ways).quantize(Decimal("0.01"), ROUND_HALF_UP)
    return Amount(value, amount.mark, doubt or not plain)


def _bill(piece: Piece) -> Amount | None:
    prices, counts = piece.all("price"), piece.all("quantity")
    unit, measure = next((part.value for part in piece.all("unit price")), None), None
    for one, other in pairwise(part for part in piece.parts if part.kind != "filler"):
        # 一斤6块 and 6块一斤
        count, price = (one, other) if one.kind == "quantity" else (other, one)
        of_one = count.kind == "quantity" and price.kind == "price" and count.value[0] == 1
        if of_one and count.span.tokens[0].is_han and unit is None and (len(counts) > 1 or count is other):
            unit, measure = price.value, count.value[1]
            prices, counts = [p for p in prices if p is not price], [c for c in counts if c is not count]
    if len(prices) > 1:
        return None
    if unit is None:
        many = next((count.value[0] for count in counts if count.value[1] == "x"), 1)
        return (
            replace(prices[0].value, value=prices[0].value.value * many, doubtful=prices[0].value.doubtful or many > 1)
            if prices
            else None
        )
    if len(counts) != 1:
        return replace(prices[0].value if prices else unit, doubtful=True) if piece.has(*VERBS) else None
    many, counted_in = counts[0].value
    per = measure or next((part.span.words for part in piece.all("unit price")), "")
    fits = (
        counted_in != "time"
        and (counted_in in per or (not set("每/") & set(per) and not measure))
        and ("公斤" in per) == (counted_in == "公斤")
    )
    total: Amount = replace(unit, value=unit.value * many, doubtful=unit.doubtful or not fits)
    said: Amount = prices[0].value if prices else total
    return replace(said, doubtful=said.value != total.value) if prices else total


def _ways(piece: Piece) -> tuple[int, bool]:
    """How many share the bill, and whether that is certain."""
    splits, people = piece.all("split"), piece.all("people")
    counted = {part.value for part in (*splits, *people) if part.value}
    if not splits:
        return 1, True
    if counted:
        return max(counted), len(counted) == 1
    if piece.has("price") and splits[0].span.start < piece.all("price")[0].span.start:
        return 1, True
    others = [b for a, b in pairwise(piece.parts) if a.span.words in ("with", "和", "跟")]
    if others and others[0].kind in ("quantity", "price"):
        return int(others[0].value[0]) + 1 if others[0].kind == "quantity" else 2, False
    named = [part.span for part in piece.all("words") if others and part.span.start >= others[0].span.start]
    one = len(named) == 1 and (PERSON.whole(named[0]) or len(named[0]) == 1)
    return max(2, len(named) + 1), bool(one) and not named[0].words.endswith(
        ("s", "们", "family", "team", "家", "everyone")
    )


def _things(piece: Piece) -> list[tuple[Span, str]]:
    """Its words, each with the link that governs it."""
    found, link = [], ""
    for part in piece.parts:
        if part.kind == "words" and (span := ARTICLE.after(part.span)):
            found.append((span.since(span.start + (span.tokens[0].word == "的")), link))
        link = part.span.words if part.kind == "link" else link if part.kind in ("quantity", "label") else ""
    return [(span, link) for span, link in found if span]


def _category_of(span: Span) -> str | None:
    """打车回家 is a taxi, whatever it was for."""
    return categories.of_last_word(_ERRAND.before(span).words)


def _category(piece: Piece) -> str | None:
    things = sorted(_things(piece), key=lambda pair: pair[1] not in ("", "on"))
    known = next(filter(None, (_category_of(span) for span, _ in things)), None)
    if piece.has("refund"):
        return known or OTHER
    given = any(link == "给" for _, link in things)
    if piece.has("received", "earned") or (
        piece.has("income") and not (piece.has("paid") or given or (known and known != "gifts"))
    ):
        return INCOME
    within = (categories.of(span.words) for span, _ in things if piece.has("paid"))
    return known or next(filter(None, within), None)


def _words_fit(piece: Piece) -> bool | None:
    """Whether its words only name what was bought, where and with whom. None if they say something else."""
    first_price = piece.all(*PRICES)[0].span.start
    verb = min((part.span.start for part in piece.all(*VERBS)), default=first_price)
    sure = not any(part.span.before.word not in ",。" and part.span.tokens[0].glued for part in piece.all("comment"))
    if not piece.has(*VERBS) and not _is_label(piece):
        return None
    for span, link in _things(piece):
        person = PERSON.opening(span) or PERSON.closing(span)
        if person and not link and span.start < min(verb, first_price) and not _OCCASION.scan(span):
            if not piece.has("received", "income", "refund") or (
                piece.has("income") and not piece.has("bought", "received")
            ):
                return None
            continue
        if person and link:
            span = next(iter(span.without([person.span])), span.until(span.start))
        fits = _fits(piece, span, link, before_verb=span.start < verb) if span else True
        if fits is None:
            return None
        sure &= fits
    return sure


def _is_label(piece: Piece) -> bool:
    """With no verb, an entry is a thing and then its price, or a price and then its thing."""
    parts = [part for part in piece.parts if part.kind not in ("filler", "command", "time")]
    if parts[0].span.tokens[0].is_latin and parts[0].kind in ("self", "link"):
        return False
    for before, price, after in zip(parts, parts[1:], parts[2:], strict=False):
        in_one_clause = after.span.start == price.span.end and (
            after.span.tokens[0].is_latin or after.span.tokens[0].glued
        )
        names_thing = after.span.words in ("to", "on", "for") and not categories.of(before.span.words)
        runs_on = (after.kind == "words" and not _ERRAND.whole(after.span)) or names_thing
        if price.kind == "price" and before.kind in ("words", "link") and runs_on and in_one_clause:
            return False
    return True


def _fits(piece: Piece, span: Span, link: str, *, before_verb: bool) -> bool | None:
    known, english = categories.nouns(), span.tokens[0].is_latin and span.tokens[-1].is_latin
    if _FIGURE_NOUN.scan(span):
        return None
    if any(token.word == "'s" for token in span.tokens):
        return True if link or _OCCASION.scan(span) or categories.of_last_word(span.words.split()[0]) else None
    is_thing = bool(_category_of(span))
    price = next((part for part in piece.all("price") if part.span.end == span.start), None)
    if (
        price
        and not (is_thing and is_noun_phrase(span, known=known))
        and not price.value.mark
        and span.tokens[0].glued | english
    ):
        # "50 pesos" and 500积分 are not in our currency, and 20多 is rough.
        return None
    if english and before_verb and piece.has("paid", "bought", "earned", "received") and not link:
        return (is_noun_phrase(span) and is_thing) or None
    if _ERRAND.whole(span) or (is_thing and categories.is_everyday(span)):
        return True
    if is_noun_phrase(_ERRAND.before(span), known=known):
        return True
    if not is_deed(span, known=known):
        # Once "spent 20 on" is said, it is about spending whatever follows.
        return False if piece.has("paid") and not before_verb and (english or link) else None
    tags = [tag for _, tag in tagged(span.words)]
    if tags[0] == "nr" and before_verb and not link and span.words not in known:
        return None if len(tags) > 1 or piece.has("bought") else is_thing
    if span.words.endswith("了") or (span.before.word == "的" and not is_thing):
        return None
    return True if link or piece.has(*VERBS) else False if is_thing else None


def _is_money(piece: Piece, amount: Amount, category: str | None) -> bool | None:
    """Whether the number is surely money that changed hands. False if it may be, and None if nothing suggests it."""
    things = _things(piece)
    price = piece.all(*PRICES)[0]
    link = next((a.span.words for a, b in pairwise(piece.parts) if b is price and a.kind == "link"), "")
    marked = (
        bool(amount.mark) or bool(amount.value % 1) or piece.has("unit price", "split", "share", "extra", "percent")
    )
    if link == "at" and piece.has("quantity") and category:
        return False
    if link not in ("", "for", "of") and not (link == "at" and amount.mark):
        return None
    if category == INCOME and not (piece.has("received") and piece.has("bought")):
        return _is_income(piece, marked=bool(amount.mark))
    if (piece.has("paid") and piece.has("refund")) or (piece.has("received") and piece.has("bought")):
        return None
    if piece.has("paid", "refund"):
        return _is_payment(piece, amount, category, bare=not (marked or link))
    if piece.has("bought"):
        buys = piece.all("bought")[0].span.words.startswith(("买", "bought", "ordered", "订", "交", "缴", "付", "充"))
        if category:
            eaten = piece.all("bought")[0].span.words.startswith(("吃", "喝"))
            return (
                marked
                or eaten
                or bool(link)
                or (not _is_numbered(things, amount) and price.span.start > things[0][0].start)
            )
        return (
            (marked or bool(link) or piece.has("total"))
            if buys
            else False
            if amount.mark or piece.has("income")
            else None
        )
    if not category:
        return (
            False if amount.mark and len(things) == 1 and not things[0][0].words.endswith(("costs", "cost")) else None
        )
    if link and not marked and not piece.has("quantity"):
        return False if amount.value > 12 else None
    if not marked and price.span.start < things[0][0].start:
        return bool(things[0][1]) or (False if amount.value > 9 else None)
    return marked or not _is_numbered(things, amount)


def _is_payment(piece: Piece, amount: Amount, category: str | None, *, bare: bool) -> bool | None:
    things, price = _things(piece), piece.all(*PRICES)[0]
    spent_anything = piece.all("paid", "refund")[0].span.words in ("用了", "back", "returned")
    if piece.all("paid", "refund")[0].span.words == "转了":
        return bool(amount.mark) or (False if things else None)
    if bare and things and things[-1][0].end == price.span.start and things[-1][0].words in _REFERENCES:
        return False
    if bare and price.span.after.word == "in" and 1900 < amount.value < 2100:
        return False  # It may be a year.
    # 用了5块的券 was no payment.
    named_by_price = price.span.after.word == "的" and category is None
    return (
        None if named_by_price else True if amount.mark or category not in (None, OTHER) or not spent_anything else None
    )


def _is_income(piece: Piece, *, marked: bool) -> bool | None:
    others = [
        span for span, link in _things(piece) if not link and span.words not in ("银行", "公司", "理财", "存款", "bank")
    ]
    if piece.has("earned"):
        verb = piece.all("earned")[0].span.words
        return None if verb == "卖" and piece.all("earned")[0].span.after.is_figure else marked or verb != "made"
    if piece.has("received"):
        gift = any(categories.of_last_word(span.words) == "gifts" for span in others)
        return (
            True
            if marked or gift or piece.has("income")
            else False
            if others or "me" in piece.all("received")[0].span.words
            else None
        )
    return (
        True
        if not others or piece.has("bought")
        else False
        if others[0].tokens[0].is_han and is_noun_phrase(others[0])
        else None
    )


def _is_numbered(things: Sequence[tuple[Span, str]], amount: Amount) -> bool:
    """Bus 142 is a bus, and 页面404 no dish of noodles."""
    words = (_ERRAND.before(things[-1][0]) or things[0][0]).words
    if words.split()[-1] in categories.NUMBERED or any(
        words.endswith(each) for each in categories.NUMBERED if not each.isascii()
    ):
        return " " not in words and (amount.value > 9 or words not in ("bus", "tram", "公交", "巴士"))
    if words.isascii() or words in categories.nouns() or words[-1] in _MEALS or things[-1][1]:
        return False
    return not any(words[n:] in categories.nouns() for n in range(len(words) - 1)) and not categories.of(words[:-1])


def _text(piece: Piece) -> str:
    kept = [
        part
        for part in piece.parts
        if part.kind in ("words", "link", "income", "quantity", "label")
        or (part.kind == "paid" and part.span.words.startswith(_LOANS))
        or (part.kind in ("bought", "earned") and part.span.tokens[0].is_han)
        or (part.kind == "time" and part.value.within)
        # "At 7-eleven" only looks like an hour.
        or (part.kind == "time" and part.value.times and not part.value.names_day and part.span.words.isascii())
    ]
    while kept and kept[-1].kind == "link":
        kept.pop()
    while kept and not _OPENING.after(kept[0].span):
        kept.pop(0)
    spans = [part.span for part in kept[:1]]
    for one, other in pairwise(kept):
        # Coffee and cake are not a coffee cake.
        between = Span(one.span.text, one.span.end, other.span.start)
        listed = one.kind == "words" and other.kind != "link" and between.words in ("and", "&", ",", ", and", "、")
        spans += [between, other.span] if listed else [other.span]
    return joined([_OPENING.after(spans[0]), *spans[1:]])[:100] if spans else ""
