"""Spreadsheets, documents and charts, made in real bubblewrap."""

from io import BytesIO

import docx
import openpyxl
import pytest
from PIL import Image

from tests.support.programs import need_program
from tests.support.tools import OWNER

REPORT = """
import docx, openpyxl, matplotlib.pyplot as plt
book = openpyxl.load_workbook("received/销售.xlsx")
cities, sales = zip(*book.active.values)
book.active.append(["合计", sum(sales)])
book.save("total.xlsx")
plt.bar(cities, sales)
plt.savefig("chart.png")
report = docx.Document()
report.add_paragraph(f"Total: {sum(sales)}")
report.add_picture("chart.png")
report.save("report.docx")
"""


@pytest.fixture
async def world(start_world):
    need_program("bwrap")
    return await start_world(model=True, config=OWNER)


@pytest.mark.slow
async def test_a_spreadsheet_from_the_chat_comes_back_with_a_chart_and_a_report(world):
    book, saved = openpyxl.Workbook(), BytesIO()
    for row in (["杭州", 30], ["Leeds", 12]):
        book.active.append(row)
    book.save(saved)
    sending = [("send_file", {"path": name}) for name in ("total.xlsx", "chart.png", "report.docx")]
    world.model.will_call(("save_received_files", {}), ("run_python", {"code": REPORT}), *sending)
    world.model.will_say("Here they are.")

    await world.ada.asks(
        "add it up and chart it", attachments=(await world.attachment("file", saved.getvalue(), "销售.xlsx"),)
    )

    # Without a Chinese font, matplotlib would warn here.
    assert world.model.requests[-1].tool_results[1] == "It printed nothing."
    total, chart, report = (BytesIO(file.data) for file in world.files("ada"))
    assert list(openpyxl.load_workbook(total).active.values)[-1] == ("合计", 42)
    assert Image.open(chart).format == "PNG" and docx.Document(report).paragraphs[0].text == "Total: 42"
    assert "matplotlib" not in await world.ada.calls("shell", command="ls -AR")


@pytest.mark.slow
async def test_it_is_found_and_its_libraries_cannot_be_changed(world):
    for query in ("make an excel spreadsheet", "draw chart", "word document"):
        assert "run_python" in await world.ada.calls("find_tools", query=query)
    code = "import docx, os; print(bool(os.statvfs(docx.__file__).f_flag & os.ST_RDONLY))"
    assert await world.ada.calls("run_python", code=code) == "True\n"
    assert "may not use" in await world.bo.calls("run_python", code="print(1)")
