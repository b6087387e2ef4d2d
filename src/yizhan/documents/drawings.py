"""Shapes, tables, charts and diagrams, which Word, PowerPoint and Excel all store alike."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from yizhan.documents.counters import counter_label
from yizhan.documents.equations import equation_text
from yizhan.documents.number_formats import formatted
from yizhan.documents.omissions import LeftOut
from yizhan.documents.outline import Outline
from yizhan.documents.package import Package
from yizhan.documents.prose import labelled
from yizhan.documents.runs import PLAIN, Look, Run, address_after, shown
from yizhan.documents.tables import Cell, Grid, add_chart, add_table, cell
from yizhan.documents.xml_tree import attribute, integer, is_true, outermost

_COUNTERS = {
    "alphaLc": "lowerLetter",
    "alphaUc": "upperLetter",
    "romanLc": "lowerRoman",
    "romanUc": "upperRoman",
    "circleNum": "decimalEnclosedCircle",
    "ea1": "chineseCounting",
}
_PUNCTUATION = {"ParenBoth": "({})", "ParenR": "{})", "Period": "{}."}


class Drawings:
    def __init__(self, package: Package, part: str, outline: Outline, where: str = "") -> None:
        self._package, self._part, self._outline, self._where = package, part, outline, where

    def add(self, shape: Element) -> None:
        if is_hidden(shape):
            self._outline.leave_out(LeftOut.HIDDEN_TEXT, self._where)
        elif shape.tag in ("pic", "imagedata"):
            self._outline.leave_out(LeftOut.PICTURES, self._where)
        elif shape.tag == "sp":
            self._outline.paragraph(self.text(shape), self._where)
        elif shape.tag == "tbl":
            add_table(self._outline, self._grid(shape), lambda row: f"{self._where}, row {row}")
        elif shape.tag == "chart":
            self._chart(self._linked(shape.get("r:id")))
        elif shape.tag == "relIds":
            points = self._linked(shape.get("r:dm")).iter("pt")
            self._outline.paragraph("\n".join(filter(None, map(self.text, points))), self._where, fallback="diagram")
        elif shape.tag == "oleObj":
            self._outline.leave_out(LeftOut.OBJECTS, self._where)
        else:
            for inner in outermost(shape, "sp", "pic", "grpSp", "graphicFrame", "tbl", "chart", "relIds", "oleObj"):
                self.add(inner)

    def text(self, shape: Element) -> str:
        lines = []
        counts: dict[int, int] = {}
        for paragraph in outermost(shape, "p"):
            if text := shown(self._runs(paragraph), self._outline, self._where).strip():
                lines.append(labelled(_next_label(paragraph, counts), text))
            elif any(text.strip() for text in paragraph.itertext()):
                _next_label(paragraph, counts)
        return "\n".join(lines)

    def _runs(self, paragraph: Element) -> Iterator[Run]:
        for run in outermost(paragraph, "r", "fld", "br", "oMath"):
            if run.tag in ("br", "oMath"):
                yield equation_text(run) or "\n", PLAIN
                continue
            text, settings = run.findtext("t") or "", run.find("rPr")
            given = {} if settings is None else settings.attrib
            raised = integer(given.get("baseline", "").rstrip("%"))
            # The symbol font draws only the private characters of a run.
            font = attribute(settings, "sym" if "\uf000" <= text[:1] <= "\uf0ff" else "latin", "typeface") or ""
            struck = given.get("strike", "noStrike") != "noStrike"
            own = (text, Look(struck=struck, shift=(raised > 0) - (raised < 0), font=font))
            yield own
            yield from address_after([own], self._package.target(self._part, attribute(settings, "hlinkClick", "r:id")))

    def _linked(self, key: str | None) -> Element:
        if (part := self._package.target(self._part, key)) not in self._package:
            self._outline.leave_out(LeftOut.DAMAGED_PARTS, self._where)
        return self._package.optional_xml(part)

    def _grid(self, table: Element) -> Grid:
        grid: Grid = []
        for row in table.findall("tr"):
            above = grid[-1] if grid else []
            cells: list[Cell] = []
            for column, box in enumerate(row.findall("tc")):
                if is_true(box.get("hMerge")) and cells:
                    cells.append(cells[-1])
                elif is_true(box.get("vMerge")) and column < len(above):
                    cells.append(above[column])
                else:
                    cells.append(cell(self.text(box), stressed=is_true(attribute(box, ".//r/rPr", "b"))))
            grid.append(cells)
        return grid

    def _chart(self, chart: Element) -> None:
        # The values that were last drawn. The workbook behind them may hold more, which nobody sees.
        series = [each for plot in chart.findall("chart/plotArea/*") for each in plot.findall("ser")]
        rows: dict[tuple[int, str], list[tuple[str, str]]] = {}
        for each in series:
            names = _points(each, "cat") or _points(each, "xVal")
            label = " ".join(_points(each, "tx").values()) or each.findtext("tx/v") or ""
            for index, value in (_points(each, "val") or _points(each, "yVal")).items():
                rows.setdefault((index, names.get(index, "")), []).append((label, value))
        titles = [self.text(title) or title.findtext(".//v") or "" for title in chart.iter("title")]
        add_chart(self._outline, titles, [(name, values) for (_, name), values in rows.items()], self._where)


def is_hidden(shape: Element) -> bool:
    return is_true(attribute(shape, "*/cNvPr", "hidden")) and shape.tag in ("sp", "pic", "grpSp", "graphicFrame")


def _points(series: Element, tag: str) -> dict[int, str]:
    data = series.find(tag)
    if data is None:
        return {}
    if levels := data.findall(".//lvl"):
        # Nested categories come innermost first, and an outer one holds until the next.
        inner, *outer = ({integer(pt.get("idx")): pt.findtext("v") or "" for pt in level} for level in levels)
        current = [""] * len(outer)
        for index, name in inner.items():
            current = [level.get(index, last) for level, last in zip(outer, current, strict=True)]
            inner[index] = " ".join([*reversed(current), name]).strip()
        return inner
    points = {integer(point.get("idx")): point.findtext("v") or "" for point in data.iter("pt")}
    if data.find("numRef") is None and data.find("numLit") is None:
        return points
    code = data.findtext(".//formatCode") or "General"
    if tag == "val" and attribute(series, "dLbls/numFmt", "sourceLinked") == "0":
        code = attribute(series, "dLbls/numFmt", "formatCode") or code
    return dict(zip(points, formatted([(value, code) for value in points.values()]), strict=True))


def _next_label(paragraph: Element, counts: dict[int, int]) -> str:
    depth, scheme = integer(attribute(paragraph, "pPr", "lvl")), paragraph.find("pPr/buAutoNum")
    for level in [level for level in counts if level > depth or (level == depth and scheme is None)]:
        del counts[level]
    if scheme is None:
        return ""
    counts[depth] = counts.get(depth, integer(scheme.get("startAt"), 1) - 1) + 1
    kind = scheme.get("type", "")
    label = counter_label(counts[depth], next((v for k, v in _COUNTERS.items() if kind.startswith(k)), "decimal"))
    return next((v for k, v in _PUNCTUATION.items() if kind.endswith(k)), "{}").format(label)
