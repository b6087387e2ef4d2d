"""Reads the parts of one expense or income as an entry, and says how sure that is."""

from datetime import date
from itertools import pairwise

from yizhan.core.frozen import frozen
from yizhan.grammar.rules import phrases
from yizhan.grammar.tokens import Span, joined
from yizhan.grammar.when import When
from yizhan.plugins.ledger.categories import OTHER
from yizhan.plugins.ledger.entry_wording import is_in_order, may_be_no_payment, says_what_it_cost, words_fit
from yizhan.plugins.ledger.money_evidence import is_money
from yizhan.plugins.ledger.parts import ARTICLE
from yizhan.plugins.ledger.pieces import LOANS, VERBS, Piece, category_of
from yizhan.plugins.ledger.requests import Record, is_valid
from yizhan.plugins.ledger.totals import total_of

_OPENING = phrases("<article> | on | for | at | with | to | from | in | of", article=ARTICLE)


@frozen
class Entry:
    record: Record
    sure: bool
    dated: bool
    needs_company: bool = False
    """Only beside a plain entry is it worth asking about."""


def entry_of(piece: Piece, today: date, *, asked: bool) -> Entry | None:
    """None if it does not report the speaker's own money. `asked` if they told us to record it."""
    amount, day = total_of(piece), _day(piece, today)
    if amount is None or day is None or not is_valid(amount.value):
        return None
    worded = True if asked else words_fit(piece) if amount.mark or says_what_it_cost(piece) else None
    if worded is None:
        return None
    category = category_of(piece)
    money = True if asked else is_money(piece, amount, category)
    if money is None and (not piece.has("words") or piece.has("received", "link", "was", "quantity", *VERBS)):
        return None
    value = -amount.value if piece.has("refund") else amount.value
    record = Record(_text(piece), value, amount.mark, category or OTHER, day[0])
    plain = asked or (is_in_order(piece, amount, category) and not may_be_no_payment(piece))
    sure = bool(worded and money and day[1] and plain and not amount.doubtful)
    return Entry(record, sure, piece.has("time"), needs_company=money is None)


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


def _text(piece: Piece) -> str:
    kept = [
        part
        for part in piece.parts
        if part.kind in ("words", "link", "income", "quantity", "label")
        or (part.kind == "paid" and part.span.words.startswith(LOANS))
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
