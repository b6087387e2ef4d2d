"""A stored number as its cell shows it."""

import calendar
import math
import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from io import BytesIO
from xml.sax.saxutils import quoteattr
from zipfile import ZipFile

_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]', re.IGNORECASE)
_BARE_SIGN = re.compile(r'("[^"]*"|[\\_*].|\[[^\]]*\])|([^\x00-\x7f]+)')
_DATE_PART = re.compile(r'"([^"]*)"|\\(.)|\[[^\]]*\]|;.*|(y+|m+|d+|a{3,})', re.IGNORECASE)
_NEGATIVE_ZERO = re.compile(r"^-(?=[^1-9]*0[^1-9]*$)")
_ONE_FIGURE = re.compile(r"(\D*)\d[\d,.]*([^\d%]*)")
_GENERAL = ("", "general", "@", "g/通用格式")
_BATCH = 20_000
_SECONDS_A_DAY = 86_400
_LAST_DAY = 2_950_000

BUILT_IN = {
    1: "0",
    2: "0.00",
    3: "#,##0",
    4: "#,##0.00",
    9: "0%",
    10: "0.00%",
    11: "0.00E+00",
    12: "# ?/?",
    13: "# ??/??",
    16: "d-mmm",
    17: "mmm-yy",
    46: "[h]:mm:ss",
    48: "##0.0E+0",
    # These take the currency of the machine that opens the file, so the file names none.
    **dict.fromkeys([5, 6, 37, 38, 41, 42], "#,##0;(#,##0)"),
    **dict.fromkeys([7, 8, 39, 40, 43, 44], "#,##0.00;(#,##0.00)"),
    **dict.fromkeys([14, 15, 30, 31], "yyyy-mm-dd"),
    **dict.fromkeys([18, 20, 32, 34, 55], "h:mm"),
    **dict.fromkeys([19, 21, 33, 35, 45, 47, 56], "h:mm:ss"),
    **dict.fromkeys([27, 36, 50, 52, 57], "yyyy年m月"),
    **dict.fromkeys([28, 29, 51, 53, 54, 58], "m月d日"),
    22: "yyyy-mm-dd h:mm",
}
"""The formats that a workbook gives by number alone."""


def formatted(values: Sequence[tuple[str | float, str]], *, from_1904: bool = False) -> list[str]:
    """Each value with its format code. What is no number stays as it is."""
    texts: dict[tuple[str | float, str], str] = {}
    waiting = []
    for key in dict.fromkeys(values):
        try:
            number = float(key[0])
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            texts[key] = str(key[0])
        elif key[1].lower() in _GENERAL:
            texts[key] = _general(number)
        elif _date_letters(key[1]):
            texts[key] = _date(number, key[1], from_1904) if 0 <= number < _LAST_DAY else _general(number)
        else:
            waiting.append(key)
    for start in range(0, len(waiting), _BATCH):
        batch = waiting[start : start + _BATCH]
        texts.update(zip(batch, _rendered(batch), strict=True))
    return [texts[key] for key in values]


def in_full(value: str | float, code: str, text: str, *, from_1904: bool) -> str:
    """A cell's `text` with what its format may hide: the year, the cents, or a minus that is shown only as red."""
    if letters := _date_letters(code):
        return formatted([(value, "yyyy-mm-dd h:mm")], from_1904=from_1904)[0] if "d" in letters else text
    if code.lower() in _GENERAL or text == str(value) or not (found := _ONE_FIGURE.fullmatch(text)):
        return text
    is_unsigned = float(value) < 0 and not re.search(r"(?i)[-−(]|[cd]r", text)
    return f"{'-' * is_unsigned}{found[1]}{_general(round(abs(float(value)), 2))}{found[2]}"


def _general(number: float) -> str:
    """A cell shows ten digits of a fraction, but whole numbers are often phone or account numbers."""
    if abs(number) < 1e18 and number == int(number):
        return str(int(number))
    return f"{number:.15g}" if abs(number) >= 1e8 else f"{number:.10g}"


def _rendered(values: Sequence[tuple[str | float, str]]) -> list[str]:
    """The library applies format codes only while it reads a workbook, so it is given one of just these cells."""
    import anydoc

    codes = {code: index for index, code in enumerate(dict.fromkeys(code for _, code in values))}
    # It wants quotes around signs such as ¥ and 元, which office programs leave bare.
    quoted = (_BARE_SIGN.sub(lambda match: match[1] or f'"{match[2]}"', code) for code in codes)
    # Chinese programs escape with "!", as in 0!.0,"万".
    quoted = (code.replace("!.", "\\.") for code in quoted)
    formats = "".join(f'<numFmt numFmtId="{200 + n}" formatCode={quoteattr(code)}/>' for n, code in enumerate(quoted))
    styles = "".join(f'<xf numFmtId="{200 + index}"/>' for index in codes.values())
    rows = "".join(f'<row><c><v>1</v></c><c s="{codes[code]}"><v>{float(v)!r}</v></c></row>' for v, code in values)
    schemas = "http://schemas.openxmlformats.org"
    main, links = f'xmlns="{schemas}/spreadsheetml/2006/main"', f"{schemas}/officeDocument/2006/relationships"
    parts = {
        "xl/workbook.xml": f'<workbook {main} xmlns:r="{links}"><sheets><sheet name="a" r:id="a"/></sheets></workbook>',
        "xl/_rels/workbook.xml.rels": f'<Relationships xmlns="{schemas}/package/2006/relationships">'
        f'<Relationship Id="a" Type="{links}/worksheet" Target="a.xml"/>'
        f'<Relationship Id="b" Type="{links}/styles" Target="styles.xml"/></Relationships>',
        "xl/styles.xml": f"<styleSheet {main}><numFmts>{formats}</numFmts><cellXfs>{styles}</cellXfs></styleSheet>",
        "xl/a.xml": f"<worksheet {main}><sheetData>{rows}</sheetData></worksheet>",
    }
    with ZipFile(book := BytesIO(), "w") as archive:
        for name, xml in parts.items():
            archive.writestr(name, xml)
    [table] = [block.table for block in anydoc.to_document(book.getvalue(), "xlsx").blocks if block.table]
    texts = []
    for row in table.grid:
        blocks = row[1].cell.blocks if len(row) > 1 and row[1].cell else []
        texts.append(" ".join("".join(part.text or "" for block in blocks for part in block.content or []).split()))
    return [_NEGATIVE_ZERO.sub("", text) for text in texts]


@lru_cache(1024)
def _date_letters(code: str) -> frozenset[str]:
    bare = _LITERAL.sub("", code).lower().partition(";")[0].replace("general", "").replace("aaa", "ddd")
    if re.search(r"[#?]|(?<!s\.)(?<!0)0", bare):
        return frozenset()
    bare = re.sub("d{3,}", "w", bare.replace("am/pm", ""))
    return frozenset(bare) & frozenset("ymdwhs[")


def _date(serial: float, code: str, from_1904: bool) -> str:
    """Whole dates read as 2026-03-02, since 03/02/26 means different days to different readers."""
    letters = _date_letters(code)
    seconds = round(serial * _SECONDS_A_DAY)
    # Excel counts a 29 February 1900 that never was.
    epoch = "1904-01-01" if from_1904 else "1899-12-31" if serial < 60 else "1899-12-30"
    moment = datetime.fromisoformat(epoch) + timedelta(seconds=seconds)
    hours = seconds // 3600 if "[" in letters else moment.hour
    time = f"{hours:02}:{moment:%M}" + (f":{moment:%S}" if "s" in letters and moment.second else "")
    has_time = not letters.isdisjoint("hs[")
    if letters.isdisjoint("ydw") and has_time:
        return time
    if has_time or letters >= {"y", "d"}:
        return moment.date().isoformat() + (f" {time}" if has_time and time != "00:00" else "")
    return _DATE_PART.sub(lambda match: match[1] or match[2] or _date_part(match[3] or "", moment), code)


def _date_part(letters: str, moment: datetime) -> str:
    kind, size = letters[:1].lower(), len(letters)
    if kind == "a":
        return "星期" * (size > 3) + "一二三四五六日"[moment.weekday()]
    if size > 2 and kind != "y":
        name = calendar.month_name[moment.month] if kind == "m" else calendar.day_name[moment.weekday()]
        return name if size > 3 else name[:3]
    return {"y": str(moment.year), "m": f"{moment.month:0{size}}", "d": f"{moment.day:0{size}}"}.get(kind, "")
