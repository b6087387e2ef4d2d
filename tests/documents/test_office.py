from importlib.util import find_spec

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from tests.support import files
from tests.support.programs import missing
from yizhan.core.errors import Problem
from yizhan.documents import ocr
from yizhan.documents.passage import Passage

ENGLISH = ("Staff who have served a full year get ten days of paid leave. Unused days lapse in March. " * 4).strip()
CHINESE = "员工工作满1年后，每年享有10天带薪年假。未休完的年假在次年三月底作废，请在OA系统申请。" * 4


@pytest.fixture
def with_ocr():
    if not find_spec("rapidocr"):
        missing("the ocr extra is not installed")


def test_word_passages_keep_their_heading_path(read):
    data = files.docx("Welcome.", "# Leave", "## Annual", "Ten days.", "Ask first.", "# Pay", "Monthly.")
    assert read("a.docx", data) == (
        Passage("Welcome.", "paragraph 1"),
        Passage("Ten days.\nAsk first.", "Leave > Annual", ("Leave", "Annual")),
        Passage("Monthly.", "Pay", ("Pay",)),
    )


def test_word_is_read_as_it_shows_with_changes_accepted(read):
    document = docx.Document()
    document.add_paragraph().add_run("一、年假").bold = True
    body = """<w:sdt {}><w:sdtContent><w:p><w:r><w:t>年假</w:t></w:r><w:del><w:r><w:delText>五</w:delText></w:r></w:del>
        <w:ins><w:r><w:t>十</w:t></w:r></w:ins><w:r><w:rPr><w:vanish/></w:rPr><w:t>待定</w:t></w:r><w:r><w:t>天。</w:t>
        <w:pict><w:txbxContent><w:p><w:r><w:t>须申请。</w:t></w:r></w:p></w:txbxContent></w:pict></w:r></w:p>
        </w:sdtContent></w:sdt>"""
    document.element.body.insert(1, parse_xml(body.format(nsdecls("w"))))

    assert read("a.docx", files.saved(document.save)) == (Passage("年假十天。\n须申请。", "一、年假", ("一、年假",)),)


def test_slides_come_with_their_notes(read):
    assert read("a.pptx", files.pptx(("Leave", "Ten days", "Mention March."), ("", "Questions?", ""))) == (
        Passage("Ten days", "slide 1", ("Leave",)),
        Passage("Mention March.", "slide 1, notes", ("Leave",)),
        Passage("Questions?", "slide 2"),
    )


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


def test_a_scanned_table_is_read_by_ocr(read, with_ocr):
    scan = files.picture("City\tBoss\tStaff", "Oslo\t600\t380", "Rome\t480\t350", kind="PDF")
    assert read("a.pdf", scan)[-1] == Passage("City: Rome; Boss: 480; Staff: 350", "p. 1")


def test_text_on_a_clear_background_is_read(read, with_ocr):
    assert read("a.PNG", files.picture("Error 809", clear=True)) == (Passage("Error 809", "image"),)


def test_a_scan_without_ocr_names_the_extra(read, monkeypatch):
    monkeypatch.setattr(ocr, "find_spec", lambda name: None)
    with pytest.raises(Problem, match=r"is a scan.*\[ocr\]"):
        read("a.pdf", files.picture("Ten days", kind="PDF"))
