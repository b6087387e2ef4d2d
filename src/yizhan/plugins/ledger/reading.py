"""Reads a message's clauses as requests of the ledger. A clause that it cannot account for is left unclaimed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from yizhan.grammar.amounts import AMOUNT, Amount
from yizhan.grammar.clauses import Clause, longest_run, split
from yizhan.grammar.reading import Evidence, Reading
from yizhan.grammar.rules import phrases
from yizhan.grammar.tokens import Span, Text
from yizhan.grammar.words import is_noun_phrase, is_question, without_thanks
from yizhan.plugins.ledger import categories
from yizhan.plugins.ledger.entries import Entry, entry_of
from yizhan.plugins.ledger.managing import read_managing
from yizhan.plugins.ledger.parts import Kind, Part, as_own_entry, parts_of
from yizhan.plugins.ledger.pieces import PRICES, VERBS, Piece
from yizhan.plugins.ledger.requests import Correct, Export, Request, Target, Total, is_valid

_ADJUSTS: tuple[Kind, ...] = ("split", "people", "share", "unit price", "extra", "percent", "discount", "included")
_SAYS_NOTHING: tuple[Kind, ...] = ("filler", "command", "comment", "self", "time")
_TO_PAY = phrases("买 | 交 | 付 | 缴 | 还 | 记住 | buy | pay | remember")


@dataclass
class _Said:
    """One entry in the making, with the clauses that it draws on."""

    piece: Piece
    clauses: list[Clause] = field(default_factory=list)


def read(clauses: Sequence[Clause], *, asked: bool = False) -> Reading[Request]:
    """`asked` if a command has already said that these are entries."""
    reading: Reading[Request] = Reading()
    managed: list[tuple[int, Request]] = []
    others: list[Clause] = []
    at = 0
    while at < len(clauses):
        run = None if asked else longest_run(clauses, at, read_managing)
        # After an entry, 昨天的 and "it was 12" say more of that entry.
        if run and not (others and isinstance(run[1], Correct) and not run[1].target.words and run[0] == 1):
            count, request = run
            named = request.named if isinstance(request, Total) else isinstance(request, Export) or request.target.named  # type: ignore[union-attr]
            reading.claim(clauses[at : at + count], Evidence.PLAIN if named else Evidence.LIKELY)
            managed.append((clauses[at].number, request))
            at += count
        else:
            others.append(clauses[at])
            at += 1
    recorded = _record(reading, list(_gathered(others)), asked=asked)
    reading.requests = [request for _, request in sorted([*recorded, *managed], key=lambda pair: pair[0])]
    return reading


def _pieces(parts: list[Part]) -> Iterator[Piece]:
    """午饭35打车22 is two entries: one ends at its price if other words and another price follow."""
    prices = [n for n, part in enumerate(parts) if part.kind == "price"]
    start = 0
    for this, following in pairwise(prices):
        named = any(part.kind in ("words", "income") for part in parts[start:this])
        between = [n for n in range(this + 1, following) if parts[n].kind in ("words", "income", *VERBS, "total")]
        if between and parts[between[0]].span.words not in "-~":
            end = this + 1 if named else between[0] + 1
            yield Piece(parts[start:end])
            start = end
    yield Piece(parts[start:])


def _gathered(clauses: Sequence[Clause]) -> Iterator[_Said]:
    """Joins a price to the clause that names its thing, and a share or a tip to its bill."""
    last: _Said | None = None
    for clause in clauses:
        span = without_thanks(clause.span)
        if is_question(span) or (last and last.clauses[-1].number != clause.number - 1):
            yield from filter(None, [last])
            last = None
        for piece in () if is_question(span) else _pieces(parts_of(span)):
            if last and (parts := _joined(last.piece, piece, clause)) is not None:
                last.piece.parts += parts
                last.clauses.append(clause)
            else:
                yield from filter(None, [last])
                last = _Said(piece, [clause])
    yield from filter(None, [last])


def _lists_things(last: Piece, piece: Piece) -> bool:
    """ "Bought milk, eggs and bread for 11" is one entry."""
    first = piece.parts[0]
    return (
        last.has("bought", "paid")
        and last.parts[-1].kind == first.kind == "words"
        and bool(categories.of_last_word(first.span.words))
        and (not piece.has("price") or piece.has("link", "total", "paid"))
    )


def _joined(last: Piece, piece: Piece, clause: Clause) -> list[Part] | None:
    """The parts that this piece adds to the last one. None if it stands alone."""
    kinds = {part.kind for part in piece.parts}
    things = [
        b
        for a, b in zip([None, *piece.parts], piece.parts, strict=False)
        if b.kind == "words" and not (a and a.kind in ("link", "quantity"))
    ]
    if not last.has(*PRICES):
        if _lists_things(last, piece):
            return piece.parts
        if not last.has("words", "income") or not things or clause.joint in ("and", "colon"):
            return piece.parts
        return piece.parts if clause.joint == "space" and not last.has(*VERBS) and not piece.has("command") else None
    if (
        piece.has(*_ADJUSTS)
        and not things
        and not (piece.has("price") and not piece.has("split", "share"))
        and not (piece.has("quantity") and piece.has("words") and not piece.has("split"))
    ):
        return [replace(part, kind="share") if part.kind == "price" else part for part in piece.parts]
    if kinds - {"filler"} == {"self", "paid", "price"}:
        # "Dinner 200, I paid 50" may be a share or a second payment.
        price = piece.all("price")[0]
        return [Part("share", price.span, replace(price.value, doubtful=not last.has("split")))]
    if piece.has("price"):
        counted = piece.has("total") and not things and last.has("unit price")
        return piece.parts if counted else None
    if kinds <= {*_SAYS_NOTHING, "words"} and all(part.span.words == "的" for part in piece.all("words")):
        return (
            [part for part in piece.parts if part.kind != "words"]
            if not piece.has("time") or not last.has("time")
            else None
        )
    if kinds - {"filler", "self"} == {"bought", "quantity"}:
        return piece.parts
    if kinds <= {"words", "link", "quantity", "bought", "filler"} and (
        not last.has("words") or piece.parts[0].kind in ("link", "quantity")
    ):
        return piece.parts
    if kinds != {"words"} or not is_noun_phrase(piece.parts[0].span, known=categories.nouns()):
        return None
    place = clause.joint == "space" and piece.parts[0].span.words not in categories.nouns() - _SHOPS
    return piece.parts if place or (clause.joint == "and" and last.parts[-1].kind == "words") else None


_SHOPS = frozenset(
    (
        "瑞幸",
        "星巴克",
        "麦当劳",
        "肯德基",
        "超市",
        "食堂",
        "便利店",
        "淘宝",
        "京东",
        "拼多多",
        "美团",
        "滴滴",
        "外卖",
        "盒马",
    )
)


def _record(reading: Reading[Request], gathered: list[_Said], *, asked: bool) -> list[tuple[int, Request]]:
    found: list[tuple[_Said, Entry]] = []
    refused: set[int] = set()
    for said in gathered:
        piece, today = said.piece, said.clauses[0].span.text.now.date()
        asked |= piece.has("command")
        if not piece.has(*PRICES) and len(piece.all("extra")) == 1:
            piece.parts = [
                new for part in piece.parts for new in (as_own_entry(part) if part.kind == "extra" else [part])
            ]
        if found and piece.has("total") and not piece.has("words") and len(piece.all("price")) == 1:
            reading.sure &= piece.all("price")[0].value.value == sum(entry.record.value for _, entry in found)
            found[-1][0].clauses += said.clauses
        elif piece.has(*PRICES) and (entry := entry_of(piece, today, asked=asked)):
            found.append((said, entry))
        else:
            refused |= {clause.number for clause in said.clauses}
    found = [(said, entry) for said, entry in found if refused.isdisjoint(clause.number for clause in said.clauses)]
    if all(entry.needs_company for _, entry in found):
        return []
    ours = [clause.span for said, _ in found for clause in said.clauses]
    about_paying = _first_errand(ours)
    found = _with_days(_with_currency(_with_refunds(found)))
    for said, entry in found:
        sure = entry.sure and (said.clauses[0].span.start < about_paying or said.piece.has("paid", "was", "command"))
        # The 到账55 of 充话费50到账55 says more of the first sum, and is no second one.
        sure &= len(found) == 1 or said.piece.has("words", "income", "refund")
        reading.sure &= sure
        reading.claim(said.clauses, Evidence.ASKED if asked else Evidence.PLAIN if sure else Evidence.GUESS)
    return [(said.clauses[0].number, entry.record) for said, entry in found]


def _first_errand(ours: Sequence[Span]) -> int:
    """Where other words first speak of something to buy or pay. A bare "milk 5" after that may be part of them."""
    whole = ours[0].text.whole
    errands = (each.start for each in whole.without(ours) if _TO_PAY.scan(each) or categories.of(each.words[:200]))
    return next(errands, whole.end)


def _with_refunds(found: list[tuple[_Said, Entry]]) -> list[tuple[_Said, Entry]]:
    """In 买鞋300，退了100 the refund is of the shoes."""
    done = found[:1]
    for said, entry in found[1:]:
        if entry.record.value < 0 and not entry.record.text:
            earlier = done[-1][1].record
            entry = replace(entry, record=replace(entry.record, text=earlier.text, category=earlier.category))
        done.append((said, entry))
    return done


def _with_currency(found: list[tuple[_Said, Entry]]) -> list[tuple[_Said, Entry]]:
    """In "lunch 20 euros, coffee 5" the coffee was probably in euros too."""
    marks = {entry.record.mark for _, entry in found} - {""}
    if len(marks) != 1 or marks & {"元", "¥"}:
        return found
    sure = marks == {"$"}
    return [
        (
            said,
            entry
            if entry.record.mark
            else replace(entry, record=replace(entry.record, mark=min(marks)), sure=entry.sure and sure),
        )
        for said, entry in found
    ]


def _with_days(found: list[tuple[_Said, Entry]]) -> list[tuple[_Said, Entry]]:
    """A day that comes first holds for those that follow, and one that comes last for those before."""

    def trails(said: _Said) -> bool:
        return said.piece.all("time")[0].span.start > said.piece.all(*PRICES)[0].span.start

    done: list[tuple[_Said, Entry]] = []
    source: tuple[_Said, Entry] | None = None
    for said, entry in found:
        if entry.dated and any(part.value.names_day for part in said.piece.all("time")):
            if source is None and trails(said):
                plain = (
                    said.clauses[0].joint == "and"
                    or said.piece.all("time")[0].span.start == said.clauses[-1].span.start
                )
                done = [(s, _on_day_of(e, entry, sure=plain)) for s, e in done]
            source = said, entry
        elif source:
            entry = _on_day_of(entry, source[1], sure=not trails(source[0]))
        done.append((said, entry))
    return done


def _on_day_of(entry: Entry, other: Entry, *, sure: bool) -> Entry:
    same = entry.record.day == other.record.day
    return replace(entry, record=replace(entry.record, day=other.record.day), sure=entry.sure and (sure or same))


def read_answer(text: Text) -> Amount | None:
    """The amount in a reply to "shall I record this?"."""
    clauses = split(text)
    match read(clauses).requests:
        case [Correct(target=Target(words=""), amount=Amount() as amount)]:
            return amount
    found = AMOUNT.whole(clauses[0].span) if len(clauses) == 1 else None
    return found if found and is_valid(found.value) else None
