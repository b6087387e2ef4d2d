import docx
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from tests.support import files
from yizhan.documents.passage import Passage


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
