"""Builds files as office programs save them."""

import zipfile
from io import BytesIO

ALLOWANCE = [
    ["差旅住宿费标准", None, None, None],
    ["省份", "城市", "住宿费", None],
    [None, None, "司局级", "其他人员"],
    ["河北", "石家庄", 600, 380],
    ["山西", "大同", 450, 310],
    [None, "太原", 480, 350],
]
ALLOWANCE_MERGES = [(0, 0, 0, 3), (1, 0, 2, 0), (1, 1, 2, 1), (1, 2, 1, 3), (4, 0, 5, 0)]
"""Top, left, bottom and right, from 0 and inclusive."""


def saved(save):
    output = BytesIO()
    save(output)
    return output.getvalue()


def filled(rows):
    return [(y, x, value) for y, row in enumerate(rows) for x, value in enumerate(row) if value is not None]


def xlsx(rows, merges=(), sheet="Sheet1"):
    import openpyxl

    book = openpyxl.Workbook()
    book.active.title = sheet
    for y, x, value in filled(rows):
        book.active.cell(y + 1, x + 1, value)
    for top, left, bottom, right in merges:
        book.active.merge_cells(None, top + 1, left + 1, bottom + 1, right + 1)
    return saved(book.save)


def xls(rows, merges=(), sheet="Sheet1"):
    import xlwt

    book = xlwt.Workbook()
    page = book.add_sheet(sheet, cell_overwrite_ok=True)
    for top, left, bottom, right in merges:
        page.merge(top, bottom, left, right)
    for y, x, value in filled(rows):
        page.write(y, x, value)
    return saved(book.save)


def fill_table(table, rows, merges):
    for top, left, bottom, right in merges:
        table.cell(top, left).merge(table.cell(bottom, right))
    for y, x, value in filled(rows):
        table.cell(y, x).text = str(value)


def docx(*blocks, merges=()):
    """A block is a paragraph, a heading that begins with `#`, or a table's rows."""
    from docx import Document

    document = Document()
    for block in blocks:
        if not isinstance(block, str):
            fill_table(document.add_table(len(block), len(block[0])), block, merges)
        elif block.startswith("#"):
            document.add_heading(block.lstrip("# "), len(block) - len(block.lstrip("#")))
        else:
            document.add_paragraph(block)
    return saved(document.save)


def pptx(*slides, merges=()):
    """A slide is its title, its text or a table's rows, and its notes."""
    from pptx import Presentation

    deck = Presentation()
    for title, body, notes in slides:
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text = title
        if isinstance(body, str):
            slide.placeholders[1].text = body
        else:
            fill_table(slide.shapes.add_table(len(body), len(body[0]), 0, 0, 8000000, 4000000).table, body, merges)
        if notes:
            slide.notes_slide.notes_text_frame.text = notes
    return saved(deck.save)


def pdf(*blocks, merges=(), password=None, ruled=True, columns=1):
    """Blocks as for `docx`, and None for a new page. Every page has a running header and a number."""
    from reportlab import platypus
    from reportlab.lib.styles import ParagraphStyle
    from reportlab.pdfbase import cidfonts, pdfmetrics

    pdfmetrics.registerFont(cidfonts.UnicodeCIDFont("STSong-Light"))
    story = []
    for block in blocks:
        if block is None:
            story.append(platypus.PageBreak())
        elif isinstance(block, str):
            size = {0: 11, 1: 20, 2: 15}[len(block) - len(block.lstrip("#"))]
            font = {} if block.isascii() else {"fontName": "STSong-Light", "wordWrap": "CJK"}
            style = ParagraphStyle("text", fontSize=size, leading=1.4 * size, spaceAfter=10, **font)
            story.append(platypus.Paragraph(block.lstrip("# "), style))
        else:
            style = [("FONTNAME", (0, 0), (-1, -1), "STSong-Light")]
            style += [("GRID", (0, 0), (-1, -1), 0.5, "black")] * ruled
            style += [("SPAN", (left, top), (right, bottom)) for top, left, bottom, right in merges]
            story.append(platypus.Table(block, colWidths=100, style=style))

    def decorate(canvas, document):
        canvas.setFont("Helvetica", 9)
        canvas.drawString(72, 810, "Internal")
        canvas.drawString(280, 30, f"Page {document.page}")

    frames = [platypus.Frame(60 + n * 480 / columns, 70, 480 / columns - 10, 700) for n in range(columns)]
    template = platypus.PageTemplate(frames=frames, onPage=decorate)
    return saved(lambda to: platypus.BaseDocTemplate(to, pageTemplates=[template], encrypt=password).build(story))


def picture(*lines, kind="PNG", size=None, font=None, clear=False):
    """Lines of black text; a tab moves to the next column. As a PDF it is a scan."""
    from PIL import Image, ImageDraw, ImageFont

    image = Image.new("RGBA" if clear else "RGB", size or (640, 60 + 44 * len(lines)), 0 if clear else "white")
    face = ImageFont.truetype(font, 28) if font else ImageFont.load_default(28)
    for y, line in enumerate(lines):
        for x, text in enumerate(line.split("\t")):
            ImageDraw.Draw(image).text((30 + 200 * x, 30 + 44 * y), text, "black", face)
    return saved(lambda to: image.save(to, kind))


def zip_of(members, name_encoding="utf-8"):
    class Entry(zipfile.ZipInfo):
        def _encodeFilenameFlags(self):  # noqa: N802 (zipfile has no public way to write names as Windows does)
            return self.filename.encode(name_encoding), self.flag_bits & ~0x800  # not marked as UTF-8

    output = BytesIO()
    with zipfile.ZipFile(output, "w") as archive:
        for name, data in members.items():
            archive.writestr(Entry(name), data, zipfile.ZIP_DEFLATED)
    return output.getvalue()
