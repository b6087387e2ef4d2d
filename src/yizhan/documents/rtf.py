"""Rich Text Format, which WordPad saves and many systems export as .doc."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field

from yizhan.documents.omissions import LeftOut
from yizhan.documents.outline import Outline
from yizhan.documents.prose import Prose, add_margins, field_address, field_text, style_level
from yizhan.documents.rtf_syntax import encoding_of_character_set, encoding_of_code_page, tokens
from yizhan.documents.runs import PLAIN, Look, Run, address_after, is_bold, shown, tick_box
from yizhan.documents.symbols import from_symbol_font
from yizhan.documents.tables import EMPTY, Cell, Grid, add_numbered_table, cell

_SIGNS = {"tab": "\t", "line": "\n", "nestcell": " | ", "nestrow": "\n", "~": " ", "_": "-", "bullet": "•"}
_SIGNS |= {"emdash": "—", "endash": "–", "lquote": "‘", "rquote": "’", "ldblquote": "“", "rdblquote": "”"}
_SIGNS |= dict.fromkeys(["emspace", "enspace", "qmspace"], " ")
_SWITCHES = {"v": "hidden", "strike": "struck", "striked": "struck", "deleted": "struck", "b": "bold"}
_SHIFTS = {"super": 1, "up": 1, "sub": -1, "dn": -1, "nosupersub": 0}
_SKIPPED = frozenset({"colortbl", "info", "nonshppict", "nonesttables", "shprslt", "sp", "xe", "tc", "pn", "mmathPict"})
_LEFT_OUT = {"pict": LeftOut.PICTURES, "object": LeftOut.OBJECTS, "annotation": LeftOut.COMMENTS}
_ENTERED = frozenset({"shpinst", "shppict", "ud", "nesttableprops", "formfield", "moMath", "moMathPara", "mmath"})
_MARGINS = {f"{kind}{pages}": kind for kind in ("header", "footer") for pages in ("", "l", "r", "f")}
_ASIDES = frozenset({"footnote", "shptxt", "dptxbxtext", "fldinst", "listtext", "pntext", "field", "mf", *_MARGINS})
_DEFINITIONS = ("fonttbl", "stylesheet")
_UNSET_BOX = 25


@dataclass
class _Group:
    """What holds until the closing brace."""

    runs: list[Run]
    look: Look = PLAIN
    place: str = "body"
    font: int | None = None
    stand_ins: int = 1
    """How many bytes follow a Unicode character, for programs that cannot show it."""
    style: int | None = None
    level: int | None = None
    in_table: bool = False
    at_end: Callable[[], None] | None = None


@dataclass
class _Row:
    edges: list[tuple[int, str]] = field(default_factory=list)
    """Each cell's right edge, and the word that merges it with another."""
    cells: list[Cell] = field(default_factory=list)


def read(data: bytes, outline: Outline) -> None:
    reader = _Reader(outline)
    for word, number, text in tokens(data.removeprefix(b"\xef\xbb\xbf").lstrip()):
        if word:
            reader.control(word, number)
        elif text:
            reader.text(text)
    reader.finish()


class _Reader:
    def __init__(self, outline: Outline) -> None:
        self._outline, self._prose = outline, Prose(outline)
        self._body: list[Run] = []
        self._group = _Group(self._body)
        self._outer: list[_Group] = []
        self._encoding = "cp1252"
        self._default_font: int | None = None
        self._encodings: dict[int | None, str | None] = {}
        self._names: dict[tuple[str, int | None], str] = {}
        self._margins: dict[str, list[str]] = {"header": [], "footer": []}
        self._field: dict[str, int | None] = {}
        self._codes: list[str] = []
        self._optional = False
        self._to_skip = 0
        self._merge = ""
        self._row, self._rows = _Row(), list[_Row]()

    def text(self, data: bytes) -> None:
        group = self._group
        data, self._to_skip = data[self._to_skip :], max(self._to_skip - len(data), 0)
        text = data.decode(self._encodings.get(group.font) or self._encoding, "replace")
        if group.place in _DEFINITIONS:
            self._names.setdefault((group.place, group.font if group.place == "fonttbl" else group.style), text)
        else:
            self._write(text)

    def _write(self, text: str) -> None:
        if self._group.place != "skipped":
            self._group.runs.append((text, self._group.look))

    def control(self, word: str, number: int | None) -> None:
        optional, self._optional, self._to_skip = self._optional, word == "*", 0
        if word == "{":
            self._outer.append(self._group)
            self._group = copy(self._group)
            self._group.at_end = None
        elif word == "}":
            ended = self._group
            if len(self._outer) > 1:
                self._group = self._outer.pop()
            if ended.at_end:
                ended.at_end()
        elif self._group.place == "skipped":
            return
        elif word in _SKIPPED or word in _LEFT_OUT or word in _ASIDES or word in _DEFINITIONS:
            self._enter(word)
        elif optional and word not in _ENTERED:
            self._group.place = "skipped"
        elif not (self._character(word, number) or self._setting(word, number)):
            self._structure(word, number)

    def _enter(self, word: str) -> None:
        group = self._group
        if word in _LEFT_OUT:
            self._outline.leave_out(_LEFT_OUT[word])
        if word not in _ASIDES:
            group.place = word if word in _DEFINITIONS else "skipped"
            return
        outer, look, inner, codes = group.runs, group.look, list[Run](), len(self._codes)
        group.runs, group.place = inner, word
        group.at_end = lambda: outer.extend(self._aside(word, inner, look, codes))

    def _aside(self, word: str, runs: list[Run], look: Look, codes: int) -> list[Run]:
        """What a note, a label, a box or a field puts into the text around it."""
        look = Look(look.hidden, look.struck)
        if word == "field":
            code, settings, self._field = "".join(self._codes[codes:]), self._field, {}
            del self._codes[codes:]
            if "FORMCHECKBOX" in code:
                state = settings.get("ffres", _UNSET_BOX)
                return [(tick_box(bool(settings.get("ffdefres") if state == _UNSET_BOX else state)), look)]
            text = field_text(code)
            return [*runs, *address_after(runs, field_address(code))] if text is None else [(text, look)]
        if word == "fldinst":
            self._codes.append("".join(text for text, _ in runs))
        elif word in _MARGINS:
            self._margins[_MARGINS[word]].append(shown(runs, self._outline, _MARGINS[word]))
        elif word in ("listtext", "pntext"):
            label = "".join(from_symbol_font(text, own.font) for text, own in runs).strip()
            return [(f"{label} ", look)] if len(label) > 1 or label.isdecimal() or label in "☐☑☒✓✗" else []
        elif text := shown(runs, self._outline).strip():
            return [({"footnote": " ({})", "mf": " {} "}.get(word, "\n{}\n").format(text), look)]
        return []

    def _character(self, word: str, number: int | None) -> bool:
        group = self._group
        if word in _SIGNS:
            self._write(_SIGNS[word])
        elif word == "u" and number is not None:
            self._write(chr(number % 0x10000))
            self._to_skip = group.stand_ins
        elif word in _SWITCHES:
            group.look = group.look._replace(**{_SWITCHES[word]: number != 0})  # type: ignore[arg-type]
        elif word in _SHIFTS:
            group.look = group.look._replace(shift=_SHIFTS[word] if number is None or number > 3 else 0)
        elif word in ("msup", "msub", "mden"):
            group.look = group.look._replace(shift={"msup": 1, "msub": -1}.get(word, 0))
            self._write("/" if word == "mden" else "")
        elif word in ("f", "plain"):
            group.font = number if word == "f" else self._default_font
            name = self._names.get(("fonttbl", group.font), "").strip("; ")
            group.look = (group.look if word == "f" else PLAIN)._replace(font=name)
        else:
            return False
        return True

    def _setting(self, word: str, number: int | None) -> bool:
        group = self._group
        if word == "ansicpg":
            self._encoding = encoding_of_code_page(number)
        elif word == "fcharset":
            self._encodings[group.font] = encoding_of_character_set(number)
        elif word == "deff":
            self._default_font = group.font = number
        elif word == "uc":
            group.stand_ins = max(number or 0, 0)
        elif word == "s":
            group.style = number
        elif word == "outlinelevel":
            group.level = number + 1 if number is not None and number < 9 else None
        elif word in ("ffres", "ffdefres"):
            self._field[word] = number
        elif word == "pard":
            group.style, group.level, group.in_table = None, None, False
        elif word == "intbl":
            group.in_table = True
        else:
            return False
        return True

    def _structure(self, word: str, number: int | None) -> None:
        group = self._group
        if word in ("par", "sect", "\n", "\r", "page") and group.place == "body" and not group.in_table:
            self._end_paragraph()
        elif word in ("par", "\n", "\r") or (word in ("cell", "row") and group.place != "body"):
            group.runs.append(("\n", PLAIN))
        elif word == "nesttableprops":
            self._write("\n")
            group.place = "skipped"
        elif group.place == "body":
            self._table(word, number)

    def _table(self, word: str, number: int | None) -> None:
        if word == "trowd":
            self._row.edges = []
        elif word in ("clmrg", "clvmrg"):
            self._merge = word
        elif word == "cellx":
            self._row.edges.append((number or 0, self._merge))
            self._merge = ""
        elif word == "cell":
            self._row.cells.append(cell(shown(self._body, self._outline), stressed=is_bold(self._body)))
            self._body.clear()
        elif word == "row":
            self._rows.append(self._row)
            self._row = _Row(list(self._row.edges))

    def _end_paragraph(self) -> None:
        rows, self._rows = [row for row in (*self._rows, self._row) if row.cells], []
        if rows:
            self._row = _Row(self._row.edges[:])
            add_numbered_table(self._outline, _grid(rows))
        name = self._names.get(("stylesheet", self._group.style), "").strip("; ")
        level = style_level(name) if self._group.level is None else self._group.level
        text = shown(self._body, self._outline)
        if not name.lower().startswith("toc "):
            self._prose.add(text, level=level, bold=is_bold(self._body))
        self._body.clear()

    def finish(self) -> None:
        self._end_paragraph()
        self._outline.close_headings(0)
        for where, texts in self._margins.items():
            add_margins(self._outline, texts, where)


def _grid(rows: list[_Row]) -> Grid:
    """A wide cell is one whose edges lie several columns apart. Edges a hair apart are the same."""
    columns: dict[int, int] = {}
    last = None
    for edge in sorted({edge for row in rows for edge, _ in row.edges}):
        columns[edge] = 1 if last is None else columns[last] + (edge - last > 30)
        last = edge
    grid: Grid = []
    for row in rows:
        above, cells = grid[-1] if grid else [], list[Cell]()
        for index, value in enumerate(row.cells):
            edge, merge = row.edges[index] if index < len(row.edges) else (0, "")
            if merge == "clvmrg" and len(cells) < len(above):
                value = above[len(cells)]
            elif merge == "clmrg":
                value = cells[-1] if cells else EMPTY
            cells += [value] * max(columns.get(edge, 0) - len(cells), 1)
        grid.append(cells)
    return grid
