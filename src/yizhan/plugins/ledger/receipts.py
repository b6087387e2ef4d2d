"""Reads the total from the text of a receipt or a payment screenshot."""

from datetime import date
from decimal import Decimal

from yizhan.core.frozen import frozen
from yizhan.core.wording import fold, pattern
from yizhan.grammar.amounts import AMOUNT
from yizhan.grammar.tokens import Text
from yizhan.plugins.ledger import categories
from yizhan.plugins.ledger.requests import is_valid

MOST_CHOICES = 5

_FINAL = r"实付|实收金额|实际支付|支付金额|付款金额|\b(?:grand total|total paid|amount paid|total charged)\b"
_TOTAL = r"应付|应收|合计|总计|总额|总金额|\b(?:(?<!sub-)(?<!sub )total|amount due|balance due)\b"
_NOT_THE_TOTAL = r"优惠|折扣|数量|件数|找零|积分|\b(?:tax|vat|savings?|discount|items?|qty|change|tip)\b"
_RECEIPT = (
    r"小票|收银|找零|发票|收据|订单|支付|付款|实付|实收|谢谢惠顾|欢迎光临"
    r"|\b(?:receipt|cashier|subtotal|tax|change|cash|visa|card|thank you|paid|order)\b"
)
_HEADING = r"小票|欢迎|收据|发票|成功|账单|\b(?:receipt|welcome|invoice)\b"


@frozen
class Receipt:
    shop: str
    category: str
    day: date
    totals: tuple[Decimal, ...]
    """The likeliest first."""
    mark: str
    sure: bool


@frozen
class _Figure:
    start: int
    end: int
    value: Decimal
    mark: str


def _figures(folded: str) -> list[_Figure]:
    found = []
    for line in pattern(r"[^\n]+").finditer(folded):
        text = Text(line[0])
        for each in AMOUNT.scan(text.whole):
            start, end = line.start() + text[each.span.start].start, line.start() + text[each.span.end - 1].end
            found.append(_Figure(start, end, each.value.value, each.value.mark))
    return found


def read_receipt(text: str, today: date) -> Receipt | None:
    lines = [line.strip()[:200] for line in text.splitlines() if line.strip()][:200]
    folded = fold("\n".join(lines))
    figures = _figures(folded)
    final, total = _labelled(folded, figures, _FINAL), _labelled(folded, figures, _TOTAL)
    signs = {found[0] for found in pattern(_RECEIPT).finditer(folded)}
    priced = sorted(_prices(folded, figures), key=lambda amount: -amount.value)
    if not signs or not (final or total or (priced and pattern("支付成功|付款成功|小票|receipt").search(folded))):
        return None
    best = final or total
    found = [*best, *total, *priced]
    shop = next((line for line in lines[:4] if not pattern(rf"\d\d|{_HEADING}").search(fold(line))), "")[:40]
    day = _day(folded, today)
    # OCR drops decimal points, so a total is trusted only with one, and only if nothing labelled disagrees.
    agreed = len({amount.value for amount in best}) == 1 and "." in folded[best[0].start : best[0].end]
    return Receipt(
        shop,
        categories.of(fold(shop)) or categories.of(folded[:600]) or categories.OTHER,
        day or today,
        tuple(dict.fromkeys(amount.value for amount in found))[:MOST_CHOICES],
        next((amount.mark for amount in found if amount.mark), ""),
        sure=agreed and _adds_up(best[0].value, priced),
    )


def _adds_up(total: Decimal, priced: list[_Figure]) -> bool:
    """A total above all the other figures together has been misread."""
    others = [amount.value for amount in priced]
    if total in others:
        others.remove(total)
    return not others or total <= sum(others)


def _prices(folded: str, figures: list[_Figure]) -> list[_Figure]:
    return [
        amount
        for amount in figures
        if is_valid(amount.value)
        and (amount.mark or pattern(r"\.\d\d$").search(folded[amount.start : amount.end]))
        and not pattern(r"\.\d").match(folded, amount.end)
    ]


def _labelled(folded: str, figures: list[_Figure], label: str) -> list[_Figure]:
    """The figure after each label, which OCR often puts on the next line."""
    found = []
    for match in pattern(rf"(?:{label})([^\d\n]{{0,16}}\n?[^\d\n]{{0,4}})(?=\d)").finditer(folded):
        if not pattern(_NOT_THE_TOTAL).search(
            folded, max(folded.rfind("\n", 0, match.start()), match.start() - 2, 0), match.end()
        ):
            after = (amount for amount in figures if amount.start <= match.end() < amount.end)
            found += [
                amount
                for amount in after
                if is_valid(amount.value) and not pattern(" ?[件个项]").match(folded, amount.end)
            ]
    return found


def _day(folded: str, today: date) -> date | None:
    """Only a date with its year first: 03/04 is March in one shop and April in the next."""
    found = pattern(r"(20\d\d)[-/.年](\d\d?)[-/.月](\d\d?)").search(folded)
    try:
        day = date(*map(int, found.groups())) if found else None
    except ValueError:
        return None
    return day if day and day <= today else None
