"""Builds files of every format that is not PDF, from the markup that office programs write."""

import json
import struct
from email.message import EmailMessage

from tests.support import files

_OFFICE = "http://schemas.openxmlformats.org"
_LINKS = f"{_OFFICE}/officeDocument/2006/relationships"
_NAMESPACES = {
    "w": f"{_OFFICE}/wordprocessingml/2006/main",
    "m": f"{_OFFICE}/officeDocument/2006/math",
    "a": f"{_OFFICE}/drawingml/2006/main",
    "c": f"{_OFFICE}/drawingml/2006/chart",
    "p": f"{_OFFICE}/presentationml/2006/main",
    "r": _LINKS,
    **{name: f"urn:oasis:names:tc:opendocument:xmlns:{name}:1.0" for name in ("office", "style", "text", "table")},
    **{name: f"urn:oasis:names:tc:opendocument:xmlns:{name}:1.0" for name in ("draw", "svg", "presentation")},
    "xlink": "http://www.w3.org/1999/xlink",
}
XMLNS = " ".join(f'xmlns:{prefix}="{address}"' for prefix, address in _NAMESPACES.items())


def element(tag, content=""):
    return f"<{tag} {XMLNS}>{content}</{tag}>"


def relationships(*links):
    """Each is a kind and a target, which is its id too."""
    listed = "".join(
        f'<Relationship Id="{target}" Type="{_LINKS}/{kind}" Target="{target}"'
        + (' TargetMode="External"/>' if kind == "hyperlink" else "/>")
        for kind, target in links
    )
    return f'<Relationships xmlns="{_OFFICE}/package/2006/relationships">{listed}</Relationships>'


def run(text, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


def paragraph(content, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr>{content if content.startswith('<') else run(content)}</w:p>"


def docx(body, links=(), **parts):
    """A part is named by its kind, such as `styles`, which also gives its id: `styles.xml`."""
    return files.zip_of(
        {
            "_rels/.rels": relationships(("officeDocument", "word/document.xml")),
            "word/_rels/document.xml.rels": relationships(*links, *((kind, f"{kind}.xml") for kind in parts)),
            "word/document.xml": element("w:document", f"<w:body>{body}</w:body>"),
            **{f"word/{kind}.xml": element(f"w:{kind}", content) for kind, content in parts.items()},
        }
    )


def shape(content, left=0, top=0, width=100, height=20):
    content = content if content.startswith("<") else f"<a:p><a:r><a:t>{content}</a:t></a:r></a:p>"
    frame = f'<a:xfrm><a:off x="{left}" y="{top}"/><a:ext cx="{width}" cy="{height}"/></a:xfrm>'
    return f"<p:sp><p:spPr>{frame}</p:spPr><p:txBody>{content}</p:txBody></p:sp>"


def pptx(*slides):
    names = [f"slide{number}.xml" for number in range(len(slides))]
    order = "".join(f'<p:sldId id="1" r:id="{name}"/>' for name in names)
    return files.zip_of(
        {
            "_rels/.rels": relationships(("officeDocument", "ppt/presentation.xml")),
            "ppt/_rels/presentation.xml.rels": relationships(*(("slide", name) for name in names)),
            "ppt/presentation.xml": element(
                "p:presentation", f'<p:sldIdLst>{order}</p:sldIdLst><p:sldSz cx="1000" cy="1000"/>'
            ),
            **{f"ppt/{name}": element("p:sld", shapes) for name, shapes in zip(names, slides, strict=True)},
        }
    )


def odf(kind, body, styles=""):
    content = f"<office:automatic-styles>{styles}</office:automatic-styles>"
    content += f"<office:body><office:{kind}>{body}</office:{kind}></office:body>"
    mimetype = f"application/vnd.oasis.opendocument.{kind}"
    return files.zip_of({"mimetype": mimetype, "content.xml": element("office:document-content", content)})


def odf_table(rows, name="Sheet1"):
    cells = ("".join(f"<table:table-cell><text:p>{value}</text:p></table:table-cell>" for value in row) for row in rows)
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in cells)
    return f'<table:table table:name="{name}">{body}</table:table>'


def xml_workbook(table, styles=""):
    namespace = "urn:schemas-microsoft-com:office:spreadsheet"
    sheet = f'<Worksheet ss:Name="Sheet1"><Table>{table}</Table></Worksheet>'
    return f'<Workbook xmlns="{namespace}" xmlns:ss="{namespace}"><Styles>{styles}</Styles>{sheet}</Workbook>'.encode()


def xml_rows(rows):
    def box(value):
        return f'<Cell><Data ss:Type="{"String" if isinstance(value, str) else "Number"}">{value}</Data></Cell>'

    return "".join(f"<Row>{''.join(map(box, row))}</Row>" for row in rows)


def rtf(body):
    fonts = r"{\fonttbl{\f0 Arial;}{\f1\fcharset134 SimSun;}{\f2\fcharset2 Wingdings;}}"
    return rf"{{\rtf1\ansi\deff0{fonts}{body}}}".encode()


def rtf_table(rows):
    edges = "".join(rf"\cellx{1000 * (column + 1)}" for column in range(len(rows[0])))
    cells = ("".join(rf"\intbl {value}\cell" for value in row) for row in rows)
    return "".join(rf"\trowd{edges}{row}\row" for row in cells) + r"\pard "


def html_table(rows):
    return f"<table>{''.join('<tr>' + ''.join(f'<td>{value}' for value in row) for row in rows)}</table>"


def eml(page, attachments=()):
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = "hr@example.com", "all@example.com", "年假"
    message.set_content("Open this in a program that shows pages.")
    message.add_alternative(page, subtype="html")
    message.set_boundary("forms")
    for name, data in attachments:
        message.add_attachment(data, "application", "octet-stream", filename=name)
        message.set_boundary("parts")
    return message.as_bytes()


def epub(*pages, css=""):
    items = "".join(f'<item id="{n}" href="text/{n}.xhtml"/>' for n in range(len(pages)))
    order = "".join(f'<itemref idref="{n}"/>' for n in range(len(pages)))
    head = '<html><head><title/><link rel="stylesheet" href="../a.css"/></head><body>'
    return files.zip_of(
        {
            "META-INF/container.xml": '<container><rootfile full-path="b/c.opf"/></container>',
            "b/c.opf": f"<package><manifest>{items}</manifest><spine>{order}</spine></package>",
            "b/a.css": css,
            **{f"b/text/{n}.xhtml": f"{head}{page}</body></html>" for n, page in reversed(list(enumerate(pages)))},
        }
    )


def ole(streams):
    """A compound file. Every stream is padded to 4,096 bytes, below which it would go into a store of its own."""
    end, free = 0xFFFFFFFE, 0xFFFFFFFF
    table, sectors = [], []

    def store(data):
        count = -(-len(data) // 512)
        table.extend([*range(len(table) + 1, len(table) + count), end])
        sectors.append(data.ljust(512 * count, b"\0"))
        return len(table) - count

    def entry(name, kind, right, child, start, size):
        named = struct.pack("<64sHBB", name.encode("utf-16-le"), 2 * len(name) + 2, kind, 1)
        return named + struct.pack("<3L36xLQ", free, right, child, start, size)

    directory = entry("Root Entry", 5, free, 1, end, 0)
    for number, (name, data) in enumerate(streams.items(), 1):
        data = data.ljust(4096, b"\0")
        directory += entry(name, 2, number + 1 if number < len(streams) else free, free, store(data), len(data))
    first, own = store(directory), range(len(table), len(table) + len(table) // 127 + 1)
    table += [0xFFFFFFFD] * len(own)
    header = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + struct.pack("<16x5H10x", 0x3E, 3, 0xFFFE, 9, 6)
    header += struct.pack(f"<8L{len(own)}L", len(own), first, 0, 4096, end, 0, end, 0, *own)
    listed = struct.pack(f"<{len(table)}L", *table).ljust(512 * len(own), b"\xff")
    return header.ljust(512, b"\xff") + b"".join(sectors) + listed


def msg(page):
    texts = {"0037": "年假", "0C1A": "HR"}
    streams = {f"__substg1.0_{key}001F": text.encode("utf-16-le") for key, text in texts.items()}
    return ole({"__properties_version1.0": b"", **streams, "__substg1.0_10130102": page.encode()})


def _rows(count):
    return [["City", "Cap", "Share"], *([f"Town {n}", 100 + n, n / 8] for n in range(count))]


def _sentences(count):
    return [f"Staff of grade {n} get {n % 30} days of leave, and must ask their manager first" for n in range(count)]


def _page(count):
    items = "".join(f"<li>{text}<s>old</s> 10<sup>5</sup>" for text in _sentences(count))
    return f"<style>.x{{display:none}}</style><h1>Leave</h1><p class=x>x<ol>{items}</ol>{html_table(_rows(count))}"


def _word(count):
    level = '<w:lvl w:ilvl="0"><w:numFmt w:val="decimal"/><w:lvlText w:val="%1."/></w:lvl>'
    numbering = f'<w:abstractNum w:abstractNumId="0">{level}</w:abstractNum>'
    numbering += '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
    numbered = '<w:numPr><w:numId w:val="1"/></w:numPr>'
    body = "".join(paragraph(run(text) + run("old", "<w:strike/>"), numbered) for text in _sentences(count))
    rows = ("".join(f"<w:tc>{paragraph(str(value))}</w:tc>" for value in row) for row in _rows(count))
    return docx(f"{body}<w:tbl>{''.join(f'<w:tr>{row}</w:tr>' for row in rows)}</w:tbl>", numbering=numbering)


def _excel(count):
    import openpyxl

    book = openpyxl.Workbook()
    for number, row in enumerate(_rows(count), 1):
        book.active.append(row)
        book.active.cell(number, 3).number_format = "0.0%"
    return files.saved(book.save)


def _each(template, count):
    return "".join(template.replace("…", text) for text in _sentences(count))


def _records(count):
    return [{"city": city, "caps": {"hotel": cap}, "shares": [share]} for city, cap, share in _rows(count)]


SAMPLES = {
    "a.txt": lambda n: _each("…\n", n).encode(),
    "zh.txt": lambda n: ('员工每年享有十天带薪年假。"未休完的年假在次年三月底作废\n' * n).encode(),
    "a.md": lambda n: (_each("… *now* &amp; <b>here</b>\n", n) + _each("\n# Leave\n\n1. … ~~old~~\n", n)).encode(),
    "a.html": lambda n: _page(n).encode(),
    "a.csv": lambda n: "\n".join(",".join(map(str, row)) for row in _rows(n)).encode(),
    "a.json": lambda n: json.dumps({"rates": _records(n)}).encode(),
    "a.jsonl": lambda n: "\n".join(map(json.dumps, _records(n))).encode(),
    "a.docx": _word,
    "a.rtf": lambda n: rtf(_each(r"… {\strike old}\u24180?{\f1 \'bc\'d9}\par ", n) + rtf_table(_rows(n))),
    "a.odt": lambda n: odf(
        "text",
        f"<text:list>{_each('<text:list-item><text:p>…</text:p></text:list-item>', n)}"
        f"</text:list>{odf_table(_rows(n))}",
    ),
    "a.pptx": lambda n: pptx(*(shape(text) + shape("Ask", 200) + shape("HR", 200, 50) for text in _sentences(n))),
    "a.odp": lambda n: odf(
        "presentation", _each("<draw:page><draw:frame><text:p>…</text:p></draw:frame></draw:page>", n)
    ),
    "a.xlsx": _excel,
    "a.xls": lambda n: files.xls(_rows(n)),
    "xml.xls": lambda n: xml_workbook(xml_rows(_rows(n))),
    "a.ods": lambda n: odf("spreadsheet", odf_table(_rows(n))),
    "a.eml": lambda n: eml(_page(n)),
    "a.msg": lambda n: msg(_page(n)),
    "a.epub": lambda n: epub(*(f"<h1>Leave</h1><p>{text}</p>" for text in _sentences(n))),
    "a.zip": lambda n: files.zip_of({f"{number}.html": f"<p>{text}" for number, text in enumerate(_sentences(n))}),
}
"""A file of each format, given how many paragraphs or rows it is to have."""
