"""Keyword rules from the rows of a spreadsheet. One bad row refuses the whole sheet."""

from collections.abc import Mapping, Sequence

from pydantic import ValidationError

from yizhan.core.validation import in_plain_words
from yizhan.pipeline.intents import words_of
from yizhan.plugin import Phrase, Problem
from yizhan.plugins.rules.config import RuleSettings
from yizhan.plugins.rules.keywords import Fold

HEADERS = {
    "pattern": "pattern patterns keyword keywords question trigger 关键词 关键字 问题 触发词",
    "reply": "reply answer response replytext 回复 回答 答案 回复内容",
    "match": "match matchtype type mode 匹配 匹配方式 匹配类型 类型",
    "enabled": "enabled active 启用 是否启用",
}
MATCHES = {
    "exact": "exact 精确 精确匹配 完全匹配",
    "contains": "contains contain 包含 包含匹配",
    "fuzzy": "fuzzy 模糊 模糊匹配",
    "regex": "regex regexp 正则 正则匹配 正则表达式",
}
SWITCHES = {"on": "yes y true 1 on 是 启用", "off": "no n false 0 off 否 停用 禁用"}


def rules_in(rows: Sequence[Sequence[str]], fold: Fold) -> list[RuleSettings]:
    """Titles may stand above the header, and other columns beside ours."""
    headers = [[_meaning(cell, HEADERS, fold) for cell in row] for row in rows]
    top = next((n for n, names in enumerate(headers) if {"pattern", "reply"} <= set(names)), None)
    if top is None:
        raise Problem(
            "No row names both a pattern and a reply column.",
            next_step="Add a header row: match, pattern, reply (or 匹配方式, 关键词, 回复).",
        )
    names = headers[top]
    for name in HEADERS:
        if names.count(name) > 1:
            raise Problem(
                "Row {top} has two columns for the {name}.", next_step="Rename one of them.", top=top + 1, name=name
            )
    width = max(n for n, cell in enumerate(rows[top], 1) if cell.strip())
    found: dict[tuple[str, str], tuple[int, RuleSettings]] = {}
    for number, row in enumerate(rows[top + 1 :], top + 2):
        if any(cell.strip() for cell in row[width:]):
            raise _bad(
                number,
                Phrase("it has more cells than the header"),
                Phrase("Put quotation marks around text with commas."),
            )
        cells = {name: cell.strip() for name, cell in zip(names, row, strict=False) if name}
        if row == rows[top] or not (rule := _rule(number, cells, fold)):
            continue
        key = (rule.match, rule.pattern if rule.match == "regex" else fold(rule.pattern))
        earlier, same = found.setdefault(key, (number, rule))
        if same.reply != rule.reply:
            raise _bad(
                number,
                Phrase("row {earlier} gives {pattern!r} another reply", earlier=earlier, pattern=rule.pattern),
                Phrase("Keep one of them."),
            )
    if not found:
        raise Problem("There is no rule under the header.", next_step="Add one rule to a row.")
    return [rule for _, rule in found.values()]


def _rule(number: int, cells: Mapping[str, str], fold: Fold) -> RuleSettings | None:
    if not cells.get("pattern") and not cells.get("reply"):
        return None
    if _choice(number, cells.get("enabled") or "on", SWITCHES, fold) == "off":
        return None
    for name in ("pattern", "reply"):
        if not cells.get(name):
            raise _bad(number, Phrase("the {name} is empty", name=name), Phrase("Fill it in, or delete the row."))
    match = _choice(number, cells.get("match") or "contains", MATCHES, fold)
    try:
        return RuleSettings.model_validate({"match": match, "pattern": cells["pattern"], "reply": cells["reply"]})
    except ValidationError as error:
        raise _bad(number, in_plain_words(error.errors()[0]), "") from None


def _choice(number: int, cell: str, choices: Mapping[str, str], fold: Fold) -> str:
    if chosen := _meaning(cell, choices, fold):
        return chosen
    raise _bad(
        number,
        Phrase("{cell!r} is not understood", cell=cell),
        Phrase("Write one of: {choices}.", choices=", ".join(choices)),
    )


def _meaning(cell: str, spellings: Mapping[str, str], fold: Fold) -> str | None:
    word = "".join(words_of(fold(cell)))
    return next((name for name, known in spellings.items() if word in known.split()), None)


def _bad(number: int, what: Phrase, next_step: str | Phrase) -> Problem:
    return Problem(Phrase("Row {number}: {what:phrase}.", number=number, what=what), next_step=next_step)
