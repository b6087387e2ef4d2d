import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from io import BytesIO
from zipfile import ZipFile

import docx
import pytest

from tests.support import files, formats
from tests.support.programs import need_program
from yizhan.core.errors import Problem
from yizhan.documents import libreoffice
from yizhan.documents.formats import passages_of
from yizhan.documents.limits import ReadLimits
from yizhan.documents.omissions import Omission
from yizhan.documents.passage import Document, Passage
from yizhan.documents.reader import DocumentReader

SIGNED = [
    "a.docx",
    "a.rtf",
    "a.odt",
    "a.pptx",
    "a.odp",
    "a.xlsx",
    "a.xls",
    "xml.xls",
    "a.ods",
    "a.eml",
    "a.msg",
    "a.epub",
]


def parts_of(data):
    with ZipFile(BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.mark.parametrize("name", SIGNED)
def test_content_decides_the_format(read, name):
    data = formats.SAMPLES[name](2)
    passages = read(name, data)
    assert "grade 1 get 1 days" in str(passages) or "City: Town 1; Cap: 101" in str(passages)
    assert read("a.doc", data) == read("download", data) == read("a.zip", data) == passages


def test_strict_and_flat_word_files_and_dangling_relationships_are_read(read):
    parts = parts_of(formats.docx(formats.paragraph("Ten days."), [("image", "../NULL"), ("styles", "gone.xml")]))
    strict = {
        name: xml.replace(
            b"schemas.openxmlformats.org/officeDocument/2006", b"purl.oclc.org/ooxml/officeDocument"
        ).replace(b"schemas.openxmlformats.org/wordprocessingml/2006", b"purl.oclc.org/ooxml/wordprocessingml")
        for name, xml in parts.items()
    }
    flat = "".join(
        f'<pkg:part pkg:name="/{n}"><pkg:xmlData>{x.decode()}</pkg:xmlData></pkg:part>' for n, x in parts.items()
    )
    for data in (files.zip_of(parts), files.zip_of(strict), f'<pkg:package xmlns:pkg="urn:a">{flat}</pkg:package>'):
        assert read("a.doc", data) == (Passage("Ten days.", "paragraph 1"),)


def test_word_2003_xml_is_read(read):
    text = formats.run("10") + formats.run("5", '<w:vertAlign w:val="superscript"/>') + formats.run("0", "<w:strike/>")
    note = f"<w:r><w:footnote>{formats.paragraph('a litre')}</w:footnote></w:r>"
    body = formats.paragraph(text + note, '<w:listPr><w:t w:val="12."/></w:listPr>')
    assert read("a.doc", formats.element("w:wordDocument", f"<w:body>{body}</w:body>"))[0].text == "12. 10⁵ (a litre)"


@pytest.mark.parametrize(
    ("name", "text", "passages"),
    [
        ("a.json", r'[{"q": "\u5e74\u5047 \ud83d\ude00", "cap": 1.50}]', [("q: 年假 😀; cap: 1.50", "item 1")]),
        ("a.jsonl", '{"a": {"b": [1, 2]}}\n\n{"a": "\\u0000x"}', [("b: 1, 2", "line 1 > a"), ("a: x", "line 3")]),
        ("a.json", '{"Leeds": {"cap": 9}, "York": {"cap": 7}}', [("cap: 9", "Leeds"), ("cap: 7", "York")]),
        ("a.json", '{"q": "\\u5e74",} // leave', [('{"q": "年",} // leave', "line 1")]),
        ("a.yaml", 'q: "\\u5E74\\\n  \\u5047"', [('q: "年假"', "line 1")]),
    ],
)
def test_json_gives_its_records_without_escapes(read, name, text, passages):
    assert [(passage.text, passage.where) for passage in read(name, text)] == passages


async def test_an_email_gives_its_page_and_its_attachments():
    data = formats.eml("<p>Ten days.<img src=a>", [("rates.csv", b"City,Cap\nOslo,9")])
    async with DocumentReader() as reader:
        attachment, message = await reader.read("a.eml", data)

    assert attachment == Document("a.eml/rates.csv", (Passage("City: Oslo; Cap: 9", "row 2"),))
    assert [p.text for p in message.passages] == ["From: hr@example.com; To: all@example.com", "Ten days."]
    assert message.omissions == (Omission("pictures", 1, ("年假",)),)


async def test_a_wiki_export_reports_only_what_its_readers_would_miss():
    assets = dict.fromkeys(["site.css", "app.js", "logo.svg", "icons/dot.gif"], b"x")
    pictures = dict.fromkeys(["img/a b.png", "scan.png"], b"x" * 3000)
    page = "<p>Ten days.<img src='img/a%20b.png'><div role=contentinfo>Wiki</div>"
    async with DocumentReader() as reader:
        document, failure = await reader.read("a.zip", files.zip_of({"a.html": page, **assets, **pictures}))

    assert document == Document("a.zip/a.html", (Passage("Ten days.", "top"),), (Omission("pictures", 1),))
    assert failure.name == "a.zip/scan.png"


@pytest.mark.parametrize("name", [name for name in formats.SAMPLES if name != "a.zip"])
def test_every_reader_stops_at_the_limit_on_text(name):
    with pytest.raises(Problem, match="more than 200 characters"):
        passages_of(name, formats.SAMPLES[name](20), ReadLimits(max_characters=200))


def test_an_old_format_names_the_program_that_it_needs(read, monkeypatch):
    monkeypatch.setattr(libreoffice, "_PROGRAMS", ())
    with pytest.raises(Problem, match=r"Save it as \.docx, or run `.*install.*libreoffice"):
        read("a.wps", formats.ole({"WordDocument": b""}))


@pytest.mark.slow
def test_an_old_word_file_is_read_through_libreoffice(read, tmp_path):
    document = docx.Document()
    line = document.add_paragraph("10")
    line.add_run("5").font.superscript = line.add_run("old").font.strike = True
    document.save(tmp_path / "a.docx")
    command = [need_program("soffice"), f"-env:UserInstallation={tmp_path.as_uri()}", "--convert-to", "doc", "a.docx"]
    subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)

    assert [passage.text for passage in read("a.wps", (tmp_path / "a.doc").read_bytes())] == ["10⁵"]


@pytest.mark.slow
def test_libreoffice_does_not_fetch_what_a_file_links_to():
    need_program("soffice")
    asked = []

    class Pictures(BaseHTTPRequestHandler):
        def parse_request(self):
            asked.append(self.raw_requestline)
            return False

    with HTTPServer(("127.0.0.1", 0), Pictures) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        picture = f'<draw:image xlink:href="http://127.0.0.1:{server.server_port}/a.png" xlink:type="simple"/>'
        body = f'<office:text><text:p>Logo<draw:frame svg:width="1cm" svg:height="1cm">{picture}</draw:frame></text:p>'
        kind = 'office:mimetype="application/vnd.oasis.opendocument.text"'
        flat = f"<office:document {formats.XMLNS} {kind}><office:body>{body}</office:text></office:body>"
        try:
            saved = libreoffice.converted(
                f'<?xml version="1.0"?>{flat}</office:document>'.encode(), ".docx", ReadLimits()
            )
        finally:
            server.shutdown()
    assert b"Logo" in parts_of(saved)["word/document.xml"] and not asked
