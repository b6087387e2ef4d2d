"""What a page's styles do to its text: hide it, strike it out, raise it or make it bold."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

import cssselect2
import tinycss2

from yizhan.documents.runs import Look

Declarations = dict[str, str]

_PROPERTIES = re.compile(
    r"display|visibility|mso-hide|text-decoration(?:-line)?|vertical-align|font-(?:weight|family|size)|list-style-type"
)
_BY_TAG: dict[str, Declarations] = {
    **{tag: {"text-decoration": "line-through"} for tag in ("del", "s", "strike")},
    **{tag: {"font-weight": "bold"} for tag in ("b", "strong", "th")},
    "sup": {"vertical-align": "super"},
    "sub": {"vertical-align": "sub"},
}
_NO_SIZE = re.compile(r"0+(?:\.0+)?[a-z%]*")
_ANY_SCREEN = ("", "all", "screen")


class Styles:
    def __init__(self, root: Any, linked: Iterable[str] = ()) -> None:
        own = [each.text or "" for each in root.iter("style") if each.get("media", "").strip() != "print"]
        rules = [rule for sheet in (*linked, *own) for rule in _rules(tinycss2.parse_stylesheet(sheet, True, True))]
        matcher = cssselect2.Matcher()
        for selector, declarations in rules:
            matcher.add_selector(selector, declarations)
        targets = root.xpath("//@aria-controls | //@data-target | //@data-bs-target | //a[@data-toggle]/@href")
        self._opened = {name.lstrip("#") for target in targets for name in target.split()}
        self._matched: dict[Any, Declarations] = {}
        for element in cssselect2.ElementWrapper.from_html_root(root).iter_subtree() if rules else ():
            if found := [payload for _, _, pseudo, payload in matcher.match(element) if pseudo is None]:
                self._matched[element.etree_element] = {name: value for each in found for name, value in each.items()}

    def of(self, element: Any) -> Declarations:
        inline = _inline(style) if (style := element.get("style")) else {}
        return {**_BY_TAG.get(element.tag, {}), **self._matched.get(element, {}), **inline}

    def look(self, element: Any, outer: Look) -> Look:
        given = self.of(element)
        if not given and not element.attrib:
            return outer
        weight = given.get("font-weight")
        hidden = (
            element.get("hidden") not in (None, "until-found")
            or given.get("display") == "none"
            or given.get("visibility") in ("hidden", "collapse")
            or given.get("mso-hide") == "all"
            # A wrapper is given no size just to close the gaps between its children.
            or bool(_NO_SIZE.fullmatch(given.get("font-size", "")) and not len(element))
        )
        # The answers in an accordion, and the tabs behind the first, are only a click away.
        is_folded = element.get("id") in self._opened or element.get("role") == "tabpanel"
        is_folded &= element.get("role") not in ("dialog", "menu") and "modal" not in element.get("class", "").split()
        return Look(
            # Some pages hide themselves whole until a script has run.
            hidden=hidden and not is_folded and element.tag not in ("html", "body"),
            struck=outer.struck or "line-through" in given.get("text-decoration", ""),
            shift={"super": 1, "sub": -1}.get(given.get("vertical-align", ""), outer.shift),
            bold=outer.bold if weight is None else weight.startswith(("bold", "6", "7", "8", "9")),
            font=(given.get("font-family") or element.get("face") or outer.font).partition(",")[0].strip("\"' "),
        )


def _rules(nodes: Iterable[Any]) -> Iterator[tuple[Any, Declarations]]:
    for node in nodes:
        if node.type == "at-rule" and node.lower_at_keyword == "media" and node.content:
            if tinycss2.serialize(node.prelude).strip().lower() in _ANY_SCREEN:
                yield from _rules(tinycss2.parse_rule_list(node.content, True, True))
        elif node.type == "qualified-rule" and (declarations := _declarations(node.content)):
            try:
                selectors = cssselect2.compile_selector_list(node.prelude)
            except cssselect2.SelectorError:
                continue  # As a browser does.
            yield from ((selector, declarations) for selector in selectors)


@lru_cache(4096)
def _inline(style: str) -> Declarations:
    return _declarations(style)


def _declarations(content: Any) -> Declarations:
    return {
        each.lower_name.removesuffix("-line"): tinycss2.serialize(each.value).strip().lower()
        for each in tinycss2.parse_blocks_contents(content, True, True)
        if each.type == "declaration" and _PROPERTIES.fullmatch(each.lower_name)
    }
