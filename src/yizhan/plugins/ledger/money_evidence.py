"""Whether the number in a piece is money that changed hands."""

from collections.abc import Sequence
from itertools import pairwise

from yizhan.grammar.amounts import Amount
from yizhan.grammar.tokens import Span
from yizhan.grammar.words import is_noun_phrase
from yizhan.plugins.ledger import categories
from yizhan.plugins.ledger.categories import INCOME, OTHER
from yizhan.plugins.ledger.pieces import ERRAND, PRICES, Piece, things_of

_REFERENCES = ("invoice", "order", "receipt", "ticket", "number", "account", "card")
_MEALS = frozenset("饭餐茶奶酒菜肉鸡鸭鱼虾粥汤饼粉鞋裤药票费蛋串")


def is_money(piece: Piece, amount: Amount, category: str | None) -> bool | None:
    """Whether the number is surely money that changed hands. False if it may be, and None if nothing suggests it."""
    things = things_of(piece)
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
    things, price = things_of(piece), piece.all(*PRICES)[0]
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
        span
        for span, link in things_of(piece)
        if not link and span.words not in ("银行", "公司", "理财", "存款", "bank")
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
    words = (ERRAND.before(things[-1][0]) or things[0][0]).words
    if words.split()[-1] in categories.NUMBERED or any(
        words.endswith(each) for each in categories.NUMBERED if not each.isascii()
    ):
        return " " not in words and (amount.value > 9 or words not in ("bus", "tram", "公交", "巴士"))
    if words.isascii() or words in categories.nouns() or words[-1] in _MEALS or things[-1][1]:
        return False
    return not any(words[n:] in categories.nouns() for n in range(len(words) - 1)) and not categories.of(words[:-1])
