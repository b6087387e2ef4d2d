"""Tables that are forms: each label stands beside its value, and no row is a header."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import Protocol

_FIELD_NAME = re.compile(
    r"(?:\b(?:name|title|project|owner|manager|author|sponsor|lead|department|dept|team|unit|division|company|client"
    r"|customer|supplier|vendor|site|location|address|city|country|date|time|start|end|deadline|period|duration|status"
    r"|type|category|version|number|no|id|code|reference|phone|tel|mobile|fax|e-?mail|contact|role|position|grade"
    r"|level|budget|amount|cost|price|total|subject|purpose|reason|description|scope|notes?|remarks?|gender|sex|age"
    r"|birth|nationality|applicant|approver|reviewer|signature|priority|by)\.?"
    r"|姓名|名[称稱]|项目|項目|部[门門]|[单單]位|公司|客[户戶]|供应商|地[点點址]|日期|[时時][间間]|期限|[状狀][态態]|[类類][型别別]"
    r"|版本|[编編工型证账][号號]|[号號][码碼]|[电電][话話]|手[机機]|[邮郵][箱编]|方式|[职職][位务務称]|[岗崗]位|[级級][别別]|[预預]算"
    r"|金[额額]|主[题題]|用途|事由|原因|[备備][注註]|性[别別]|年[龄齡月]|民族|籍[贯貫]|[学學][历歷位]|[专專][业業]|面貌|[签簽][名字]"
    r"|(?:[负負][责責]|[申][请請]|[联聯][系繫絡]|[审審][批核]|[经經][办辦]|批准|编制|法)人)$",
    re.IGNORECASE,
)
_AMOUNT = re.compile(r"\D{0,3}\d[\d,.]*\D{0,8}")
_FIGURE = re.compile(r"(?<![\dQH])\d[\d,.]*")
_WORDS, _SENTENCE, _BARE_NUMBER = "words", "sentence", "9"
_LONGEST_LABEL = 40
_SAMPLE = 30
_ENOUGH = 12


class Box(Protocol):
    @property
    def text(self) -> str: ...

    @property
    def stressed(self) -> bool: ...


def is_form(rows: Sequence[Sequence[Box]]) -> bool:
    """The cells where labels would stand must look like labels, and the first row's other cells must not."""
    paired = [boxes for boxes in map(_paired, rows[:_SAMPLE]) if len(boxes) > 1]
    if len(paired) < 2 or len(paired[0]) % 2 or sum(len(boxes) % 2 for boxes in paired) > len(paired) / 3:
        return False
    values = paired[0][1::2]
    # A table's first column may be bold or hold such words too, so a wide one is judged by its other labels.
    later = [box for boxes in paired[1:] for box in boxes[2::2]] or [boxes[0] for boxes in paired[1:]]
    if len(paired[0]) > 2 and all(len(boxes) < 3 for boxes in paired[1:]):
        later = paired[0][2::2]
    if any(len(box.text) > _LONGEST_LABEL for box in paired[0][::2]):
        return False
    if not any(map(_is_marked, values)) and all(map(_is_marked, [*paired[0][::2], *later])):
        return True
    # Words alone are weaker evidence, and amounts all down a column show that the word above them is a header.
    below = [[box.text for boxes in paired[1:] for box in boxes[n : n + 1]] for n in range(1, len(paired[0]), 2)]
    for first, texts in zip(values, below, strict=True):
        if len(texts) > 1 and all(map(_AMOUNT.fullmatch, texts)) and not _AMOUNT.fullmatch(first.text):
            return False
    if any(_is_named(box) or _is_marked(box) for box in values):
        return False
    named = all(map(_are_named, (paired[0][::2], [boxes[0] for boxes in paired[1:]], later)))
    return named or (len(rows) < _SAMPLE and _has_mixed_values(paired, below))


def _has_mixed_values(paired: Sequence[Sequence[Box]], below: Sequence[Sequence[str]]) -> bool:
    """Whatever the labels say, a table's column holds one kind of thing, and a form's holds names, dates and sums."""
    labels = [box.text for boxes in paired for box in boxes[::2]]
    if len(set(labels)) < len(labels) or not all(_kind(text) == _WORDS for text in labels):
        return False
    kinds = [[_kind(text) for text in texts if text] for texts in below]
    if len(kinds) == 1:
        # Read as a form by mistake, a table of two columns still pairs each name with its value.
        return len(set(kinds[0]) - {_SENTENCE}) > 1 and _BARE_NUMBER not in kinds[0]
    has_data_on_top = any(_kind(box.text) != _WORDS for box in paired[0][1::2])
    has_label_below = any(_is_named(box) for boxes in paired[1:] for box in boxes[::2])
    is_mixed = any(len(set(column)) > 1 for column in kinds)
    return has_data_on_top + has_label_below + is_mixed > 1


def _kind(text: str) -> str:
    """For what has a figure in it, its shape: "37kW" and "5.5kW" are both "9kW"."""
    if len(text) > _LONGEST_LABEL:
        return _SENTENCE
    return _FIGURE.sub(_BARE_NUMBER, text).removesuffix("s") if _FIGURE.search(text) else _WORDS


def _are_named(boxes: Sequence[Box]) -> bool:
    """Labels differ from each other, where "Sales team" and "Design team" are data."""
    return 2 * len(set(filter(None, map(_field_name, boxes)))) >= min(len(boxes), _ENOUGH)


def form_text(row: Sequence[Box]) -> str:
    boxes = _paired(row)
    fields = [box.text for box in _distinct(row)[: -len(boxes)]]
    for label, value in zip(boxes[::2], [*(box.text for box in boxes[1::2]), ""], strict=False):
        fields.append(f"{label.text.rstrip(':：')}: {value}" if label.text and value else label.text or value)
    return "; ".join(filter(None, fields))


def _distinct(row: Sequence[Box]) -> list[Box]:
    filled = [index for index, box in enumerate(row) if box.text]
    return [box for box, _ in groupby(row[filled[0] : filled[-1] + 1])] if filled else []


def _paired(row: Sequence[Box]) -> list[Box]:
    """Without a label at the side that covers several fields."""
    boxes = _distinct(row)
    beside = len(boxes) % 2 and len(boxes) > 2 and all(_is_named(box) or _is_marked(box) for box in boxes[1::2])
    return boxes[1:] if beside else boxes


def _is_marked(box: Box) -> bool:
    return box.stressed or box.text.endswith((":", "："))


def _is_named(box: Box) -> bool:
    return bool(_field_name(box))


def _field_name(box: Box) -> str:
    text = box.text.rstrip(":： *")
    found = len(text) <= _LONGEST_LABEL and _FIELD_NAME.search(text if text.isascii() else "".join(text.split()))
    return found[0].lower() if found else ""
