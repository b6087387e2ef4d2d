"""Making small PDFs, and reading them in this process."""

from io import BytesIO

from reportlab.pdfgen.canvas import Canvas

from yizhan.documents import pdf
from yizhan.documents.outline import Outline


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


RATES = [["City", "Hotel", "Meals"], ["Oslo", "200", "45"], ["Rome", "150", "38"]]
RATE_ROWS = ["City: Oslo; Hotel: 200; Meals: 45", "City: Rome; Hotel: 150; Meals: 38"]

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
"""Arguments for `written`, one for each way of hiding text."""
