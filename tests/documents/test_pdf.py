import os
import random
import re
from importlib.util import find_spec
from io import BytesIO

import pypdfium2
import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import cidfonts, pdfmetrics
from reportlab.pdfgen.canvas import Canvas

from tests.support import files
from tests.support.programs import missing
from yizhan.core.errors import Problem
from yizhan.documents import ocr, pdf
from yizhan.documents.limits import MIB, ReadLimits
from yizhan.documents.outline import Outline
from yizhan.documents.passage import Failure, Passage
from yizhan.documents.reader import DocumentReader

ENGLISH = ("Staff who have served a full year get ten days of paid leave. Unused days lapse in March. " * 4).strip()
CHINESE = "员工工作满1年后，每年享有10天带薪年假。未休完的年假在次年三月底作废，请在OA系统申请。" * 4


@pytest.fixture
def with_ocr():
    if not find_spec("rapidocr"):
        missing("the ocr extra is not installed")


RATES = [["City", "Hotel", "Meals"], ["Oslo", "200", "45"], ["Rome", "150", "38"]]
RATE_ROWS = ["City: Oslo; Hotel: 200; Meals: 45", "City: Rome; Hotel: 150; Meals: 38"]


def drawn(*pages):
    """Each page is a function that draws on a canvas."""
    output = BytesIO()
    canvas = Canvas(output, pageCompression=0, invariant=1, initialFontSize=10)
    for draw in pages:
        draw(canvas)
        canvas.showPage()
    canvas.save()
    return output.getvalue()


def written(content, resources="", page="", catalog="", objects=()):
    """A PDF written out by hand, for what ReportLab does not make. Further objects are numbered from 5."""
    fonts = "/Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >>" * ("/Font" not in resources)
    bodies = [
        f"<< /Type /Catalog /Pages 2 0 R {catalog} >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Contents 4 0 R {page}"
        f" /Resources << {fonts} {resources} >> >>",
        stream(content),
        *objects,
    ]
    text = "".join(f"{number} 0 obj\n{body}\nendobj\n" for number, body in enumerate(bodies, 1))
    return f"%PDF-1.7\n{text}trailer\n<< /Root 1 0 R >>\n%%EOF".encode("latin-1")


def stream(content, entries=""):
    return f"<< {entries} /Length {len(content)} >>\nstream\n{content}\nendstream"


def at(x, y, text, before=""):
    return f"q BT /F 10 Tf {before} {x} {y} Td ({text}) Tj ET Q\n"


def put(canvas, rows, left=72, top=700, step=90):
    for y, row in enumerate(rows):
        for x, text in enumerate(row):
            canvas.drawString(left + step * x + 4, top - 20 * y - 14, text)


def outline_of(data):
    pdf.read(data, outline := Outline())
    return outline


def texts(data):
    return [passage.text for passage in outline_of(data).passages()]


def left_out(data):
    return [str(omission) for omission in outline_of(data).omissions()]


def test_a_pdf_gives_whole_paragraphs_by_page_without_page_furniture(read):
    passages = read("a.pdf", files.pdf("# Leave", "## Annual", ENGLISH, None, "## 年假", CHINESE, ENGLISH))
    assert passages == (
        Passage("Internal", "p. 1"),
        Passage(ENGLISH, "p. 1", ("Leave", "Annual")),
        Passage(CHINESE, "p. 2", ("Leave", "年假")),
        Passage(ENGLISH, "p. 2", ("Leave", "年假")),
    )


def test_a_hyphen_goes_only_where_it_broke_a_word(read):
    lines = [
        "In the first week of each year the department tells the whole of every depart-",
        "ment how much time is left, in full and in writing, whether they work full-",
        "time or not.",
    ]
    [passage] = read("a.pdf", files.pdf("<br/>".join(lines)))
    assert "every department how" in passage.text and "work full-time or" in passage.text


def test_pdf_columns_are_read_one_after_the_other(read):
    paragraphs = [f"Rule {number}. {ENGLISH}" for number in range(9)]
    text = " ".join(passage.text for passage in read("a.pdf", files.pdf(*paragraphs, columns=2)))
    assert " ".join(paragraphs) in text.replace("\n", " ")


@pytest.mark.parametrize("ruled", [True, False])
def test_a_pdf_table_keeps_its_header_on_the_next_page(read, ruled):
    rows = [["City", "Rate"], *([f"Town{number}", 300 + 2 * number] for number in range(45))]
    assert read("a.pdf", files.pdf(rows, ruled=ruled))[-1] == Passage("City: Town44; Rate: 388", "p. 2")


@pytest.mark.slow
def test_a_scanned_table_is_read_by_ocr(read, with_ocr):
    scan = files.picture("City\tBoss\tStaff", "Oslo\t600\t380", "Rome\t480\t350", kind="PDF")
    assert read("a.pdf", scan)[-1] == Passage("City: Rome; Boss: 480; Staff: 350", "p. 1")


@pytest.mark.slow
def test_text_on_a_clear_background_is_read(read, with_ocr):
    assert read("a.PNG", files.picture("Error 809", clear=True)) == (Passage("Error 809", "image"),)


def test_a_scan_without_ocr_names_the_extra(read, monkeypatch):
    monkeypatch.setattr(ocr, "find_spec", lambda name: None)
    with pytest.raises(Problem, match=r"is a scan.*\[ocr\]"):
        read("a.pdf", files.picture("Ten days", kind="PDF"))


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("Up to 10<super>5</super> cells.", "Up to 10⁵ cells."),
        ("It costs $40<super>2</super> a month.", "It costs $40² a month."),
        ("Under 10<super>-3</super> g.", "Under 10⁻³ g."),
        ("On the 1<super>st</super>, CO<sub>2</sub> is 101<sub>2</sub>.", "On the 1st, CO₂ is 101₂."),
        ("Add 1<super>1</super>/<sub>2</sub> cups.", "Add 1 1/2 cups."),
        ("Now <strike>$50</strike> $40, <u>today only</u>.", "Now $40, today only."),
        ("Now <strike>50</strike>40 a day.", "Now 40 a day."),
        ("Parking <font face='ZapfDingbats'>✓</font> pets <font face='ZapfDingbats'>✗</font>", "Parking ✓ pets ✗"),
    ],
)
def test_figures_and_marks_keep_their_meaning(marked, expected):
    assert texts(files.pdf(marked))[0].splitlines()[1] == expected


def test_a_stacked_fraction_is_not_read_as_a_whole_number():
    fraction = at(112, 706, "3") + at(112, 694, "2") + "111 703.5 m 119 703.5 l S\n"
    assert texts(written(at(72, 700, "Overtime") + fraction + at(123, 700, "of pay"))) == ["Overtime 3/2 of pay"]


def test_ticks_in_wingdings_are_ticks():
    wingdings = "/Subtype /TrueType /BaseFont /Wingdings /Encoding /WinAnsiEncoding"
    fonts = f"/Font << /F << /Subtype /Type1 /BaseFont /Helvetica >> /W << {wingdings} >> >>"
    content = r"BT /F 10 Tf 72 700 Td (Parking ) Tj /W 10 Tf (\374) Tj /F 10 Tf ( Pets ) Tj /W 10 Tf (\373) Tj ET"
    assert texts(written(content, fonts)) == ["Parking ✓ Pets ✗"]


SECRET = at(72, 600, "Our cost is 17.35")
LAYER = {"catalog": "/OCProperties << /OCGs [5 0 R] /D << /OFF [5 0 R] >> >>"}
GROUP = "/Subtype /Form /BBox [0 0 595 842]"
HIDDEN = {
    "invisible": {"content": at(72, 600, "Our cost is 17.35", "3 Tr")},
    "white": {"content": f"1 g {SECRET}"},
    "clear": {"content": f"/G gs {SECRET}", "resources": "/ExtGState << /G << /ca 0 >> >>"},
    "blue on blue": {"content": f"0 0 1 rg 60 590 200 30 re f {SECRET}"},
    "blacked out": {"content": f"{SECRET} 70 598 200 11 re f"},
    "under a picture": {"content": f"{SECRET} 200 0 0 30 60 590 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI"},
    "off the page": {"content": at(700, 600, "Our cost is 17.35")},
    "cropped": {"content": SECRET, "page": "/CropBox [0 650 595 842]"},
    "clipped": {"content": f"0 0 50 50 re W n {SECRET}"},
    "too small": {"content": at(72, 600, "Our cost is 17.35", "/F 0.3 Tf")},
    "layer": {
        "content": f"/OC /L BDC {SECRET} EMC",
        "resources": "/Properties << /L 5 0 R >>",
        "objects": ["<< /Type /OCG /Name (Costs) >>"],
        **LAYER,
    },
    "group in a layer": {
        "content": "/X Do",
        "resources": "/XObject << /X 6 0 R >>",
        "objects": ["<< /Type /OCG /Name (Costs) >>", stream(SECRET, f"{GROUP} /OC 5 0 R")],
        **LAYER,
    },
    "marked for redaction": {"content": SECRET, "page": "/Annots [<< /Subtype /Redact /Rect [70 595 200 612] >>]"},
    "under a drawn box": {
        "content": SECRET,
        "page": "/Annots [<< /Subtype /Square /Rect [60 590 200 615] /IC [0 0 0] /C [0 0 0] >>]",
    },
}


@pytest.mark.parametrize("way", HIDDEN)
def test_hidden_text_is_left_out_and_reported(way):
    data = written(**HIDDEN[way] | {"content": at(72, 700, "The list price is 49.") + HIDDEN[way]["content"]})
    assert (texts(data), left_out(data)) == (["The list price is 49."], ["hidden text: 1 (p. 1)"])


@pytest.mark.parametrize(
    "shown",
    [
        {"content": f"0 0 0.4 rg 60 590 200 30 re f 1 g {SECRET}"},
        {"content": f"{SECRET} /G gs 1 1 0 rg 60 590 200 30 re f", "resources": "/ExtGState << /G << /ca 0.4 >> >>"},
        {"content": f"{SECRET} 20 603 m 500 603 l S"},
        {"content": f"60 590 78 30 re W n {SECRET}"},
        {"content": f"1 g {SECRET} 0 g {SECRET}"},
        {"content": f"0 0 0.4 rg 60 590 200 30 re f 1 g {SECRET}", "page": "/CropBox [50 500 400 700] /Rotate 90"},
        HIDDEN["layer"] | {"catalog": "/OCProperties << /OCGs [5 0 R] /D << /ON [5 0 R] >> >>"},
    ],
    ids=["white on blue", "highlighted", "crossed by a chart", "cut short", "drawn twice", "cropped", "layer"],
)
def test_text_that_shows_is_kept(shown):
    assert texts(written(**shown)) == ["Our cost is 17.35"]


def test_a_correction_replaces_the_text_that_it_covers():
    content = at(72, 700, "Price: 950 a year") + "q 1 g 98 697 18.5 12 re f Q " + at(99, 700, "870")
    assert texts(written(content)) == ["Price: 870 a year"]


def test_white_chinese_on_a_dark_band_is_kept_whatever_fonts_the_machine_has():
    def page(canvas):
        pdfmetrics.registerFont(cidfonts.UnicodeCIDFont("STSong-Light"))
        canvas.rect(60, 690, 200, 30, fill=1)
        canvas.setFont("STSong-Light", 12)
        canvas.setFillGray(1)
        canvas.drawString(72, 700, "年假一十天。")
        canvas.drawString(72, 600, "成本十七元。")

    assert texts(drawn(page)) == ["年假一十天。"]


def test_a_reviewers_strike_out_and_comment_are_reported():
    notes = "<< /Subtype /StrikeOut /Rect [93 697 105 710] >> << /Subtype /Text /Rect [0 0 9 9] /Contents (Why?) >>"
    data = written(at(72, 700, "Now 50 40 a day."), page=f"/Annots [{notes}]")
    assert (texts(data), left_out(data)) == (["Now 40 a day."], ["struck-out text: 1 (p. 1)", "comments: 1 (p. 1)"])


@pytest.mark.parametrize("under", [False, True])
def test_the_text_layer_of_a_scan_stays(under, monkeypatch):
    monkeypatch.setattr(ocr, "find_spec", lambda name: None)
    picture = "q 595 0 0 842 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q\n"
    line = "Visitors sign the book at the gate and wear a badge at all times."
    assert texts(written(at(72, 700, line) + picture if under else picture + at(72, 700, line, "3 Tr"))) == [line]


def test_the_text_layer_of_a_scan_that_is_pasted_into_a_page_stays():
    def page(canvas):
        canvas.drawString(72, 760, "The notice on the door of the office is shown below.")
        canvas.drawImage(ImageReader(BytesIO(files.picture("Closed on Friday"))), 72, 600, 320, 52)
        text = canvas.beginText(87, 623)
        text.setFont("Helvetica", 14)
        text.setTextRenderMode(3)
        text.textOut("Closed on Friday")
        canvas.drawText(text)

    assert "Closed on Friday" in texts(drawn(page))[-1]


def test_a_watermark_stays_out_of_the_lines_that_it_crosses():
    data = written(at(72, 700, "Ten days.") + "0.8 g BT /F 60 Tf 0.7 0.7 -0.7 0.7 60 640 Tm (DRAFT) Tj ET")
    assert (texts(data), left_out(data)) == (["Ten days."], ["watermarks: 1 (p. 1)"])


def test_a_filled_form_gives_each_value_with_its_label():
    def page(canvas):
        form = canvas.acroForm
        canvas.drawString(72, 700, "Warden:")
        canvas.drawString(72, 660, "Floor")
        canvas.drawString(92, 600, "Trained")
        canvas.drawString(192, 600, "First aider")
        canvas.drawString(72, 560, "I, ______________, agree.")
        form.textfield(name="a", value="Mira", x=200, y=694, height=18)
        form.choice(name="b", value="f2", options=[("First", "f1"), ("Second", "f2")], x=72, y=636, height=18)
        form.checkbox(name="c", checked=True, x=72, y=596, size=14)
        form.checkbox(name="d", x=172, y=596, size=14)
        form.textfield(name="e", value="Bo Li", x=82, y=556, width=75, height=14, borderWidth=0)
        form.textfield(name="f", value="17.35", x=72, y=500, annotationFlags="hidden")

    assert texts(drawn(page)) == ["Warden: Mira\nFloor: Second\n☑ Trained ☐ First aider\nI, Bo Li , agree."]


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


def test_dots_that_lead_to_a_price_are_dropped():
    lines = [("Tea", "2.50"), ("Coffee", "3.20"), ("Soup", "5.00")]
    content = "".join(at(72, 700 - 14 * n, f"{name} {'.' * 50} {price}") for n, (name, price) in enumerate(lines))
    assert texts(written(content)) == ["Tea: 2.50", "Coffee: 3.20", "Soup: 5.00"]


@pytest.mark.parametrize("boxed", [True, False])
def test_cards_that_are_drawn_across_are_read_one_by_one(boxed):
    rows = [
        ["Leave", "Travel", "Meals"],
        ["Ten days are given", "Book all trains", "Claim up to 30"],
        ["to all staff a year.", "through the portal.", "with a receipt."],
    ]

    def page(canvas):
        for x in (72, 222, 372) * boxed:
            canvas.roundRect(x, 630, 135, 75, 6)
        put(canvas, rows, step=150)
        canvas.setFontSize(20)
        canvas.drawString(72, 760, "Benefits")

    [passage] = outline_of(drawn(page)).passages()
    assert passage.text.splitlines() == [line for card in zip(*rows, strict=True) for line in card]
    assert passage.headings == ("Benefits",)


@pytest.mark.parametrize("rotation", [0, 90])
@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_text_is_read_whichever_way_it_is_turned(degrees, rotation):
    def page(canvas):
        canvas.drawString(72, 800, "Appendix B")
        canvas.translate(300, 400)
        canvas.rotate(degrees)
        canvas.drawString(-140, 110, "Caps for each night.")
        put(canvas, RATES, -140, 90)
        canvas.grid([-140, -50, 40, 130], [90, 70, 50, 30])

    document = pypdfium2.PdfDocument(drawn(page))
    document[0].set_rotation(rotation)
    lines = "\n".join(texts(files.saved(document.save))).splitlines()
    assert [line for line in lines if line != "Appendix B"] == ["Caps for each night.", *RATE_ROWS]
    assert "Appendix B" in lines


def test_a_column_header_that_is_set_sideways_stays_in_its_table():
    def page(canvas):
        put(canvas, [["City"], *RATES[1:]])
        canvas.grid([72, 162, 252, 342], [730, 680, 660, 640])
        canvas.rotate(90)
        canvas.drawString(684, -180, "Hotel")
        canvas.drawString(684, -270, "Meals")

    assert texts(drawn(page)) == RATE_ROWS


def test_right_to_left_text_is_in_reading_order():
    seen = ".ףסונ 15% םע 08:30 דע Teams תועש"
    letters = sorted({letter for letter in seen if not letter.isascii()})
    names = " ".join(f"/uni{ord(letter):04X}" for letter in letters)
    font = f"/Subtype /Type1 /BaseFont /Courier /Encoding << /Differences [128 {names}] >>"
    codes = "".join(letter if letter.isascii() else chr(128 + letters.index(letter)) for letter in seen)
    data = written(at(72, 700, codes), f"/Font << /F << {font} /FirstChar 0 /Widths [{'600 ' * 256}] >> >>")
    assert texts(data) == ["שעות Teams עד 08:30 עם 15% נוסף."]


@pytest.mark.parametrize("gap", [70, 110, 250])
def test_tightly_set_words_keep_their_spaces(gap):
    line = "Refunds are paid within thirty days"
    assert texts(written(f"BT /F 10 Tf 72 700 Td [({line.replace(' ', f') -{gap} (')})] TJ ET")) == [line]


def test_spread_letters_stay_one_word():
    assert texts(written(at(72, 700, "ANNUAL LEAVE", "1.8 Tc"))) == ["ANNUAL LEAVE"]


@pytest.mark.slow
@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_scan_is_read_whichever_way_up_it_lay(read, with_ocr, degrees):
    scan = Image.open(BytesIO(files.picture("Visitors must ring the night bell", "and then wait for the guard")))
    turned = scan.rotate(degrees + 2, Image.Resampling.BICUBIC, expand=True, fillcolor="white")
    [passage] = read("a.png", files.saved(lambda to: turned.save(to, "PNG")))
    assert passage.text.split() == [
        "Visitors",
        "must",
        "ring",
        "the",
        "night",
        "bell",
        "and",
        "then",
        "wait",
        "for",
        "the",
        "guard",
    ]


def test_pages_and_pictures_that_are_not_read_are_reported(monkeypatch):
    monkeypatch.setattr(ocr, "find_spec", lambda name: None)
    picture = ImageReader(BytesIO(files.picture("Map")))

    def illustrated(canvas):
        canvas.drawString(72, 700, "Ten days.")
        canvas.drawImage(picture, 72, 400, 300, 200)

    data = drawn(illustrated, lambda canvas: canvas.drawImage(picture, 0, 0, 595, 842), illustrated)
    assert left_out(data) == ["pictures: 2 (p. 1; p. 3)", "scanned pages (they need the ocr extra): 1 (p. 2)"]


async def test_the_reader_tells_of_each_page():
    told = []
    async with DocumentReader() as reader:
        await reader.read("a.pdf", files.pdf("One.", None, "Two."), lambda *pages: told.append(pages))
    assert told == [(1, 2), (2, 2)]


def test_too_much_text_is_refused_before_the_last_page():
    told = []
    with pytest.raises(Problem, match="more than 500 characters"):
        pdf.read(files.pdf(*[ENGLISH, None] * 5), Outline(ReadLimits(max_characters=500), lambda *n: told.append(n)))
    assert len(told) == 1


def random_page(chance):
    """Well-formed, with any mixture of text, rules, shapes and fields, and now and then an absurd number."""

    def number(low, high):
        return chance.choice([0, -1, 0.001, 30000, -9e6]) if chance.random() < 0.03 else chance.randrange(low, high)

    def place():
        return f"{50 * number(1, 8)} {700 - chance.choice([6, 12, 20]) * number(0, 10)}"

    def text():
        words = ["12", "3.50", "Name:", "and so on", "a-", "-", "1.", "/", "Page 1", "......", "____", " ", "\x80\x81"]
        turn = chance.choice(["1 0 0 1"] * 9 + ["0 1 -1 0", "-1 0 0 -1", ".7 .7 -.7 .7", "0 0 0 0", "1 0 0 -1"])
        state = chance.choice([""] * 9 + ["3 Tr", "1 g", "4 Ts", "2 Tc", "/F 6 Tf", f"/F {number(1, 40)} Tf"])
        shown = " ".join(chance.choices(words, k=chance.choice([1, 1, 1, 5])))
        return f"q BT /F 10 Tf {state} {turn} {place()} Tm ({shown}) Tj ET Q"

    def shape():
        ending = chance.choice(["S", "S", "S", "f", "W n"])
        return f"{place()} {50 * number(0, 4)} {20 * number(0, 4)} re {ending}"

    kinds = ["/Widget /FT /Tx /V (Mira)", "/FreeText /Contents (Note)", "/StrikeOut", "/Square"]
    notes = "".join(f"<< /Subtype /{kind[1:]} /Rect [{place()} {place()}] >>" for kind in chance.sample(kinds, 1))
    letters = chance.choice(["/uni05D0 /uni05D1", "/uni5E74 /uni5047"])
    font = f"/Font << /F << /Subtype /Type1 /BaseFont /Helvetica /Encoding << /Differences [128 {letters}] >> >> >>"
    content = "\n".join(chance.choice([text] * 5 + [shape])() for _ in range(chance.randrange(80)))
    return written(content, font, f"/Annots [{notes}] /CropBox [0 0 {number(300, 600)} {number(600, 850)}]")


def mutated(chance, data):
    data = bytearray(data)
    for _ in range(chance.randint(1, 6)):
        start = chance.randrange(len(data))
        data[start : start + chance.choice([0, 1, 1, 30])] = chance.choice([b"", b"9999", b"-", b"0", b"\xff", b">>"])
    return bytes(data)


def fuzzed(seed):
    chance = random.Random(seed)
    if seed % 3:
        return random_page(chance)
    table = drawn(*[lambda canvas: (put(canvas, RATES), canvas.grid([72, 162, 252, 342], [700, 680, 660, 640]))] * 2)
    return mutated(chance, chance.choice([table, written(**HIDDEN["group in a layer"]), random_page(chance)]))


@pytest.mark.slow
async def test_any_pdf_ends_in_text_or_a_clear_refusal(monkeypatch, tmp_path):
    # In the child, which caps memory and time. Without OCR, which would take the pages that have no text left.
    (tmp_path / "sitecustomize.py").write_text("import sys\nsys.modules['rapidocr'] = None")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    async with DocumentReader(ReadLimits(max_memory_bytes=512 * MIB, seconds=30)) as reader:
        results = [result for seed in range(300) for result in await reader.read(f"{seed}.pdf", fuzzed(seed))]
    clear = re.compile(r"no text in it|does not open as a PDF|none of its pages opens|is a scan")
    refused = [result for result in results if isinstance(result, Failure)]
    assert [result for result in refused if not clear.search(result.problem)] == []
    assert len(refused) < 100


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


def test_figures_in_a_slightly_larger_font_do_not_make_a_heading():
    content = at(72, 700, "Mileage is not paid for these journeys:") + at(72, 680, "1.", "/F 11.6 Tf")
    assert texts(written(content + at(82, 680, "commuting") + at(72, 660, "2. errands"))) == [
        "Mileage is not paid for these journeys:\n1.commuting\n2. errands"
    ]
