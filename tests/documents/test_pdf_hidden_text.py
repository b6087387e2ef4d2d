"""Text that a PDF holds and does not show."""

from io import BytesIO

import pytest
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import cidfonts, pdfmetrics

from tests.support import files
from tests.support.pdfs import HIDDEN, SECRET, at, drawn, left_out, texts, written
from yizhan.documents import ocr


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
