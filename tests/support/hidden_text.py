"""Files in which some text is hidden or struck out."""

import openpyxl
import xlwt
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont

from tests.support import files, formats
from tests.support.formats import paragraph, run, shape

ODF_STYLES = "".join(
    f'<style:style style:name="{name}"><style:text-properties {setting}/></style:style>'
    for name, setting in {
        "up": 'style:text-position="super 58%"',
        "struck": 'style:text-line-through-style="solid"',
        "hidden": 'text:display="none"',
        "ticks": 'style:font-name="Wingdings"',
    }.items()
)


def marked(plain, up, struck, ticks):
    return plain("10") + up("5") + plain(" at $") + struck("80") + plain("95 ") + ticks("þ")


def drawn(settings):
    return lambda text: f"<a:r><a:rPr {settings}</a:rPr><a:t>{text}</a:t></a:r>"


def odf_span(style):
    return f'<text:span text:style-name="{style}">{{}}</text:span>'.format


def rich_xlsx():
    book = openpyxl.Workbook()
    fonts = [{}, {"vertAlign": "superscript"}, {"strike": True}, {"rFont": "Wingdings"}]
    book.active["A1"] = CellRichText(marked(*(lambda text, f=f: [TextBlock(InlineFont(**f), text)] for f in fonts)))
    return files.saved(book.save)


def rich_xls():
    book = xlwt.Workbook()
    fonts = ["", "escapement superscript", "struck_out on", "name Wingdings"]
    runs = marked(*(lambda text, font=font: [(text, xlwt.easyfont(font))] for font in fonts))
    book.add_sheet("a").write_rich_text(0, 0, runs)
    return files.saved(book.save)


PAGE = marked(str, "<sup>{}</sup>".format, "<s>{}</s>".format, '<font face="Wingdings">{}</font>'.format)
CSS = ".a{vertical-align:super} p .b{text-decoration:line-through} @media print{p{display:none}}"
CLASSES = "<p>" + marked(str, '<i class="a">{}</i>'.format, '<i class="b">{}</i>'.format, lambda _: "☑") + "</p>"
WORD = ("", '<w:vertAlign w:val="superscript"/>', "<w:dstrike/>", '<w:rFonts w:ascii="Wingdings"/>')
ODF = marked(str, odf_span("up"), odf_span("struck"), odf_span("ticks"))
SLIDE = marked(
    drawn(">"), drawn('baseline="30000">'), drawn('strike="sngStrike">'), drawn('><a:latin typeface="Wingdings"/>')
)
MARKED = {
    "a.docx": lambda: formats.docx(paragraph(marked(*(lambda text, p=p: run(text, p) for p in WORD)))),
    "a.rtf": lambda: formats.rtf(r"10{\super 5} at ${\strike 80}95 {\f2 \'fe}"),
    "a.odt": lambda: formats.odf("text", f"<text:p>{ODF}</text:p>", ODF_STYLES),
    "a.ods": lambda: formats.odf("spreadsheet", formats.odf_table([[ODF]]), ODF_STYLES),
    "a.odp": lambda: formats.odf(
        "presentation", f"<draw:page><draw:frame><text:p>{ODF}</text:p></draw:frame></draw:page>", ODF_STYLES
    ),
    "a.pptx": lambda: formats.pptx(shape(f"<a:p>{SLIDE}</a:p>")),
    "a.xlsx": rich_xlsx,
    "a.xls": rich_xls,
    "xml.xls": lambda: formats.xml_workbook(
        formats.xml_rows([['10<Sup>5</Sup> at $<S>80</S>95 <Font Face="Wingdings">þ</Font>']])
    ),
    "a.html": lambda: PAGE,
    "classes.html": lambda: f"<style>{CSS}</style>{CLASSES}",
    "a.md": lambda: PAGE,
    "a.epub": lambda: formats.epub(CLASSES, css=CSS),
    "a.eml": lambda: formats.eml(PAGE),
    "a.msg": lambda: formats.msg(PAGE),
}
PRICES = [["Item", "Cost", "Off"], ["Old lamp", 9, 0.5], ["Lamp", 17.35, 0.15]]


def hiding_xlsx(filtered=False):
    book = openpyxl.Workbook()
    page = book.active
    for row in PRICES:
        page.append(row)
    page["C3"].number_format = "0%"
    page.row_dimensions[2].hidden = page.column_dimensions["B"].hidden = True
    if filtered:
        page.auto_filter.ref = "A1:C3"
        page.auto_filter.add_filter_column(0, ["Lamp"])
    return files.saved(book.save)


def hiding_xls():
    book = xlwt.Workbook()
    page = book.add_sheet("Sheet1")
    page.header_str = page.footer_str = b""
    for y, x, value in files.filled(PRICES):
        page.write(y, x, value, xlwt.easyxf(num_format_str="0%" if x == 2 else "General"))
    page.row(1).hidden = page.col(1).hidden = True
    return files.saved(book.save)


def hiding_xml():
    rows = formats.xml_rows(PRICES[:1]) + formats.xml_rows(PRICES[1:]).replace("<Row>", '<Row ss:Hidden="1">', 1)
    columns = '<Column ss:Index="2" ss:Hidden="1"/><Column ss:StyleID="a"/>'
    return formats.xml_workbook(columns + rows, '<Style ss:ID="a"><NumberFormat ss:Format="0%"/></Style>')


def hiding_ods():
    head, first, second, third = formats.odf_table(PRICES).replace("0.15", "15%").split("<table:table-row>")
    columns = '<table:table-column/><table:table-column table:visibility="collapse"/>'
    rows = f'<table:table-row>{first}<table:table-row table:visibility="collapse">{second}<table:table-row>{third}'
    return formats.odf("spreadsheet", head + columns + rows)
