"""Office files in, and the right answer out to the right people."""

import pytest

from tests.support import files
from tests.support.embedder import EmbeddingServer
from yizhan.core.readers import groups_audience
from yizhan.plugins.knowledge.api import open_library

PAY_BANDS = [["Role", "Salary ceiling"], ["Senior engineer", 48500], ["Designer", 31000]]
PAY_QUESTION = "what is the salary ceiling of a senior engineer?"


def leaks(text):
    return "48500" in text or "pay-bands" in text


async def test_good_files_go_in_beside_a_damaged_one_though_the_embedder_takes_few_at_a_time(product, tmp_path):
    (folder := tmp_path / "drive").mkdir()
    parts = [["Item", "Shelf"], *([f"bolt {n}", n] for n in range(30)), ["automobile", 77]]
    (folder / "stock.xlsx").write_bytes(files.xlsx(parts))
    (folder / "leave.DOCX").write_bytes(files.docx("# Leave", "Staff get 12 days of leave."))
    (folder / "broken.pdf").write_bytes(b"%PDF-1.7\n1 0 obj\n<< /Type /Cat")
    async with EmbeddingServer(largest_batch=10) as embedder:
        product.configure(embedding=embedder.settings(), search={"reranker": {"model": "none"}})
        added = await product.call("kb", "add", folder)
        found = await product.call("kb", "search", "--json", "-k", "1", "-", stdin="car\n\ndays of leave\n")
    assert (added.code, "2 added, 1 failed" in added.out) == (1, True)
    assert "Failed: broken.pdf: " in added.err
    by_meaning, blank, by_words = (line["hits"] for line in found.lines)
    assert [(hit["document"], hit["where"]) for hit in by_meaning] == [("stock.xlsx", "Sheet1, row 32")]
    assert (blank, [hit["document"] for hit in by_words]) == ([], ["leave.DOCX"])

    (listed,) = (await product.call("kb", "list", "--json")).lines
    assert [(each["document"], each["passages"]) for each in listed["documents"]] == [
        ("broken.pdf", 0),
        ("leave.DOCX", 1),
        ("stock.xlsx", 31),
    ]
    assert "damaged" in listed["documents"][0]["failures"][0]["problem"]


async def test_a_rate_is_read_from_its_own_row_of_a_table_with_merged_cells(drive):
    drive.write("差旅.xlsx", files.xlsx(files.ALLOWANCE, files.ALLOWANCE_MERGES, "住宿"))
    await drive.add()
    reply = await drive.world.ada.asks("其他人员去太原出差，住宿费标准是多少？")
    assert "其他人员: 350" in reply
    assert "差旅.xlsx · 住宿, 第 6 行" in reply
    assert "380" not in reply
    assert "不知道" in await drive.world.bo.asks("其他人员去拉萨出差，住宿费标准是多少？")


async def test_a_restricted_sheet_reaches_its_group_and_nobody_else(drive):
    world = drive.world
    drive.write("pay-bands.xlsx", files.xlsx(PAY_BANDS))
    drive.write("open.md", "Salary is paid on the 10th.")
    await drive.add("pay-bands.xlsx", groups_audience(["hr"]))
    await drive.add()
    for speaker, group in [(world.ada, None), (world.ada, "all"), (world.hana, "all")]:
        for text in (PAY_QUESTION, "/why"):
            await speaker.asks(text, group=group)
    assert len(world.received("ada")) == 2
    assert world.received("all")
    assert not leaks(" ".join(world.received("ada") + world.received("all")))
    assert "48500" in world.hana.received[0]

    await world.configure(people=world.config["people"] | {"chats": {"sim:hr-room": ["hr"]}})
    assert "48500" in await world.hana.asks(PAY_QUESTION, group="hr-room")


async def test_a_restricted_sheet_is_in_no_prompt_for_an_outsider(start_world):
    world = await start_world(model=True, config={"people": {"groups": {"hr": ["sim:hana"]}}})
    async with open_library(world.space) as library:
        await library.put("upload:pay-bands.xlsx", "pay-bands.xlsx", files.xlsx(PAY_BANDS), groups_audience(["hr"]))
    for speaker in (world.ada, world.hana):
        world.model.will_say("Noted.")
        await speaker.asks(PAY_QUESTION)
    assert [leaks(request.text) for request in world.model.requests] == [False, True]


@pytest.mark.slow
async def test_the_commands_work_beside_a_running_server(product, tmp_path):
    (folder := tmp_path / "drive").mkdir()
    (folder / "tea.md").write_text("Tea costs 3 yuan.\x1b[2J")
    product.configure(people={"groups": {"hr": ["sim:hana"]}}, knowledge={"watch_seconds": 1})
    server = await product.serve()

    refused = await product.call("kb", "add", folder, "--audience", "HR")
    assert (refused.code, "no group 'HR'. Use hr" in refused.err) == (1, True)
    added = await product.call("kb", "add", folder, "--audience", "hr", "--watch")
    assert (added.code, added.out) == (0, f"{folder}: 1 added. Now 1 document for hr.\n")

    (folder / "milk.md").write_text("Milk costs 1 yuan.")
    await server.logs("1 files read")
    assert "2 documents for everyone" in (await product.call("kb", "audience", folder, "everyone")).out
    found = (await product.call("kb", "search", "costs")).out
    assert ("Milk costs" in found, "Tea costs" in found, "\x1b" in found) == (True, True, False)
    assert "2 documents removed" in (await product.call("kb", "remove", folder)).out
