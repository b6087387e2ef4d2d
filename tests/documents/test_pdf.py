import os
import random
import re
from importlib.util import find_spec
from io import BytesIO

import pypdfium2
import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader

from tests.support import files
from tests.support.pdfs import HIDDEN, RATE_ROWS, RATES, at, drawn, left_out, outline_of, put, texts, written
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


def test_figures_in_a_slightly_larger_font_do_not_make_a_heading():
    content = at(72, 700, "Mileage is not paid for these journeys:") + at(72, 680, "1.", "/F 11.6 Tf")
    assert texts(written(content + at(82, 680, "commuting") + at(72, 660, "2. errands"))) == [
        "Mileage is not paid for these journeys:\n1.commuting\n2. errands"
    ]
