"""Keyword rules from the rows of a spreadsheet. One bad row refuses the whole sheet."""

from collections.abc import Mapping, Sequence
from functools import partial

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


def rules_in(sheets: Mapping[str, Sequence[Sequence[str]]], fold: Fold) -> list[RuleSettings]:
    """Only the first sheet, as others may hold drafts. Titles may stand above the header."""
    from yizhan.documents.sheets import records

    rows = records(dict(list(sheets.items())[:1]), partial(_columns, fold))
    if rows is None:
        raise Problem(
            "No row names both a pattern and a reply column.",
            next_step="Add a header row: match, pattern, reply (or 匹配方式, 关键词, 回复).",
        )
    found: dict[tuple[str, str], tuple[str, RuleSettings]] = {}
    for number, cells, overflows in rows:
        if overflows:
            raise _bad(
                number,
                Phrase("it has more cells than the header"),
                Phrase("Put quotation marks around text with commas."),
            )
        if not (rule := _rule(number, cells, fold)):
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


def _columns(fold: Fold, top: str, row: Sequence[str]) -> list[str | None]:
    names = [_meaning(cell, HEADERS, fold) for cell in row]
    if not {"pattern", "reply"} <= set(names):
        return []
    for name in (name for name in HEADERS if names.count(name) > 1):
        raise Problem("Row {top} has two columns for the {name}.", next_step="Rename one of them.", top=top, name=name)
    return names


def _rule(number: str, cells: Mapping[str, str], fold: Fold) -> RuleSettings | None:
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


def _choice(number: str, cell: str, choices: Mapping[str, str], fold: Fold) -> str:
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


def _bad(number: str, what: Phrase, next_step: str | Phrase) -> Problem:
    return Problem(Phrase("Row {number}: {what:phrase}.", number=number, what=what), next_step=next_step)
