"""Bytes to text, when nothing says which encoding they are in."""

import codecs
import re
from collections.abc import Callable

from yizhan.core.errors import Problem

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_SAMPLE = 4096
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_NON_ASCII = re.compile(r"[^\x00-\x7f]+")
_FREQUENT = (
    "的一是不了在人有我他中大上到要以可也你出年生能子那得下自之作里用行所家事成方多法去如都同起定天分好小部其主理心本前"
    "公司工日月金文件表名明度制管休假加班申明政策手知通用品使安全合室程目服元姓期新意回答案"
    "这个们来为国说时会对过发后经么学现当没动还进开员请报销资规则问题务费单间号码"
    "這個們來為國說時會對過發後經麼學現當沒動還進開員請報銷資規則問題務費單間號碼"
    "，。、：？！（）"
)


def decode_text(data: bytes, declared: str | None = None) -> str:
    """With `\\n` for every line end. Raises Problem if it is not text."""
    text = _TERMINAL_COLOUR.sub("", data.decode(encoding_of(data, declared), "replace"))
    sample = text[:_SAMPLE]
    if len(_CONTROL.findall(sample.rstrip("\0"))) > len(sample) / 50 + 1:
        raise Problem("The file holds binary data, not text.", next_step="Check its extension, or save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "").replace("\ufeff", "").removesuffix("\x1a")


def encoding_of(data: bytes, declared: str | None = None) -> str:
    """What a file declares only settles doubt: files are saved again without their declaration changing."""
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    if wide := _unmarked_utf16(data[:_SAMPLE]):
        return wide
    if data.isascii() or _is_utf8(data):
        return "utf-8"
    # Statistical detectors need a few hundred bytes. Each East Asian standard lists its everyday characters first,
    # and text read in the wrong one lands mostly outside them, which shows within a word or two.
    scores = {encoding: _score(data, encoding, is_everyday) for encoding, is_everyday in _EAST_ASIAN.items()}
    scores["cp1252"] = _western_score(data)
    best = max(scores, key=lambda encoding: scores[encoding])
    return best if scores[best] >= 0.7 else _if_it_fits(data, declared) or _detected(data) or best


def _unmarked_utf16(sample: bytes) -> str | None:
    if b"\0" not in sample.rstrip(b"\0") and not sample.endswith(b"\n\0"):
        return None
    for encoding in ("utf-16-le", "utf-16-be")[:: 1 if sample[1::2].count(0) >= sample[::2].count(0) else -1]:
        text = sample.decode(encoding, "replace")
        usual = sum(c < "\u0500" or _within(c, "gb2312", 0xA1, 0xD7) or _within(c, "cp950", 0xA1, 0xC6) for c in text)
        if usual > 0.85 * len(text):
            return encoding
    return None


def _is_utf8(data: bytes) -> bool:
    try:
        text = data.decode()
    except UnicodeDecodeError:
        # A cut or a stray byte does not make it another encoding.
        text = data.decode(errors="replace")
        return len(text) - len(text.encode("ascii", "ignore")) > 10 * text.count("\ufffd")
    return len(data) > 200 or not _is_accident(data, text)


def _is_accident(data: bytes, text: str) -> bool:
    """A word or two of GBK can happen to be valid UTF-8, and then spells nothing in any one alphabet."""
    runs = _NON_ASCII.findall(text)
    if max(text) >= "\u0800" or min(map(len, runs)) < 2 or "\ufffd" in data.decode("gb2312", "replace"):
        return False
    return any(all(b"?" in run.encode(f"cp{page}", "replace") for page in range(1250, 1259)) for run in runs)


def _within(character: str, encoding: str, first: int, last: int) -> bool:
    code = character.encode(encoding, "ignore")
    return len(code) == 2 and first <= code[0] <= last


_EAST_ASIAN: dict[str, Callable[[str], bool]] = {
    "gb18030": lambda c: _within(c, "gb2312", 0xB0, 0xD7) or _within(c, "gb2312", 0xA1, 0xA3) or c in _FREQUENT,
    "cp950": lambda c: _within(c, "cp950", 0xA1, 0xC5) or (c > "\u4e00" and _within(c, "cp950", 0xC6, 0xC6)),
    "cp932": lambda c: _within(c, "cp932", 0x81, 0x97),
    "cp949": lambda c: _within(c, "euc_kr", 0xB0, 0xC8) or _within(c, "euc_kr", 0xA1, 0xA1),
}


def _score(data: bytes, encoding: str, is_everyday: Callable[[str], bool]) -> float:
    text = data[: 64 * _SAMPLE].decode(encoding, "replace")
    characters = "".join(_NON_ASCII.findall(text))[:_SAMPLE]
    if not characters:
        return 0
    everyday = sum(map(is_everyday, characters)) - 3 * characters.count("\ufffd")
    frequent = sum(c in _FREQUENT or (encoding == "cp932" and "ぁ" <= c <= "ヶ") for c in characters)
    if encoding == "cp949":
        # Korean shares its byte range with everyday Chinese; the spaces between its words tell them apart.
        frequent = len(re.findall("[가-힣] [가-힣]", text[:_SAMPLE])) if everyday == len(characters) > 8 else 0
    return (everyday + frequent) / len(characters)


def _western_score(data: bytes) -> float:
    """Accents and curly quotes come one or two at a time, among plain letters."""
    runs = re.findall(rb"[\x80-\xff]+", data[: 64 * _SAMPLE])
    text = data[: 64 * _SAMPLE].decode("cp1252", "replace")
    usual = re.findall("(?<![^\0-\x7f])(?:[À-ÿŒœ]{1,2}|[‘’“”–—…•€£°§«»©®™·½²µ¿¡\xa0])(?![^\0-\x7f])", text)
    return 1.01 * len(usual) / len(runs) if runs else 0


def _if_it_fits(data: bytes, encoding: str | None) -> str | None:
    try:
        return encoding if encoding and data.decode(encoding) else None
    except (LookupError, UnicodeError):
        return None


def _detected(data: bytes) -> str | None:
    if len(data) < 64:
        return None
    from charset_normalizer import from_bytes

    match = from_bytes(data).best()
    return match.encoding if match else None
