"""The parts of one expense or income, and the things that they name."""

from dataclasses import dataclass, field

from yizhan.grammar.rules import phrases
from yizhan.grammar.tokens import Span
from yizhan.plugins.ledger import categories
from yizhan.plugins.ledger.categories import INCOME, OTHER
from yizhan.plugins.ledger.parts import ARTICLE, Kind, Part

VERBS: tuple[Kind, ...] = ("paid", "bought", "received", "earned", "refund")
PRICES: tuple[Kind, ...] = ("price", "unit price", "share")
ERRAND = phrases("回 (家 | 公司 | 学校) | 上班 | 下班 | home")
LOANS = ("lent", "loaned", "借给")


@dataclass
class Piece:
    """The parts of one entry, which may come from several clauses."""

    parts: list[Part] = field(default_factory=list)

    def all(self, *kinds: Kind) -> list[Part]:
        return [part for part in self.parts if part.kind in kinds]

    def has(self, *kinds: Kind) -> bool:
        return any(part.kind in kinds for part in self.parts)


def things_of(piece: Piece) -> list[tuple[Span, str]]:
    """Its words, each with the link that governs it."""
    found, link = [], ""
    for part in piece.parts:
        if part.kind == "words" and (span := ARTICLE.after(part.span)):
            found.append((span.since(span.start + (span.tokens[0].word == "的")), link))
        link = part.span.words if part.kind == "link" else link if part.kind in ("quantity", "label") else ""
    return [(span, link) for span, link in found if span]


def category_of_thing(span: Span) -> str | None:
    """打车回家 is a taxi, whatever it was for."""
    return categories.of_last_word(ERRAND.before(span).words)


def category_of(piece: Piece) -> str | None:
    things = sorted(things_of(piece), key=lambda pair: pair[1] not in ("", "on"))
    known = next(filter(None, (category_of_thing(span) for span, _ in things)), None)
    if piece.has("refund"):
        return known or OTHER
    given = any(link == "给" for _, link in things)
    if piece.has("received", "earned") or (
        piece.has("income") and not (piece.has("paid") or given or (known and known != "gifts"))
    ):
        return INCOME
    within = (categories.of(span.words) for span, _ in things if piece.has("paid"))
    return known or next(filter(None, within), None)
