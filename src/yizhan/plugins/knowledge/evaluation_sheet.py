"""Test questions from a spreadsheet. One bad row refuses the whole sheet."""

from collections.abc import Mapping, Sequence

from yizhan.plugin import Phrase, Problem
from yizhan.plugins.knowledge.evaluation import checked, identity_of
from yizhan.plugins.knowledge.shingling import words
from yizhan.plugins.knowledge.tables.evaluations import Case

HEADERS = {
    "question": "question questions query 问题 問題 提问",
    "expected": "expected expectedtext expectedanswer answer answers 答案 预期答案 期望答案 标准答案 参考答案 预期内容",
    "source": "source sources expectedsource document file 来源 來源 出处 预期来源 文档 文件",
}
NO_ANSWER = ("noanswer", "无答案", "没有答案", "無答案")


def read_cases(name: str, data: bytes) -> list[Case]:
    """Blocks. Titles may stand above the header, and other columns beside ours."""
    from yizhan.documents.sheets import read_sheets, records

    rows = records(read_sheets(name, data), _columns)
    if rows is None:
        raise Problem(
            "No row names a question column and an expected or a source column.",
            next_step="Add a header row: question, expected, source (or 问题, 答案, 来源).",
        )
    found: dict[str, tuple[str, Case]] = {}
    for number, cells, overflows in rows:
        try:
            if overflows:
                raise Problem("It has more cells than the header.", next_step="Put quotes around text with commas.")
            case = _case(cells)
            earlier, same = found.setdefault(identity_of(case), (number, case))
            if (same.expected, same.source) != (case.expected, case.source):
                raise Problem(
                    "Row {earlier} expects something else of the same question.", next_step="Keep one.", earlier=earlier
                )
        except Problem as problem:
            raise Problem(
                Phrase("Row {number}: {reason:phrase}", number=number, reason=problem.what), next_step=problem.next_step
            ) from None
    if not found:
        raise Problem("There is no question under the header.", next_step="Add one question to a row.")
    return [case for _, case in found.values()]


def _columns(at: str, row: Sequence[str]) -> list[str | None]:
    names = [next((name for name in HEADERS if _joined(cell) in HEADERS[name].split()), None) for cell in row]
    if "question" not in names or ("expected" not in names and "source" not in names):
        return []
    for name in (name for name in HEADERS if names.count(name) > 1):
        raise Problem("Row {at} has two {name} columns.", next_step="Rename one of them.", at=at, name=name)
    return names


def _case(cells: Mapping[str, str]) -> Case:
    question, expected, source = (cells.get(name, "") for name in HEADERS)
    if _joined(expected or source) in NO_ANSWER:
        return checked(Case(question))
    if not expected and not source:
        raise Problem(
            "It expects nothing.", next_step='Give some words of the answer or its source, or write "no answer".'
        )
    return checked(Case(question, expected, source))


def _joined(cell: str) -> str:
    return "".join(words(cell))
