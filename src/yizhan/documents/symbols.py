"""Fonts that draw ticks, boxes and Greek letters in place of the letters that a file stores."""

import re


def _table(stored: str, drawn: str) -> dict[int, str]:
    """Word stores the same sign as a letter or at U+F000 and up."""
    return {ord(a) + offset: b for a, b in zip(stored, drawn, strict=True) for offset in (0, 0xF000)}


_FONTS = {
    "wingdings": _table(
        "\xfc\xfb\xfe\xfdx\xa8opqrln\xa1\xa4m\xa7\x9f\xab\xd8uv\xdf\xe0\xe1\xe2\xe7\xe8\xe9\xea\xf0JKLCD(*"
        "\x81\x82\x83\x84\x85\x86\x87\x88\x89\x8a",
        "✓✗☑☒☒☐☐☐☐☐●■○◉○▪•★➢◆❖←→↑↓←→↑↓→☺😐☹👍👎☎✉①②③④⑤⑥⑦⑧⑨⑩",
    ),
    "wingdings 2": _table("POQRST\xa3*\x97\x98\x99\x9a\xa2jklmnopqrs", "✓✗☒☑☒☒☐☐•●○○■①②③④⑤⑥⑦⑧⑨⑩"),
    "wingdings 3": _table("fghipqtu", "←→↑↓▲▼◀▶"),
    "webdings": _table("arcgn=", "✓✗☐■●●"),
    "marlett": _table("abr", "✓✓✗"),
    # LibreOffice draws the others' signs with this one. Only these mean the same whichever font they came from.
    "opensymbol": {0xF000 + ord(a): b for a, b in zip("\xfc\xfb\xfe\xfd\xa8R\xa7\xb7", "✓✗☑☒☐☑▪•", strict=True)},
    "symbol": {code + 0xF000: chr(code) for code in range(0x20, 0x7F)}
    | _table(
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIKLMNOPQRSTUWXYZ-\xa3\xb3\xb9\xbb\xb1\xb4\xb8\xb0\xd6\xb7\xac\xae\xad\xaf"
        "\xa5\xa2\xb2\xe5\xd7\xde\xd2\xd3\xd4\xe2\xe3\xe4",
        "αβχδεφγηιϕκλμνοπθρστυϖωξψζΑΒΧΔΕΦΓΗΙΚΛΜΝΟΠΘΡΣΤΥΩΞΨΖ−≤≥≠≈±×÷°√•←→↑↓∞′″∑⋅⇒®©™®©™",
    ),
}
_UNKNOWN_SIGN = re.compile("[!-\xff\uf021-\uf0ff]")


def from_symbol_font(text: str, font: str) -> str:
    """Text in any other font comes back as it is."""
    name = font.lower().replace("wingdings2", "wingdings 2")
    if name not in _FONTS:
        return text
    text = text.replace("\uf020", " ").translate(_FONTS[name])
    return text if name.endswith("symbol") else _UNKNOWN_SIGN.sub("•", text)
