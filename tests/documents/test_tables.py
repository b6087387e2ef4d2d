from datetime import date, time

import openpyxl
import pytest

from tests.support import files
from tests.support.files import ALLOWANCE, ALLOWANCE_MERGES
from yizhan.core.errors import Problem
from yizhan.documents.sheets import read_rows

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

    assert read_rows("a.xlsx", data)[1:] == [
        ["", "15%", "00042", "¥350", "5天", "13800138000", "0.3"],
        ["2026-03-02", "09:30", "TRUE"],
    ]
    assert "secret" not in str(read("a.xlsx", data))


def test_rows_keep_their_numbers():
    assert read_rows("a.CSV", "问;答\n\n年假;十天\n".encode("gbk")) == [["问", "答"], [], ["年假", "十天"]]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [("a.csv", b'a,b\nc,"d\ne,f\n', "row 2"), ("a.xlsx", b"PK\x03\x04", "damaged"), ("a.pdf", b"", "spreadsheet")],
)
def test_rows_that_cannot_be_read_say_why(name, data, cause):
    with pytest.raises(Problem, match=cause):
        read_rows(name, data)
