"""Whether a piece is worded as a report of the speaker's own spending."""

from itertools import pairwise

from yizhan.grammar.amounts import Amount
from yizhan.grammar.numbers import COUNT
from yizhan.grammar.rules import phrases
from yizhan.grammar.tokens import Span
from yizhan.grammar.words import PERSON, is_deed, is_noun_phrase, tagged
from yizhan.plugins.ledger import categories
from yizhan.plugins.ledger.categories import INCOME
from yizhan.plugins.ledger.parts import ARTICLE, Part
from yizhan.plugins.ledger.pieces import ERRAND, LOANS, PRICES, VERBS, Piece, category_of, category_of_thing, things_of

_OCCASION = phrases(
    "聚餐 | 聚会 | 结婚 | 生日 | 婚礼 | 满月 | [的] 学费 | 奶粉 | 玩具 | 饼 | 's (birthday | wedding | present | gift)"
)
"""After a person, these make them the reason for the spending, and not the spender."""
_FIGURE_NOUN = phrases(
    """上限 | 标准 | 预算 | 余额 | 额度 | 价格 | 售价 | 原价 | 补贴 | 餐补 | 月薪 | 底薪 | 造价 | limit | cap
    | budget | balance | price | allowance"""
)
"""Sums of money that nobody has paid."""
_LINE = phrases("<n> (号线 | 路)", n=COUNT)
_DESTINATION = phrases("work | home | school | office | airport | station | town | downtown")
_PAID_FOR_BY = {"看": ("entertainment", "medical"), "吃": ("food",), "喝": ("food",), "坐": ("transport",)}
"""Verbs that imply a payment only for some things: to see a film costs money, and to see a phone does not."""
_KIND = phrases("iced | fried | baked | grilled | used | red | bed | running | evening | morning | wedding | spring")
"""They look like verbs, and only say which kind of thing."""
_MAY_BE_FREE = ("had", "got", "took", "ate", "grabbed", *_PAID_FOR_BY)


def says_what_it_cost(piece: Piece) -> bool:
    """ "Was" must lead to the price. In "bus 42 was late" the number is a part of the name."""
    last_price = piece.all(*PRICES)[-1].span.start
    return all(part.span.start < last_price for part in piece.all("was"))


def is_in_order(piece: Piece, amount: Amount, category: str | None) -> bool:
    """Whether each word has a place in a report of spending, so that none is merely swept into the description."""
    if not (says_what_it_cost(piece) and piece.has("price", "unit price", "was", *VERBS)):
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
            return words.endswith("s") or bool(category_of_thing(other.span))
        case "price", "words" if english and other.span.before.word not in ",:":
            # "Half of the 80 dinner" did not cost the speaker 80.
            is_of_a_whole = piece.has("paid") and one.span.before.word == "the"
            return bool(categories.of(words) or not ARTICLE.after(other.span)) and not is_of_a_whole
        case "price", "link" if words == "of":
            return bool(category_of(piece)) and all(
                category_of_thing(span) for span, link in things_of(piece) if link == "of"
            )
        case "price", "refund":
            return not piece.has("was")
        case "link", "price":
            return one.span.tokens[0].is_latin
        case "link", "words" if one.span.words == "from" and PERSON.whole(other.span):
            return not piece.has("bought") or piece.has("refund", "income")
    return True


def _opens_with_its_thing(piece: Piece) -> bool:
    """With no verb of paying, the first words must name what was paid for, as "a quote for the plumber" does not."""
    things = things_of(piece)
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
        category_of_thing(first)
        and (not inflected or categories.of_last_word(first.tokens[0].word))
        and all(category_of_thing(span) for span, link in things[1:] if link == "on")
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
    named = [(span, link) for span, link in things_of(piece) if not (paying and span.start > paying[0].start)]
    return all(_is_everyday(span) for span, link in named if not link or (link == "for" and span.said.islower()))


def _is_everyday(span: Span) -> bool:
    """Whom it was for, and on what occasion, errand or line, may be said too."""
    for aside in (_OCCASION, PERSON, ERRAND, _LINE):
        if found := aside.scan(span):
            return all(map(_is_everyday, span.without(each.span for each in found)))
    return categories.is_everyday(span)


def _is_a_price(piece: Piece, price: Part) -> bool:
    """Whether a bare number stands where only a price does, and not a size, a head count, a gate or an hour."""
    span, value, things = price.span, price.value.value, things_of(piece)
    before, link = next((pair for pair in things if pair[0].end == span.start), (None, ""))
    after = next((each for each, _ in things if each.start == span.end), None)
    verb = next((part.span.words for part in piece.all(*VERBS)), "")
    if after and not piece.has("paid", "refund", "received", "earned") and (before or verb.startswith(("吃", "喝"))):
        if span.after.is_han:
            return bool(ERRAND.whole(after)) or not span.after.glued
        return bool(ERRAND.whole(after)) and not verb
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
        return bool(has_name or category_of_thing(before) or _DESTINATION.closing(before))
    return True


def may_be_no_payment(piece: Piece) -> bool:
    """A rate such as "15 a month", a loan, a refund on an unknown day, or a sum of entries that we may have."""
    rate = any(
        a.kind == "price"
        and b.span.words.startswith(("a ", "an ", "一", "每"))
        and b.kind == "quantity"
        and b.value[1] == "time"
        for a, b in pairwise(piece.parts)
    )
    dates_purchase = piece.has("refund") and piece.has("bought") and piece.has("time")
    lent = any(part.span.words.startswith(LOANS) for part in piece.all("paid"))
    return rate or lent or dates_purchase or (piece.has("total") and not piece.has("words", "income"))


def words_fit(piece: Piece) -> bool | None:
    """Whether its words only name what was bought, where and with whom. None if they say something else."""
    first_price = piece.all(*PRICES)[0].span.start
    verb = min((part.span.start for part in piece.all(*VERBS)), default=first_price)
    sure = not any(part.span.before.word not in ",。" and part.span.tokens[0].glued for part in piece.all("comment"))
    if not piece.has(*VERBS) and not _is_label(piece):
        return None
    for span, link in things_of(piece):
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
        runs_on = (after.kind == "words" and not ERRAND.whole(after.span)) or names_thing
        if price.kind == "price" and before.kind in ("words", "link") and runs_on and in_one_clause:
            return False
    return True


def _fits(piece: Piece, span: Span, link: str, *, before_verb: bool) -> bool | None:
    known, english = categories.nouns(), span.tokens[0].is_latin and span.tokens[-1].is_latin
    if _FIGURE_NOUN.scan(span):
        return None
    if any(token.word == "'s" for token in span.tokens):
        return True if link or _OCCASION.scan(span) or categories.of_last_word(span.words.split()[0]) else None
    is_thing = bool(category_of_thing(span))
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
    if ERRAND.whole(span) or (is_thing and categories.is_everyday(span)):
        return True
    if is_noun_phrase(ERRAND.before(span), known=known):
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
