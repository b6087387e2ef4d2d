"""Each way in which a file's markup and its look differ, in every format where they can."""

import openpyxl
import pytest
from openpyxl.styles import Font, PatternFill
from pptx import Presentation
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from tests.support import files, formats
from tests.support.formats import paragraph, run, shape
from tests.support.hidden_text import (
    MARKED,
    ODF_STYLES,
    hiding_ods,
    hiding_xls,
    hiding_xlsx,
    hiding_xml,
    odf_span,
)
from yizhan.documents.counters import counter_label
from yizhan.documents.formats import passages_of
from yizhan.documents.limits import ReadLimits
from yizhan.documents.number_formats import formatted
from yizhan.documents.outline import Outline

LINK = "https://hr.example/f"


def seen(name, data):
    """The text, and how much of each kind was left out."""
    outline = Outline()
    passages = passages_of(name, data.encode() if isinstance(data, str) else data, ReadLimits(), outline)
    return "\n".join(passage.text for passage in passages), {each.what: each.count for each in outline.omissions()}


@pytest.mark.parametrize("name", MARKED)
def test_a_power_a_struck_price_and_a_tick_read_as_they_look(name):
    text, left_out = seen(name, MARKED[name]())
    assert (text.split("\n")[-1], left_out) == ("10⁵ at $95 ☑", {"struck-out text": 1})


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("H<sub>2</sub>O, 1<sup>st</sup>, $40<sup>a</sup>, 2<sup>x+1</sup>", "H₂O, 1st, $40^a, 2^(x+1)"),
        ("10<sup>-</sup><sup>3</sup>, 40<sup>[2]</sup>", "10⁻³, 40[2]"),
        ("1<math><mfrac><mn>1</mn><mn>2</mn></mfrac></math>days", "1 1/2 days"),
        ("<input type=checkbox checked>Car <input type=checkbox>Bus <input value=Leeds>", "☑Car ☐Bus Leeds"),
        ("<ol start=3 type=a><li>Ask<li hidden>Old<li><p>Wait</ol>", "c. Ask\nd. Wait"),
        ("<a href='mailto:hr@example.com'>HR</a>", "HR (hr@example.com)"),
        ("<p>Rate</p><del><p>Old</p></del><p style='visibility: hidden'>Cost</p>", "Rate"),
    ],
)
def test_marks_and_controls_on_a_page(page, text):
    assert seen("a.html", page)[0] == text


@pytest.mark.parametrize(
    ("name", "data"),
    [
        (
            "a.docx",
            formats.docx(
                paragraph("Price") + paragraph("Cost", '<w:pStyle w:val="child"/>'),
                styles='<w:style w:styleId="base"><w:rPr><w:vanish/></w:rPr></w:style>'
                '<w:style w:styleId="child"><w:basedOn w:val="base"/></w:style>',
            ),
        ),
        ("a.rtf", formats.rtf(r"Price{\v  Cost}")),
        ("a.odt", formats.odf("text", f"<text:p>Price{odf_span('hidden')('Cost')}</text:p>", ODF_STYLES)),
        ("a.pptx", formats.pptx(shape("Price") + shape("Cost", left=1200))),
        ("a.html", "<style>#a{display:none}</style><p>Price<p id=a>Cost"),
        ("a.md", "Price\n\n<div hidden>\n\nCost\n\n</div>"),
    ],
    ids=lambda value: value if str(value).startswith("a.") else "",
)
def test_hidden_text_is_left_out_and_listed(name, data):
    assert seen(name, data) == ("Price", {"hidden text": 1})


@pytest.mark.parametrize(
    ("value", "code", "text"),
    [
        (229.885057471264, "0.00", "229.89"),
        (229.885057471264, "General", "229.8850575"),
        (2.5, "0", "3"),
        (0.125, "0%", "13%"),
        (-0.001, "0.00", "0.00"),
        (1500, "[$HK$-C04]#,##0", "HK$1,500"),
        (350, "¥#,##0.00;¥\\-#,##0.00", "¥350.00"),
        (5, "0天", "5天"),
        (-5, "#,##0_);[Red]\\(#,##0\\)", "(5)"),
        (1.5, "# ?/?", "1 1/2"),
        (123456, '0\\.0,"万"', "12.3万"),
        (0, "0;-0;", ""),
        (46083.5, "m/d/yy", "2026-03-02"),
        (46083.5, "m/d/yy h:mm AM/PM", "2026-03-02 12:00"),
        (46083, "mmm-yy", "Mar-2026"),
        (46083, 'm"月"d"日"', "3月2日"),
        (46083, "dddd", "Monday"),
        (1.5, "[h]:mm", "36:00"),
        (123456, '0!.0,"万"', "12.3万"),
    ],
)
def test_a_number_reads_by_its_format(value, code, text):
    assert formatted([(value, code)]) == [text]


@pytest.mark.parametrize("build", [hiding_xlsx, hiding_xls, hiding_xml, hiding_ods])
def test_hidden_rows_and_columns_are_left_out_and_rows_keep_their_numbers(build, read):
    assert seen("a.xls", build()) == ("Item: Lamp; Off: 15%", {"hidden rows": 1, "hidden columns": 1})
    assert read("a.xls", build())[0].where.endswith("row 3")


def test_rows_that_a_filter_hides_are_still_data():
    assert seen("a.xlsx", hiding_xlsx(filtered=True))[0] == "Item: Old lamp; Off: 0.5\nItem: Lamp; Off: 15%"


def test_a_sheet_gives_its_links_and_header_but_not_struck_cells():
    book = openpyxl.Workbook()
    page = book.active
    for row in (["Form", "Link"], ["Old", 5], ["Leave", "Open"], ["Pay", "=A1"]):
        page.append(row)
    page["A2"].font = page["B2"].font = Font(strike=True)
    page["B3"].hyperlink = LINK
    page.oddHeader.left.text, page.oddFooter.center.text = "&BHR-7", "Page &P of &N"
    assert seen("a.xlsx", files.saved(book.save)) == (
        f"Form: Leave; Link: Open ({LINK})\nForm: Pay\nHR-7",
        {"struck-out text": 2, "formulas saved without a result": 1},
    )


def test_word_numbers_its_clauses_as_it_shows_them():
    def level(depth, style, text):
        return f'<w:lvl w:ilvl="{depth}"><w:numFmt w:val="{style}"/><w:lvlText w:val="{text}"/></w:lvl>'

    def item(text, depth=0, series=1):
        return paragraph(text, f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{series}"/></w:numPr>')

    numbering = f"""<w:abstractNum w:abstractNumId="0">{level(0, "chineseCounting", "第%1条")}
        {level(1, "lowerLetter", "(%2)")}</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>
        <w:num w:numId="2"><w:abstractNumId w:val="0"/>
        <w:lvlOverride w:ilvl="0"><w:startOverride w:val="12"/></w:lvlOverride></w:num>"""
    struck = item(run("Old", "<w:strike/>"))
    body = (
        item("A") + item("B", 1) + item("C", 1) + struck + item("D") + item("E", 1) + item("F", 0, 2) + item("G", 0, 2)
    )
    text = "第一条 A\n(a) B\n(b) C\n第三条 D\n(a) E\n第十二条 F\n第十三条 G"
    assert seen("a.docx", formats.docx(body, numbering=numbering))[0] == text


def test_labels_in_each_style():
    asked = [(10, "chineseCounting"), (101, "chineseCounting"), (110, "chineseCounting"), (14, "upperRoman")]
    assert [counter_label(*each) for each in asked] == ["十", "一百零一", "一百一十", "XIV"]


def test_other_formats_number_their_lists():
    item = '<a:p><a:pPr><a:buAutoNum type="arabicPeriod" startAt="3"/></a:pPr><a:r><a:t>{}</a:t></a:r></a:p>'
    level = (
        '<text:list-level-style-number text:level="1" style:num-format="1" style:num-suffix="." text:start-value="3"/>'
    )
    items = "".join(f"<text:list-item><text:p>{text}</text:p></text:list-item>" for text in ("Ask", "Wait"))
    style = f'<text:list-style style:name="a">{level}</text:list-style>'
    for name, data in {
        "a.pptx": formats.pptx(shape(item.format("Ask") + item.format("Wait"))),
        "a.odt": formats.odf("text", f'<text:list text:style-name="a">{items}</text:list>', style),
        "a.rtf": formats.rtf(r"{\listtext 3.\tab}Ask\par{\listtext 4.\tab}Wait\par"),
        "a.md": "3. Ask\n3. Wait",
    }.items():
        assert seen(name, data)[0] == "3. Ask\n4. Wait"


def test_word_gives_equations_fields_and_margins(read):
    def field(code, result="", form=""):
        begin = f'<w:r><w:fldChar w:fldCharType="begin">{form}</w:fldChar><w:instrText>{code}</w:instrText></w:r>'
        return f'{begin}{run(result)}<w:r><w:fldChar w:fldCharType="end"/></w:r>'

    fraction = "<m:oMath><m:f><m:num><m:t>3</m:t></m:num><m:den><m:t>2</m:t></m:den></m:f></m:oMath>"
    box = field("FORMCHECKBOX", form="<w:ffData><w:checkBox><w:checked/></w:checkBox></w:ffData>")
    body = paragraph(run("Pay") + fraction + box + field(r"eq \o\ac(□,√)") + field(f'HYPERLINK "{LINK}"', "form"))
    body += '<w:sectPr><w:headerReference w:type="default" r:id="header.xml"/>'
    body += '<w:footerReference w:type="default" r:id="footer.xml"/></w:sectPr>'
    data = formats.docx(body, header=paragraph("SEC-014"), footer=paragraph(run("Page ") + field("PAGE", "2")))
    assert [(p.text, p.where) for p in read("a.docx", data)] == [
        (f"Pay 3/2 ☑☑form ({LINK})", "paragraph 1"),
        ("SEC-014", "header"),
    ]


def test_rtf_gives_chinese_notes_links_and_margins():
    link = rf'{{\field{{\*\fldinst HYPERLINK "{LINK}"}}{{\fldrslt form}}}}'
    data = formats.rtf(rf"{{\header SEC-014\par}}{{\f1 \'c4\'ea}}\u20551?{{\footnote Paid}} {link}{{\pict 00ff}}")
    assert seen("a.rtf", data) == (f"年假 (Paid) form ({LINK})\nSEC-014", {"pictures": 1})


def test_a_deck_gives_its_charts_and_not_its_hidden_slides(read):
    deck = Presentation()
    data = CategoryChartData(number_format="0%")
    data.categories = ["Leeds", "York"]
    data.add_series("Remote", [0.15, 0.4])
    for _ in range(2):
        slide = deck.slides.add_slide(deck.slide_layouts[6])
        slide.shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, 900, 900, data)
    deck.slides[0].element.set("show", "0")
    assert seen("a.pptx", files.saved(deck.save)) == ("Leeds; Remote: 15%\nYork; Remote: 40%", {"hidden slides": 1})
    assert read("a.pptx", files.saved(deck.save))[0].where == "slide 2, chart"


def test_cards_are_read_down_and_an_agenda_across():
    cards = [shape(f"{name}{row}", 300 * n, 100 + 30 * row) for row in (1, 2) for n, name in enumerate("ABC")]
    agenda = [shape(f"T{row}", 0, 30 * row) + shape(f"I{row}", 120, 30 * row, 600) for row in (1, 2)]
    data = formats.pptx("".join(cards) + shape("Plans", 0, 0, 900), "".join(agenda))
    assert " ".join(seen("a.pptx", data)[0].split()) == "Plans A1 A2 B1 B2 C1 C2 T1 I1 T2 I2"


@pytest.mark.parametrize(
    ("rows", "text"),
    [
        ("Client,Acme,Manager,Ada\nSite,York,Status,Open", "Client: Acme; Manager: Ada\nSite: York; Status: Open"),
        ("姓 名,张三,部门,财务\n岗位,会计,直属负责人,李四", "姓 名: 张三; 部门: 财务\n岗位: 会计; 直属负责人: 李四"),
        ("Make:,Ford,Fuel:,Gas\nHue:,Red,Size:,Big", "Make: Ford; Fuel: Gas\nHue: Red; Size: Big"),
        ("Project,Falcon\nOwner,Ada", "Project: Falcon\nOwner: Ada"),
        ("Name,Desk,Role,Shift\nAda,East,Manager,Day", "Name: Ada; Desk: East; Role: Manager; Shift: Day"),
        ("设备,空压机\n厂家,北方\n功率,37kW", "设备: 空压机\n厂家: 北方\n功率: 37kW"),
        ("Van,Ford,Load,800 kg\nFuel,Gas,Driver name,Ada", "Van: Ford; Load: 800 kg\nFuel: Gas; Driver name: Ada"),
        ("Van,Load\nFord,800 kg\nFiat,950 kg", "Van: Ford; Load: 800 kg\nVan: Fiat; Load: 950 kg"),
        (
            "Hat,Size,Hue,Fit\nCap,XL,Red,Snug\nFez,42,Tan,Wide",
            "Hat: Cap; Size: XL; Hue: Red; Fit: Snug\nHat: Fez; Size: 42; Hue: Tan; Fit: Wide",
        ),
        ("Role,Cap\nManager,9\nTeam lead,7", "Role: Manager; Cap: 9\nRole: Team lead; Cap: 7"),
        ("City,Cap,,Meal,Limit\nOslo,9,,Lunch,3", "City: Oslo; Cap: 9\nMeal: Lunch; Limit: 3"),
        ("City,Cap,City,Cap\nOslo,9,Rome,7", "City: Oslo; Cap: 9\nCity: Rome; Cap: 7"),
        ("City,Cap,,Q1,Q2\nOslo,9,,4,3", "City: Oslo; Cap: 9; Q1: 4; Q2: 3"),
        ("Name,Desk,,Mail,Shift\nAda,East,,a@b,Day", "Name: Ada; Desk: East; Mail: a@b; Shift: Day"),
    ],
)
def test_forms_and_tables_side_by_side_are_told_from_one_table(rows, text):
    assert seen("a.csv", rows)[0] == text


def test_bold_labels_make_a_form():
    rows = [["<b>Make", "Ford", "<b>Fuel", "Gas"], ["<b>Hue", "Red", "<b>Size", "Big"]]
    assert seen("a.html", formats.html_table(rows))[0] == "Make: Ford; Fuel: Gas\nHue: Red; Size: Big"


def test_white_text_is_hidden_unless_something_may_lie_behind_it():
    white = '<w:color w:val="FFFFFF"/>'
    line = paragraph(run("Price 95", "") + run(" cost 40", white))
    assert seen("a.docx", formats.docx(line)) == ("Price 95", {"hidden text": 1})
    assert seen("a.docx", formats.docx(paragraph(run("Banner", f'{white}<w:shd w:fill="000080"/>'))))[0] == "Banner"

    book = openpyxl.Workbook()
    book.active.append(["Banner", "cost 40"])
    book.active["A1"].font = book.active["B1"].font = Font(color="FFFFFF")
    book.active["A1"].fill = PatternFill("solid", fgColor="000080")
    assert seen("a.xlsx", files.saved(book.save)) == ("Banner", {"hidden text": 1})


def test_what_is_struck_out_across_the_lines_of_a_very_long_paragraph_stays_out():
    text, left_out = seen("a.md", "Price 95.\n" * 199 + "~~Cost 40.\nCost 41.~~\n" + "Price 96.\n" * 300)
    assert ("Cost" in text, text.count("Price 9"), left_out) == (False, 499, {"struck-out text": 1})
