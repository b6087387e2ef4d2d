"""Tables in a PDF, with and without rules."""

import pytest

from tests.support import files
from tests.support.pdfs import RATE_ROWS, RATES, drawn, outline_of, put, texts
from yizhan.documents.passage import Passage


@pytest.mark.parametrize("ruled", [True, False])
def test_a_pdf_table_keeps_its_header_on_the_next_page(read, ruled):
    rows = [["City", "Rate"], *([f"Town{number}", 300 + 2 * number] for number in range(45))]
    assert read("a.pdf", files.pdf(rows, ruled=ruled))[-1] == Passage("City: Town44; Rate: 388", "p. 2")


@pytest.mark.parametrize("ruled", [True, False])
@pytest.mark.parametrize("rows_after", [1, 5])
def test_a_table_keeps_its_header_past_running_text_and_a_footnote(ruled, rows_after):
    def page(number, rows):
        def draw(canvas):
            canvas.drawString(72, 760, "Travel policy")
            put(canvas, rows, top=730)
            if ruled:
                canvas.grid([72, 162, 252, 342], [730 - 20 * n for n in range(len(rows) + 1)])
            canvas.drawString(72, 90, f"Issued by Finance, page {number} of 2")
            canvas.setFontSize(8)
            canvas.drawString(72, 125, "* Tax is included." * (number == 1))

        return draw

    rest = [[f"Town {n}", "187", "33"] for n in range(rows_after)]
    passages = outline_of(drawn(page(1, RATES), page(2, rest))).passages()
    assert passages[0].text == "Travel policy\nIssued by Finance, page 1 of 2"
    assert [passage.text for passage in passages if passage.where == "p. 2"] == [
        f"City: Town {n}; Hotel: 187; Meals: 33" for n in range(rows_after)
    ]


def test_another_table_on_the_next_page_keeps_its_own_header():
    grades = [["Grade", "Days", "Hours"], ["A", "20", "35"], ["B", "25", "40"]]
    data = drawn(lambda canvas: put(canvas, RATES), lambda canvas: put(canvas, grades))
    assert texts(data)[-1] == "Grade: B; Days: 25; Hours: 40"


@pytest.mark.parametrize(
    ("xs", "ys"),
    [([162, 252], [680, 660]), ([162, 252], [700, 680, 640]), ([72, 162, 252, 342], [700, 680, 640]), ([], [680])],
    ids=["inner rules", "open sides", "no rules between rows", "one rule"],
)
def test_a_table_with_only_some_rules_keeps_its_rows_and_columns(xs, ys):
    def page(canvas):
        put(canvas, RATES)
        canvas.lines([(x, 640, x, 700) for x in xs] + [(72, y, 342, y) for y in ys])

    assert texts(drawn(page)) == RATE_ROWS


@pytest.mark.parametrize("way", ["ruled", "one after the other", "across"])
def test_tables_side_by_side_stay_apart(way):
    left, right = [row[:2] for row in RATES], [["Grade", "Days"], ["A", "20"], ["B", "25"]]

    def page(canvas):
        for rows in [slice(None)] if way == "one after the other" else [slice(n, n + 1) for n in range(3)]:
            for x, table in ((72, left), (330, right)):
                put(canvas, table[rows], x, 700 - 20 * (rows.start or 0), step=60)
                if way == "ruled":
                    canvas.grid([x, x + 60, x + 120], [700, 680, 660, 640])

    expected = ["City: Oslo; Hotel: 200", "City: Rome; Hotel: 150", "Grade: A; Days: 20", "Grade: B; Days: 25"]
    assert texts(drawn(page)) == expected


def test_a_cell_that_wraps_stays_in_its_row_without_rules():
    rows = [["Role", "Duty", "Backup"], ["Warden", "Checks each", "Ann"], ["Marshal", "Calls the roll", "Mo"]]

    def page(canvas):
        put(canvas, rows[:2])
        canvas.drawString(166, 654, "room in turn")
        put(canvas, rows[2:], top=648)

    assert texts(drawn(page))[0] == "Role: Warden; Duty: Checks each room in turn; Backup: Ann"


def test_a_form_of_labels_and_values_has_no_header():
    def page(canvas):
        canvas.grid([72, 162, 252, 342, 432], [700, 680, 660])
        put(canvas, [["", "Ada", "", "Finance"], ["", "Leeds", "", "Bo Li"]])
        canvas.setFont("Helvetica-Bold", 10)
        put(canvas, [["Name", "", "Team"], ["Office", "", "Manager"]])

    assert texts(drawn(page)) == ["Name: Ada; Team: Finance", "Office: Leeds; Manager: Bo Li"]


def test_a_column_header_that_is_set_sideways_stays_in_its_table():
    def page(canvas):
        put(canvas, [["City"], *RATES[1:]])
        canvas.grid([72, 162, 252, 342], [730, 680, 660, 640])
        canvas.rotate(90)
        canvas.drawString(684, -180, "Hotel")
        canvas.drawString(684, -270, "Meals")

    assert texts(drawn(page)) == RATE_ROWS


def test_a_printed_sheet_keeps_headers_on_the_left_over_figures_on_the_right():
    def draw(canvas):
        put(canvas, [["City", "Hotel"], ["Oslo"], ["Rome"], ["Lima"]])
        for y, figure in enumerate(["200", "150", "90"], 1):
            canvas.drawRightString(280, 686 - 20 * y, figure)

    assert texts(drawn(draw)) == ["City: Oslo; Hotel: 200", "City: Rome; Hotel: 150", "City: Lima; Hotel: 90"]


def test_cells_that_are_drawn_in_a_later_pass_stay_in_their_rows():
    rows = [["City", "Hotel", "Meals"], ["Oslo", "", "45"], ["Rome", "150", "38"], ["Lima", "90", "20"]]

    def draw(canvas):
        put(canvas, rows)
        put(canvas, [[], ["", "200"]])

    assert texts(drawn(draw)) == [*RATE_ROWS, "City: Lima; Hotel: 90; Meals: 20"]


def put_centred(canvas, rows, top):
    """As a browser sets a table: cell by cell, each in the middle of its row's height. A bar breaks a cell's line."""
    for number, row in enumerate(rows):
        canvas.setFont("Helvetica" if number else "Helvetica-Bold", 10)
        cells = [text.split("|") for text in row]
        tallest = max(map(len, cells))
        for x, lines in zip((72, 190, 310, 420), cells, strict=True):
            for n, line in enumerate(lines):
                canvas.drawString(x, top - 6 * (tallest - len(lines)) - 12 * n, line)
        top -= 12 * tallest + 8


LEAVE = [
    ["Leave", "Days", "Notice", "Evidence"],
    ["Annual", "25", "Two|weeks", "None"],
    ["Death of a|close relative", "5", "None", "A note to|your manager,|which may|be sent|later or|by|email"],
    ["Study", "3", "One month", "Timetable"],
]
LEAVE_ROWS = [
    "; ".join(f"{label}: {text.replace('|', ' ')}" for label, text in zip(LEAVE[0], row, strict=True))
    for row in LEAVE[1:]
]


def test_cells_that_are_centred_in_their_row_stay_in_it():
    assert texts(drawn(lambda canvas: put_centred(canvas, LEAVE, 700))) == LEAVE_ROWS


def test_a_page_printed_by_a_browser_keeps_its_columns_table_and_imprint_apart():
    lines = [
        "Staff may park in the north lot on any working day if",
        "they hold a permit from the front office, which lasts",
        "for a year and has to be shown behind the screen",
        "of the car at all times, or else the guard at the gate",
        "will ask them to leave it in the street and to come",
        "back on foot, however late that may make them.",
    ]

    def draw(canvas):
        canvas.setFont("Helvetica", 10)
        for n, line in enumerate(lines):
            canvas.drawString(72 + 238 * (n // 3), 700 - 12 * (n % 3), line)
        wide = [*LEAVE[:3], ["Study", "3", "One month", "The timetable of the exam"]]
        put_centred(canvas, wide, 655)
        canvas.setFont("Helvetica", 8)
        canvas.drawString(25, 820, "3/2/26, 10:00 AM")
        canvas.drawString(330, 820, "Office news")
        canvas.drawString(25, 16, "intranet/news")

    assert texts(drawn(draw))[:3] == [
        "3/2/26, 10:00 AM\nOffice news\nintranet/news\n" + " ".join(lines),
        *LEAVE_ROWS[:2],
    ]


def test_a_cell_that_is_merged_over_a_page_break_labels_the_rows_after_it():
    def page(rows, merged):
        def draw(canvas):
            put(canvas, [["Zone", "Grade", "Hotel"], *rows])
            for x in (72, 162, 252, 342):
                canvas.line(x, 700, x, 680 - 20 * len(rows))
            for n in range(len(rows) + 2):
                canvas.line(162 if n in merged else 72, 700 - 20 * n, 342, 700 - 20 * n)

        return draw

    first = page([["North", "Manager", "300"], ["", "Staff", "200"], ["South", "Manager", "280"]], [2])
    second = page([["", "Staff", "180"], ["West", "Manager", "260"], ["", "Staff", "160"]], [3])
    assert texts(drawn(first, second))[3:5] == [
        "Zone: South; Grade: Staff; Hotel: 180",
        "Zone: West; Grade: Manager; Hotel: 260",
    ]
