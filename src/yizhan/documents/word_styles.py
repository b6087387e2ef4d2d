"""What a Word document's styles and numbering definitions make of a paragraph."""

import re
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from yizhan.documents.counters import counter_label
from yizhan.documents.prose import style_level
from yizhan.documents.runs import PLAIN, Look
from yizhan.documents.symbols import from_symbol_font
from yizhan.documents.xml_tree import attribute, integer, is_on, outermost

_LEVELS = 9
_COUNTER = re.compile(r"%([1-9])")


class Styles:
    def __init__(self, root: Element) -> None:
        self._styles = {style.get("styleId"): style for style in root.findall("style")}
        self._chains: dict[str | None, list[Element]] = {}

    def chain(self, name: str | None) -> list[Element]:
        """The style, and then those that it is based on."""
        if name not in self._chains:
            chain: list[Element] = []
            style = self._styles.get(name) if name else None
            while style is not None and style not in chain:
                chain.append(style)
                style = self._styles.get(attribute(style, "basedOn") or "")
            self._chains[name] = chain
        return self._chains[name]

    def of(self, paragraph: Element) -> list[Element]:
        return self.chain(attribute(paragraph, "pPr/pStyle"))

    def setting(self, paragraph: Element, path: str) -> str | None:
        values = (attribute(holder, path) for holder in (paragraph, *self.of(paragraph)))
        return next((value for value in values if value is not None), None)

    def is_contents_entry(self, paragraph: Element) -> bool:
        return any((attribute(style, "name") or "").lower().startswith("toc ") for style in self.of(paragraph)[:1])

    def heading_level(self, paragraph: Element) -> int | None:
        for holder in (paragraph, *self.of(paragraph)):
            if (named := style_level(attribute(holder, "name") or "")) is not None:
                return named
            if (level := attribute(holder, "pPr/outlineLvl")) is not None:
                return integer(level) + 1 if integer(level) < _LEVELS else None
        return None

    def paragraph_look(self, paragraph: Element) -> Look:
        look = PLAIN
        for style in reversed(self.of(paragraph)):
            look = _applied(look, style.find("rPr"))
        return look

    def run_look(self, look: Look, properties: Element | None) -> Look:
        for style in reversed(self.chain(attribute(properties, "rStyle"))):
            look = _applied(look, style.find("rPr"))
        return _applied(look, properties)


def _applied(look: Look, properties: Element | None) -> Look:
    if properties is None:
        return look
    given = {each.tag: each.get("val", "") for each in properties}
    strikes = [is_on(given[name]) for name in ("strike", "dstrike") if name in given]
    shift = {"superscript": 1, "subscript": -1, "baseline": 0}.get(given.get("vertAlign", ""), look.shift)
    return Look(
        hidden=is_on(given["vanish"]) if "vanish" in given else look.hidden,
        struck=any(strikes) if strikes else look.struck,
        shift=shift,
        bold=is_on(given["b"]) if "b" in given else look.bold,
        font=attribute(properties, "rFonts", "ascii") or look.font,
        white=given["color"].upper() == "FFFFFF" if "color" in given else look.white,
    )


@dataclass
class _List:
    levels: dict[int, Element]
    counts: dict[int, int]
    """Shared by all the lists of one definition, which count on from each other."""
    restarts: dict[int, int] = field(default_factory=dict)


class Numbering:
    def __init__(self, root: Element, styles: Styles) -> None:
        self._styles = styles
        definitions = {each.get("abstractNumId"): each for each in root.findall("abstractNum")}
        linked = {attribute(each, "styleLink"): each for each in definitions.values()}
        counts: dict[Element, dict[int, int]] = {}
        self._lists: dict[str | None, _List] = {}
        for each in root.findall("num"):
            definition = definitions.get(attribute(each, "abstractNumId"), each)
            definition = linked.get(attribute(definition, "numStyleLink") or "", definition)
            levels = {
                integer(lvl.get("ilvl")): lvl for source in (definition, each) for lvl in outermost(source, "lvl")
            }
            found = self._lists[each.get("numId")] = _List(levels, counts.setdefault(definition, {}))
            for override in each.findall("lvlOverride[startOverride]"):
                found.restarts[integer(override.get("ilvl"))] = integer(attribute(override, "startOverride"))

    def next_label(self, paragraph: Element) -> str:
        """Counts the paragraph, so ask once for each and in order."""
        found = self._lists.get(self._styles.setting(paragraph, "pPr/numPr/numId") or "")
        if found is None or (depth := self._depth(paragraph, found)) not in found.levels:
            return ""
        counts, level = found.counts, found.levels[depth]
        for above in range(depth):
            counts.setdefault(above, integer(attribute(found.levels.get(above), "start"), 1))
        following = counts[depth] + 1 if depth in counts else integer(attribute(level, "start"), 1)
        counts[depth] = found.restarts.pop(depth, following)
        for below in range(depth + 1, _LEVELS):
            if depth < integer(attribute(found.levels.get(below), "lvlRestart"), _LEVELS):
                counts.pop(below, None)
        template = attribute(level, "lvlText") or ""
        if attribute(level, "numFmt") == "bullet":
            # A round bullet says nothing, but a checklist's box does.
            sign = from_symbol_font(template, attribute(level, "rPr/rFonts", "ascii") or "")
            return sign if sign in "☐☑☒✓✗" else ""

        def label(match: re.Match[str]) -> str:
            index = int(match[1]) - 1
            style = "decimal" if is_on(attribute(level, "isLgl")) else attribute(found.levels.get(index), ".//numFmt")
            return counter_label(counts.get(index, 1), style or "decimal")

        return _COUNTER.sub(label, template)

    def _depth(self, paragraph: Element, found: _List) -> int:
        if (depth := self._styles.setting(paragraph, "pPr/numPr/ilvl")) is not None:
            return min(integer(depth), _LEVELS)
        names = {style.get("styleId") for style in self._styles.of(paragraph)}
        return next((n for n in range(_LEVELS) if attribute(found.levels.get(n), "pStyle") in names), 0)
