"""The owner's test set, from a spreadsheet to its score."""

import openpyxl
import pytest

from tests.support import files
from tests.support.question_sheets import LEAVE, SHEET, WIFI
from yizhan.core.errors import Problem
from yizhan.core.language import Phrase
from yizhan.core.readers import EVERYONE
from yizhan.core.sources import Entry
from yizhan.core.verdict import Verdict
from yizhan.pipeline.turn import Outcome
from yizhan.plugins.knowledge import evaluation
from yizhan.plugins.knowledge.evaluation_sheet import read_cases
from yizhan.plugins.knowledge.tables import evaluations
from yizhan.plugins.knowledge.tables.evaluations import Case


@pytest.mark.parametrize(
    ("expected", "source", "verdict", "result"),
    [
        ("1500 YUAN", "", "answered", "right"),
        ("每晚", "差旅/hotels", "answered", "right"),
        ("", "Hotels.md", "unknown", "offered"),
        ("150", "", "answered", "wrong"),
        ("1,500", "motels.md", "answered", "wrong"),
        ("", "tels.md", "unknown", "missed"),
        ("limits", "", "answered", "wrong"),
        ("receipt", "", "answered", "wrong"),
        ("", "", "unknown", "declined"),
        ("", "", "answered", "wrong"),
    ],
)
def test_a_reply_is_judged_by_the_words_that_it_quotes_and_the_document_that_it_cites(
    expected, source, verdict, result
):
    quoted = "每晚 1,500 yuan."
    entry = Entry(
        1, "documents", "/x/差旅/hotels.md", "差旅/hotels.md", "Limits", f"{quoted} Keep the receipt.", EVERYONE, 0
    )
    outcome = Outcome(Verdict(verdict, "", Phrase("")), f"{quoted}\n\nSource: hotels.md · Limits", sources=(entry,))
    assert evaluation.judge(Case("Hotel?", expected, source), outcome) == result


def test_a_sheet_in_chinese_is_read_in_its_own_encoding():
    sheet = "问题,标准答案,备注\r\n年假有几天？,15天,常见\r\n,,\r\n食堂几点开门？,无答案,\r\n".encode("gbk")
    assert read_cases("题.csv", sheet) == [Case("年假有几天？", "15天"), Case("食堂几点开门？")]


@pytest.mark.parametrize(
    ("sheet", "error"),
    [
        ("Leave?,15 days", "Add a header row"),
        ("question,expected\nLeave?,", "Row 2: It expects nothing"),
        ("question,expected\nLeave?,-", "Row 2: The expected text or source has no words"),
        ("question,expected\nLeave?,15\n,16", "Row 3: The question has no words"),
        ("question,expected\nLeave?,15\nleave,16", "Row 3: Row 2 expects something else"),
        ("question,expected\nPay?,5\nWell, leave?,15", "Row 3: It has more cells"),
    ],
)
def test_a_bad_row_refuses_the_sheet(sheet, error):
    with pytest.raises(Problem, match=error):
        read_cases("tests.csv", sheet.encode())


async def test_the_command_scores_lists_the_misses_and_compares_with_the_last_run(product, tmp_path):
    product.configure(people={"groups": {"it": ["sim:bo"]}})
    for name, text in {"leave.md": LEAVE, "wifi.md": WIFI, "tests.csv": SHEET}.items():
        (tmp_path / name).write_text(text)
    await product.call("kb", "add", tmp_path / "leave.md")
    assert "4 new" in (await product.call("kb", "eval", "import", tmp_path / "tests.csv")).out
    (first,) = (await product.call("kb", "eval", "--json")).lines
    assert [each["result"] for each in first["questions"]] == ["right", "missed", "wrong", "declined"]
    assert first["counts"] == {"right": 1, "wrong": 1, "offered": 0, "missed": 1, "declined": 1}

    await product.call("kb", "add", tmp_path / "wifi.md", "--audience", "it")
    misses, mended, totals = (await product.call("kb", "eval")).out.split("\n\n")
    assert "expected from hr/contract.pdf; cited leave.md" in misses and "guest" not in misses
    assert "guest network called?  (was missed)" in mended
    assert "1 better and 0 worse" in totals


async def test_a_real_question_is_added_and_is_erased_with_its_asker(world):
    await world.add_document("leave.md", LEAVE)
    for text in ("How many days of annual leave do I have?", "/why", "hello"):
        await world.ada.asks(text)
    (asked,) = await world.store.read(evaluation.recently_asked, 10)
    assert (asked.answered, asked.source) == (True, "leave.md")
    await world.store.write(lambda db: evaluation.add(db, [evaluation.from_turn(db, asked.trace), Case("Mine?", "x")]))
    assert await world.store.read(evaluation.recently_asked, 10) == []

    await world.erase("sim:ada")
    assert [case.question for case in await world.store.read(evaluations.cases)] == ["Mine?"]


def test_questions_come_from_every_sheet_that_has_the_header():
    book = openpyxl.Workbook()
    book.active.append(["How to fill this in"])
    for name, row in (("HR", ["Leave?", "15 days"]), ("IT", ["Laptop?", "4 years"])):
        book.create_sheet(name).append(["question", "expected"])
        book[name].append(row)
    assert read_cases("a.xlsx", files.saved(book.save)) == [Case("Leave?", "15 days"), Case("Laptop?", "4 years")]
