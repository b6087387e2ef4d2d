"""Facts as one HTML page: a drawing and a table, with no script and nothing loaded from elsewhere."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, tzinfo
from html import escape

from yizhan.core.language import Language
from yizhan.plugin import Phrase
from yizhan.plugins.memory.tables.facts import Fact, key_of

MOST_DRAWN = 80
LONGEST_LABEL = 22
RING = 190
ROOM_PER_NODE = 95
MARGIN = 110

TITLE = Phrase("What Yizhan remembers about {name}")
HEADINGS = Phrase("Fact|Since|Until|Kept")
PINNED = Phrase("pinned")
FADES = Phrase("until {day} if unused")

_STYLE = """
:root{color-scheme:light dark;--ink:#1f2933;--soft:#66727f;--line:#c5ccd4;--paper:#fbfaf7;--accent:#b4532a}
@media(prefers-color-scheme:dark){:root{--ink:#e8e6e1;--soft:#9aa5b1;--line:#46505a;--paper:#191c20;--accent:#ee9468}}
body{font:15px/1.5 system-ui,sans-serif;color:var(--ink);background:var(--paper);max-width:60rem;margin:2rem auto;
padding:0 1rem}h1{font-size:1.3rem}svg{display:block;margin:auto;max-width:100%;height:auto}
line{stroke:var(--line);stroke-width:1.5}.inferred{stroke-dasharray:5 4}circle{fill:var(--soft)}
.self{fill:var(--accent)}
text{text-anchor:middle;fill:var(--ink);paint-order:stroke;stroke:var(--paper);stroke-width:5px;font-size:14px}
.relation{fill:var(--soft);font-size:12px}table{border-collapse:collapse;width:100%}
td,th{text-align:left;padding:.4rem .6rem;border-bottom:1px solid var(--line);overflow-wrap:anywhere}
.past{color:var(--soft)}
"""

Point = tuple[float, float]


def graph_page(name: str, known: Sequence[Fact], zone: tzinfo, language: Language) -> str:
    def day(at: float | None) -> str:
        return "" if at is None else str(datetime.fromtimestamp(at, zone).date())

    def row(fact: Fact) -> str:
        kept = PINNED.say(language) if fact.fades is None else FADES.say(language, day=day(fact.fades))
        cells = "".join(f"<td>{escape(cell)}" for cell in (fact.text, day(fact.since), day(fact.until), kept))
        return f'<tr class="{"past" if fact.until else "current"}">{cells}'

    title = escape(TITLE.say(language, name=name))
    headings = "".join(f"<th>{heading}" for heading in HEADINGS.say(language).split("|"))
    drawn = [fact for fact in known if fact.until is None and fact.object][-MOST_DRAWN:]
    return (
        f'<!doctype html><html lang="{language}"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width,initial-scale=1">'
        """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"""
        f"<title>{title}</title><style>{_STYLE}</style><h1>{title}</h1>{_drawing(name, drawn)}"
        f"<table><tr>{headings}{''.join(map(row, known))}</table></html>"
    )


def _drawing(name: str, edges: Sequence[Fact]) -> str:
    labels = {key_of(end): end for fact in edges for end in (fact.subject, fact.object)} | {"": name}
    at = layout(edges)
    xs, ys = [x for x, _ in at.values()], [y for _, y in at.values()]
    width, height = max(xs) - min(xs) + 2 * MARGIN, max(ys) - min(ys) + MARGIN
    lines, words = [], []
    for fact in edges:
        (x1, y1), (x2, y2) = at[key_of(fact.subject)], at[key_of(fact.object)]
        kind = "told" if fact.fades is None else "inferred"
        lines.append(f'<line class="{kind}" x1="{x1:.0f}" y1="{y1:.0f}" x2="{x2:.0f}" y2="{y2:.0f}"/>')
        words.append(_text(x1 + 0.55 * (x2 - x1), y1 + 0.55 * (y2 - y1) + 4, fact.relation, "relation"))
    for key, (x, y) in at.items():
        lines.append(f'<circle class="{"other" if key else "self"}" cx="{x:.0f}" cy="{y:.0f}" r="{6 if key else 11}"/>')
        words.append(_text(x, y - (13 if key else 18), labels[key], "name"))
    box = f"{min(xs) - MARGIN:.0f} {min(ys) - MARGIN / 2:.0f} {width:.0f} {height:.0f}"
    return f'<svg role="img" viewBox="{box}" width="{width:.0f}">{"".join(lines + words)}</svg>'


def _text(x: float, y: float, label: str, kind: str) -> str:
    short = label if len(label) <= LONGEST_LABEL else label[: LONGEST_LABEL - 1] + "…"
    return f'<text class="{kind}" x="{x:.0f}" y="{y:.0f}">{escape(short)}<title>{escape(label)}</title></text>'


def layout(edges: Sequence[Fact]) -> dict[str, Point]:
    """A radial tree about the person: each leaf gets an equal angle, and each step away is one ring."""
    children = _spanning_tree(edges)

    def leaves(node: str) -> int:
        return sum(map(leaves, children[node])) or 1

    total = leaves("")
    first_ring = max(RING, total * ROOM_PER_NODE / math.tau)

    def place(node: str, depth: int, start: float) -> Iterator[tuple[str, Point]]:
        angle, radius = math.tau * (start + leaves(node) / 2) / total, first_ring + (depth - 1) * 0.8 * RING
        yield node, (radius * math.cos(angle), radius * math.sin(angle)) if depth else (0.0, 0.0)
        for child in children[node]:
            yield from place(child, depth + 1, start)
            start += leaves(child)

    return dict(place("", 0, 0))


def _spanning_tree(edges: Sequence[Fact]) -> dict[str, list[str]]:
    """A part that is not joined to the person hangs from them all the same."""
    near: dict[str, list[str]] = defaultdict(list)
    for fact in edges:
        near[key_of(fact.subject)].append(key_of(fact.object))
        near[key_of(fact.object)].append(key_of(fact.subject))
    children: dict[str, list[str]] = {}
    for root in ["", *near]:
        if root in children:
            continue
        children[root], queue = [], [root]
        children[""] += [root] if root else []
        for node in queue:
            for other in near.get(node, ()):
                if other not in children:
                    children[other] = []
                    children[node].append(other)
                    queue.append(other)
    return children
