"""What one entry comes to, after quantities, tips and splitting the bill."""

from dataclasses import replace
from decimal import ROUND_HALF_UP, Decimal
from itertools import pairwise

from yizhan.grammar.amounts import Amount
from yizhan.grammar.words import PERSON
from yizhan.plugins.ledger.pieces import VERBS, Piece


def total_of(piece: Piece) -> Amount | None:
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
