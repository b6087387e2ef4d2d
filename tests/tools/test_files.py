import os

import pytest

from tests.support.tools import approved_call, call, calls
from yizhan.plugins.workspace import paths
from yizhan.plugins.workspace.api import sandbox_of
from yizhan.tools.tool import ToolError


@pytest.mark.parametrize(
    "path", ["../out/a", "x/../../out/a", "{out}/a", "folder/a", "folder/new/a", "file", "pipe", "", "a\0", "n" * 300]
)
def test_no_path_leads_out_of_its_folder(tmp_path, path):
    root, out = tmp_path / "root", tmp_path / "out"
    root.mkdir()
    out.mkdir()
    (out / "a").write_text("kept")
    (root / "folder").symlink_to(out)
    (root / "file").symlink_to(out / "a")
    os.mkfifo(root / "pipe")
    with pytest.raises(ToolError):
        paths.read(root, path.format(out=out))
    with pytest.raises(ToolError):
        paths.write(root, path.format(out=out), b"changed")
    assert [(each.name, each.read_text()) for each in out.iterdir()] == [("a", "kept")]


async def test_files_are_written_edited_listed_viewed_and_sent(world):
    *_, twice, _, listed, viewed, _ = await calls(
        world,
        world.ada,
        ("write_file", {"path": "报告/a.csv", "text": "item,cost\r\ntea,33\r\n"}),
        ("edit_file", {"path": "报告/a.csv", "old": "3", "new": "4"}),
        ("edit_file", {"path": "报告/a.csv", "old": "33", "new": "5"}),
        ("list_files", {"path": "报告"}),
        ("view_file", {"path": "报告/a.csv"}),
        ("send_file", {"path": "报告/a.csv"}),
        group="team",
    )
    assert "occurs 2 times" in twice and listed == "a.csv (18 bytes)" and "tea" in viewed
    assert [(file.name, file.data) for file in world.files("ada")] == [("a.csv", b"item,cost\r\ntea,5\r\n")]
    assert world.files("team") == []


async def test_files_pass_between_the_workspace_and_shared_folders_only(world, tmp_path):
    for name in ("inbox", "outbox"):
        (tmp_path / name).mkdir()
    (tmp_path / "inbox" / "a.txt").write_text("hello")
    folders = {"in": {"path": str(tmp_path / "inbox")}, "out": {"path": str(tmp_path / "outbox"), "writable": True}}
    await world.configure(tools={"folders": folders})

    assert await call(world, world.ada, "list_host_files", folder="in") == "a.txt (5 bytes)"
    await call(world, world.ada, "import_file", folder="in", path="a.txt", to="b.txt")
    assert "not a shared" in await approved_call(world, world.ada, 1, "export_file", path="b.txt", folder="in", to="c")
    await approved_call(world, world.ada, 2, "export_file", path="b.txt", folder="out", to="new/c.txt")
    assert (tmp_path / "outbox" / "new" / "c.txt").read_text() == "hello"


async def test_erasing_a_person_removes_their_files_calls_and_plans(world):
    await call(world, world.ada, "write_file", path="a/PLUM.txt", text="x")
    await call(world, world.ada, "update_plan", items=[{"text": "PLUM", "state": "todo"}])
    held = await world.export("sim:ada")

    assert str([held[part] for part in ("tool_calls", "subtasks", "workspace")]).count("PLUM") == 3
    await world.erase("sim:ada")
    assert "PLUM" not in str(await world.export("sim:ada"))
    assert not sandbox_of(world.space).workspace_path("sim:ada").exists()
