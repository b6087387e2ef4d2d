import re
from datetime import date, time
from io import BytesIO
from zipfile import ZipFile

import openpyxl
import pytest

from tests.support import files
from tests.support.files import ALLOWANCE, ALLOWANCE_MERGES
from yizhan.core.errors import Problem
from yizhan.documents.sheets import read_sheets

ALLOWANCE_HTML = """<table><tr><th colspan=4>差旅住宿费标准<tr><th rowspan=2>省份<th rowspan=2>城市<th colspan=2>住宿费
<tr><th>司局级<th>其他人员<tr><td>河北<td>石家庄<td>600<td>380<tr><td rowspan=2>山西<td>大同<td>450<td>310
<tr><td>太原<td>480<td>350</table>"""


@pytest.mark.parametrize(
    ("name", "build", "where"),
    [
        ("a.xlsx", lambda: files.xlsx(ALLOWANCE, ALLOWANCE_MERGES, "住宿"), "住宿, row 6"),
        ("a.XLS", lambda: files.xls(ALLOWANCE, ALLOWANCE_MERGES, "住宿"), "住宿, row 6"),
        ("a.docx", lambda: files.docx("# 差旅", ALLOWANCE, merges=ALLOWANCE_MERGES), "差旅, table 1, row 6"),
        ("a.pptx", lambda: files.pptx(("差旅", ALLOWANCE, ""), merges=ALLOWANCE_MERGES), "slide 1, row 6"),
        ("a.pdf", lambda: files.pdf(None, ALLOWANCE, merges=ALLOWANCE_MERGES), "p. 2"),
        ("a.html", lambda: ALLOWANCE_HTML, "table 1, row 6"),
        ("a.md", lambda: ALLOWANCE_HTML, "table 1, row 6"),
        ("exported.xls", lambda: ALLOWANCE_HTML, "table 1, row 6"),
    ],
)
def test_merged_cells_and_a_two_row_header_do_not_shift_a_rate(read, name, build, where):
    [row] = [passage for passage in read(name, build()) if "太原" in passage.text]

    assert row.text == "省份: 山西; 城市: 太原; 住宿费 司局级: 480; 住宿费 其他人员: 350"
    assert (row.where, row.headings[-1]) == (where, "差旅住宿费标准")


@pytest.mark.parametrize(
    "text",
    [
        "City,Rate\nOslo,1.5\nRome,2",
        "\ufeffCity;Rate\r\n\r\nOslo;1.5\r\n;\r\nRome;2\r\n",
        "sep=|\nCity|Rate\nOslo|1.5\nRome|2",
        "Rates, by city\n\nCity\tRate\t\nOslo\t1.5\t\nCity\tRate\t\nRome\t2\t",
        ',"City", "Rate"\n,"Oslo", 1.5\n,Rome,="2"',
    ],
)
def test_a_csv_reads_the_same_however_it_was_saved(read, text):
    assert [passage.text for passage in read("a.csv", text)] == ["City: Oslo; Rate: 1.5", "City: Rome; Rate: 2"]


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("City,Hotel,,Meals\n,Boss,Staff,\nOslo,9,7,3", "City: Oslo; Hotel Boss: 9; Hotel Staff: 7; Meals: 3"),
        (",Q1,,Q2,\nCity,In,Out,In,Out\nOslo,9,7,3,1", "City: Oslo; Q1 In: 9; Q1 Out: 7; Q2 In: 3; Q2 Out: 1"),
        ("City,Hotel,Hotel\nCity,Boss,Staff\nOslo,9,7", "City: Oslo; Hotel Boss: 9; Hotel Staff: 7"),
        (
            "Place,Q1,,Q2,\nCity,In,Out,In,Out\nOslo,9,7,3,1",
            "Place City: Oslo; Q1 In: 9; Q1 Out: 7; Q2 In: 3; Q2 Out: 1",
        ),
        ("城市,住宿,餐费\n,元/晚,元/天\n太原,350,100", "城市: 太原; 住宿 元/晚: 350; 餐费 元/天: 100"),
        ("City,Boss,Staff\nOslo,ask HR,none\nRome,9,7", "City: Rome; Boss: 9; Staff: 7"),
        ('部门,联系人\n人事,"张三\n李四"', "部门: 人事; 联系人: 张三 李四"),
        ('Team,Rooms\nOps,"A-\nB2"', "Team: Ops; Rooms: A- B2"),
        (",Mon,Tue\nAda,in,out\nBo,out,in", "Bo; Mon: out; Tue: in"),
        ("Name,Desk,Note\nAda,,away\nBo,East,", "Name: Bo; Desk: East"),
        ("City,2025,2026\nOslo,9,7", "City: Oslo; 2025: 9; 2026: 7"),
        ("Annual,10\nSick,5", "Sick: 5"),
        ("By: HR,,Date: May\nCity,Boss,Staff\nOslo,9,7", "City: Oslo; Boss: 9; Staff: 7"),
        ("City,Rate\nOslo,9\n\nMeals\nMeal,Cap\nLunch,30", "Meal: Lunch; Cap: 30"),
        ("City,Rate\nOslo,9\n\nRome,N/A\nBern,7", "City: Bern; Rate: 7"),
        ("City,Rate\nOslo,9\n\nRome,ask HR\nBern,7", "City: Bern; Rate: 7"),
        ("City;Boss;Staff\nOslo;1,5;2,5", "City: Oslo; Boss: 1,5; Staff: 2,5"),
        ('问,答\n年假,"十天，\n须申请"', "问: 年假; 答: 十天，须申请"),
        ("Wifi,Guest-5G\nPrinter,Upstairs", "Printer: Upstairs"),
        ("Name,Desk\nAda,East\nBo,West,away,back,soon\nCy,North", "Name: Cy; Desk: North"),
        ("城市,标准\n太原,350\n注：含早餐", "注：含早餐"),
        ("Only,a header", "Only a header"),
    ],
)
def test_headers_are_told_from_titles_and_data(read, text, last):
    assert read("a.csv", text)[-1].text == last


@pytest.mark.parametrize(
    ("rows", "merges", "first"),
    [
        (
            [["项目", None, "说明"], ["交通", "高铁", "二等座"], ["住宿", "酒店", "标间"]],
            [(0, 0, 0, 1)],
            "项目: 交通; 项目: 高铁; 说明: 二等座",
        ),
        ([["城市", "标准"], [None, "（元）"], ["太原", 350]], [(0, 0, 1, 0)], "城市: 太原; 标准 （元）: 350"),
        ([["City", "Boss", "Staff"], ["Oslo", 500, None]], [(1, 1, 1, 2)], "City: Oslo; Boss / Staff: 500"),
    ],
)
def test_a_merge_does_not_always_mean_a_second_header_row(read, rows, merges, first):
    assert read("a.xlsx", files.xlsx(rows, merges))[0].text == first


def test_a_band_across_the_table_labels_the_rows_under_it(read):
    rows = [["Item", "Cap"], ["Abroad"], ["Hotel", 900], ["Home"], ["Hotel", 400], ["Keep receipts."]]
    passages = read("a.xlsx", files.xlsx(rows, [(n, 0, n, 1) for n in (1, 3, 5)]))

    assert [(p.text, p.headings[-1]) for p in passages] == [
        ("Item: Hotel; Cap: 900", "Abroad"),
        ("Item: Hotel; Cap: 400", "Home"),
        ("Keep receipts.", "Sheet1"),
    ]


def test_cells_read_as_they_are_shown_and_hidden_sheets_are_left_out(read):
    book = openpyxl.Workbook()
    cells = [(0.15, "0%"), (42, "00000"), (350, '"¥"#,##0'), (5, '0"天"'), (13800138000, "General"), (0.1 + 0.2, "0.0")]
    for column, (value, number_format) in enumerate(cells, 2):
        book.active.cell(2, column, value).number_format = number_format
    book.active.append([date(2026, 3, 2), time(9, 30), True])
    book.create_sheet("Pay").append(["secret"])
    book["Pay"].sheet_state = "hidden"
    data = files.saved(book.save)

    assert read_sheets("a.xlsx", data)[""][1:] == [
        ["", "15%", "00042", "¥350", "5天", "13800138000", "0.3"],
        ["2026-03-02", "09:30", "TRUE"],
    ]
    assert "secret" not in str(read("a.xlsx", data))


def test_rows_keep_their_numbers():
    assert read_sheets("a.CSV", "问;答\n\n年假;十天\n".encode("gbk"))[""] == [["问", "答"], [], ["年假", "十天"]]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [("a.csv", b'a,b\nc,"d\ne,f\n', "row 2"), ("a.xlsx", b"PK\x03\x04", "damaged"), ("a.pdf", b"", "spreadsheet")],
)
def test_rows_that_cannot_be_read_say_why(name, data, cause):
    with pytest.raises(Problem, match=cause):
        read_sheets(name, data)


def with_bold_rows(rows, *bold):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for box in (box for number in bold for box in book.active[number]):
        box.font = openpyxl.styles.Font(bold=True)
    return files.saved(book.save)


@pytest.mark.parametrize(
    ("rows", "bold", "last"),
    [
        (
            [["部门", "联系人"], ["人事部", "前台"], [], ["会议室", "位置"], ["泰山", "三楼"]],
            (1, 4),
            "会议室: 泰山; 位置: 三楼",
        ),
        ([["Who", "Role"], ["Ada", "Head"], [], ["Bo", "Head"], ["Cy", "Aide"]], (1, 2, 4), "Who: Cy; Role: Aide"),
        ([["Copies", 100, 500, 900], ["Flyer", 20, 60, 90]], (1,), "Copies: Flyer; 100: 20; 500: 60; 900: 90"),
    ],
)
def test_a_bold_row_heads_a_table_unless_rows_of_data_are_bold_too(read, rows, bold, last):
    assert read("a.xlsx", with_bold_rows(rows, *bold))[-1].text == last


def test_the_zero_that_stands_in_for_a_formulas_result_is_not_read(read):
    book = openpyxl.Workbook()
    for row in (["Plan", "Monthly", "Setup", "Yearly"], ["Team", 20, 0, "=B2*12"]):
        book.active.append(row)
    with ZipFile(BytesIO(files.saved(book.save))) as saved, ZipFile(output := BytesIO(), "w") as changed:
        for name in saved.namelist():
            changed.writestr(name, re.sub(rb"<v></v>|<v ?/>", b"<v>0</v>", saved.read(name)))
        assert b"</f><v>0</v>" in changed.read("xl/worksheets/sheet1.xml")
    assert [passage.text for passage in read("a.xlsx", output.getvalue())] == ["Plan: Team; Monthly: 20; Setup: 0"]


def test_a_stray_quotation_mark_does_not_swallow_the_rows_down_to_the_next():
    with pytest.raises(Problem, match="row 2"):
        read_sheets("a.csv", b'Item,Price\n"27 inch,199\nDesk,80\n"Big" lamp,20\n')
    assert read_sheets("a.csv", b'Item,Price\n"Desk,\n""oak""" ,80\n')[""][1] == ['Desk,\n"oak"', "80"]


def test_tabs_that_pad_numbers_are_not_the_separator():
    rows = read_sheets("a.csv", b"Order,Item,Sum\n11\t,Tea,2\n12\t,Soap,towel,9\n13\t,Pen,ink,pad,4\n")[""]
    assert rows[:2] == [["Order", "Item", "Sum"], ["11", "Tea", "2"]]


def test_a_table_of_roles_and_icons_reads_as_it_looks(read):
    page = """<div role=table><div role=row><b role=columnheader>Feature</b><b role=columnheader>Basic</b>
    <b role=columnheader>Pro</b></div><div role=row><i role=cell>Tracking</i><i role=cell><img alt=No></i>
    <i role=cell><svg><title>Yes</title></svg></i></div></div>"""
    assert [passage.text for passage in read("a.html", page)] == ["Feature: Tracking; Basic: No; Pro: Yes"]


def test_an_answer_that_a_click_unfolds_is_read_and_other_hidden_text_is_not(read):
    page = """<p><button aria-controls=a>Returns?</button><div id=a hidden>Within 14 days.</div>
    <div role=tabpanel style="display: none">Post is free.</div><div id=b hidden>Draft.</div>"""
    assert [passage.text for passage in read("a.html", page)] == ["Returns?\nWithin 14 days.\nPost is free."]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "Details,,Values\nItem,Size,Price\nDesk,Large,120\n"),
        (
            "a.html",
            "<table><tr><td colspan=2>Details<td>Values<tr><td>Item<td>Size<td>Price<tr><td>Desk<td>Large<td>120",
        ),
    ],
)
def test_a_second_header_row_is_found_over_a_single_amount(read, name, text):
    assert [passage.text for passage in read(name, text)] == [
        "Details Item: Desk; Details Size: Large; Values Price: 120"
    ]
