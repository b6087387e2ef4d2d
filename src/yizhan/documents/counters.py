"""The labels of automatically numbered items. Styles go by Word's names for them."""

_ROMAN = {1000: "M", 900: "CM", 500: "D", 400: "CD", 100: "C", 90: "XC", 50: "L", 40: "XL"}
_ROMAN |= {10: "X", 9: "IX", 5: "V", 4: "IV", 1: "I"}
_SERIES = {
    "decimalEnclosedCircle": "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳",
    "decimalEnclosedParen": "⑴⑵⑶⑷⑸⑹⑺⑻⑼⑽⑾⑿⒀⒁⒂⒃⒄⒅⒆⒇",
    "decimalEnclosedFullstop": "⒈⒉⒊⒋⒌⒍⒎⒏⒐⒑⒒⒓⒔⒕⒖⒗⒘⒙⒚⒛",
    "ideographEnclosedCircle": "㈠㈡㈢㈣㈤㈥㈦㈧㈨㈩",
    "ideographTraditional": "甲乙丙丁戊己庚辛壬癸",
    "ideographZodiac": "子丑寅卯辰巳午未申酉戌亥",
}
_NUMERALS = {
    ("chineseCounting", "taiwaneseCounting", "japaneseCounting"): ("零一二三四五六七八九", "十百千"),
    ("chineseLegal",): ("零壹贰叁肆伍陆柒捌玖", "拾佰仟"),
    ("ideographLegal",): ("零壹貳參肆伍陸柒捌玖", "拾佰仟"),
}
_BY_SAMPLE = {
    "a": "lowerLetter",
    "A": "upperLetter",
    "i": "lowerRoman",
    "I": "upperRoman",
    "0": "decimalZero",
    "一": "chineseCounting",
    "壹": "chineseLegal",
    "甲": "ideographTraditional",
    "①": "decimalEnclosedCircle",
}


def style_like(sample: str) -> str:
    """HTML and OpenDocument name a style by its first label."""
    return _BY_SAMPLE.get(sample[:1], "decimal")


def counter_label(number: int, style: str) -> str:
    if style in ("none", "bullet"):
        return ""
    if not 0 < number < 4000:
        return str(number)
    if style.endswith(("Letter", "Roman")):
        label = _roman(number) if style.endswith("Roman") else chr(65 + (number - 1) % 26) * ((number + 25) // 26)
        return label.lower() if style.startswith("lower") else label
    if number <= len(series := _SERIES.get(style.removesuffix("Chinese"), "")):
        return series[number - 1]
    for names, (digits, units) in _NUMERALS.items():
        if style.startswith(names):
            return _chinese(number, digits, units)
    if style == "ideographDigital":
        return "".join("〇一二三四五六七八九"[int(digit)] for digit in str(number))
    return f"{number:02}" if style == "decimalZero" else str(number)


def _roman(number: int) -> str:
    label = ""
    for value, letters in _ROMAN.items():
        times, number = divmod(number, value)
        label += letters * times
    return label


def _chinese(number: int, digits: str, units: str) -> str:
    label = ""
    for digit, unit in zip(f"{number:04}", [*reversed(units), ""], strict=True):
        if digit != "0":
            label += digits[int(digit)] + unit
        elif label and label[-1] != digits[0]:
            label += digits[0]
    return (label[1:] if label.startswith("一十") else label).rstrip(digits[0])
