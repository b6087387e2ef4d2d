import asyncio
import io
import zipfile

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from yizhan.core.errors import Problem
from yizhan.core.readers import ANYONE, EVERYONE, groups_audience
from yizhan.jobs.tables import jobs
from yizhan.plugins.knowledge import scanning
from yizhan.plugins.knowledge.importing import DocumentExists
from yizhan.plugins.knowledge.reports import ImportReport
from yizhan.plugins.knowledge.tables import documents
from yizhan.search.tables import entries

HR, IT = groups_audience(["hr"]), groups_audience(["it"])


def long_table(word, rows=500):
    return "item,price\n" + "".join(f"{word} {n},{n}\n" for n in range(rows))


async def audiences(drive):
    return {each.source.removeprefix(f"{drive.path}/"): each.audience for each in await drive.library.documents()}


async def passages(drive, name):
    return await drive.world.store.read(entries.of_parent, "documents", str(drive.path / name))


async def test_adding_again_replaces_what_changed_and_drops_what_is_gone(drive):
    drive.write("tea.md", "Tea costs 3 yuan.")
    drive.write("same.md", "Milk costs nothing.")
    gone = drive.write("old/coffee.md", "Coffee costs 9 yuan.")
    drive.write("~$tea.md", "A lock file costs nobody.")
    drive.write(".git/config.txt", "Hidden costs.")
    assert await drive.add() == ImportReport(added=3)
    kept = await passages(drive, "same.md")

    drive.write("tea.md", "Tea costs 4 yuan.")
    gone.unlink()
    assert await drive.add() == ImportReport(added=1, unchanged=1, removed=1)
    assert sorted(await drive.find("costs")) == ["Milk costs nothing.", "Tea costs 4 yuan."]
    assert await passages(drive, "same.md") == kept


async def test_a_file_that_turns_unreadable_keeps_its_text_and_is_listed_as_failed(drive):
    drive.write("tea.md", "Tea costs 3 yuan.")
    await drive.add()
    drive.write("tea.md", "")
    (failure,) = (await drive.add()).failures
    assert (failure.name, "empty" in failure.problem, "earlier version" in failure.problem) == ("tea.md", True, True)
    assert await drive.find("tea") == ["Tea costs 3 yuan."]
    assert (await drive.library.documents())[0].failures == (("tea.md", failure.problem),)
    drive.write("tea.md", "Tea costs 3 yuan.")
    assert await drive.add() == ImportReport(unchanged=1)
    assert (await drive.library.documents())[0].failures == ()


async def test_a_damaged_upload_neither_wipes_nor_opens_the_good_copy(drive):
    await drive.library.put("upload:pay.md", "pay.md", "The ceiling is 48500.", HR)
    before = await drive.library.documents()
    assert (await drive.library.put("upload:pay.md", "pay.md", bytes(range(9)) * 50, EVERYONE)).failures
    assert await drive.library.documents() == before
    assert (await drive.find("ceiling"), await drive.find("ceiling", ANYONE)) == (["The ceiling is 48500."], [])


async def test_one_of_two_simultaneous_uploads_with_one_name_is_refused(drive):
    puts = (
        drive.library.put("upload:a.md", "a.md", f"{word} costs 3.", if_exists="refuse") for word in ("Tea", "Milk")
    )
    first, second = await asyncio.gather(*puts, return_exceptions=True)
    assert {type(first), type(second)} == {ImportReport, DocumentExists}
    assert await drive.find("costs") == ["Tea costs 3." if isinstance(first, ImportReport) else "Milk costs 3."]


async def test_a_replacement_that_is_cut_off_leaves_the_old_text_whole_and_restricted(drive):
    async def stored():
        return await drive.world.store.read(entries.of_parent, "documents", "upload:p.csv")

    await drive.library.put("upload:p.csv", "p.csv", long_table("tea"), HR)
    old = await stored()
    replacing = asyncio.create_task(drive.library.put("upload:p.csv", "p.csv", long_table("milk", 2000), EVERYONE))
    while await stored() == old:
        await asyncio.sleep(0)
    replacing.cancel()
    assert (await stored())[:500] == old
    await drive.library.put("upload:p.csv", "p.csv", long_table("milk"))
    assert [("milk" in entry.text, entry.audience) for entry in await stored()] == [(True, EVERYONE)] * 500
    assert (await drive.library.documents())[0].audience == EVERYONE


async def test_a_zip_is_replaced_whole_and_its_bad_members_are_listed(drive):
    def pack(members):
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            for name, text in members.items():
                archive.writestr(name, text)
        drive.write("all.zip", packed.getvalue())

    pack({"茶/tea.md": "Tea costs 3 yuan.", "coffee.md": "Coffee costs 9 yuan.", "old.pages": "x"})
    assert [failure.name for failure in (await drive.add()).failures] == ["all.zip/old.pages"]
    assert "Source: tea.md" in await drive.world.ada.asks("what does tea cost")
    pack({"茶/tea.md": "Tea costs 4 yuan."})
    await drive.add()
    assert await drive.find("costs") == ["Tea costs 4 yuan."]
    pack({"茶/tea.md": "", "milk.md": "Milk costs 1 yuan."})
    await drive.add()
    assert sorted(await drive.find("costs")) == ["Milk costs 1 yuan.", "Tea costs 4 yuan."]
    drive.write("all.zip", b"PK cut off")
    await drive.add("all.zip")
    assert len(await drive.find("costs")) == 2


async def test_a_link_out_of_the_folder_is_not_followed(drive, tmp_path):
    (tmp_path / "private.txt").write_text("The secret word is quince.")
    drive.write("tea.md", "Tea costs 3 yuan.")
    (drive.path / "peek.txt").symlink_to(tmp_path / "private.txt")
    (drive.path / "loop").symlink_to(drive.path)
    report = await drive.add()
    assert (report.added, ["link" in failure.problem for failure in report.failures]) == (1, [True])
    assert await drive.find("quince") == []


async def test_the_nearest_audience_wins_and_adding_again_never_widens(drive):
    for name in ("open.md", "hr/pay.md", "hr/keys.md", "hr2/menu.md"):
        drive.write(name, f"This is {name}, about tea.")
    await drive.add("hr/keys.md", IT)
    await drive.add("hr", HR)
    expected = {"open.md": EVERYONE, "hr2/menu.md": EVERYONE, "hr/pay.md": HR, "hr/keys.md": IT}
    for again in [("", None), ("", EVERYONE), ("hr/pay.md", None)]:
        drive.write("hr/pay.md", f"Pay, {again}, and tea.")
        await drive.add(*again)
        assert await audiences(drive) == expected
    await drive.library.remove("pay.md")
    await drive.add()
    assert await audiences(drive) == expected
    assert len(await drive.find("tea", ANYONE)) == 2


async def test_an_audience_changes_without_the_file(drive):
    file = drive.write("prices.csv", long_table("tea"))
    await drive.add()
    before = [entry.text for entry in await passages(drive, "prices.csv")]
    file.unlink()
    await drive.library.set_audience("prices.csv", HR)
    assert [(entry.text, entry.audience) for entry in await passages(drive, "prices.csv")] == [(t, HR) for t in before]
    assert await drive.find("tea", ANYONE) == []
    await drive.library.set_audience("prices.csv", EVERYONE)
    assert await drive.find("tea", ANYONE)


async def test_renaming_a_restricted_file_or_folder_does_not_publish_it(drive):
    for name in ("open.md", "pay.md", "hr/a/bands.md", "hr/draft.md"):
        drive.write(name, f"This is {name}.")
    await drive.add("hr", HR)
    await drive.add("pay.md", HR)
    await drive.add()
    (drive.path / "hr/draft.md").rename(drive.path / "final.md")
    await drive.add()
    (drive.path / "pay.md").rename(drive.path / "pay-2026.md")
    (drive.path / "hr").rename(drive.path / "people")
    drive.write("people/new.md", "This is new.")
    await drive.add()
    restricted = dict.fromkeys(["pay-2026.md", "people/a/bands.md", "people/new.md"], HR)
    assert await audiences(drive) == {"open.md": EVERYONE, "final.md": HR, **restricted}


async def test_an_import_that_was_cut_off_resumes(drive, monkeypatch):
    monkeypatch.setattr(scanning, "COARSEST_FILE_TIME", 0)
    drive.write("a.md", "Tea costs 3 yuan.")
    drive.write("b.csv", long_table("coffee"))
    importing = asyncio.create_task(drive.add())
    while not await passages(drive, "b.csv"):
        await asyncio.sleep(0)
    importing.cancel()
    assert [bool(each.writer) for each in await drive.library.documents()] == [False, True]

    read = []
    await drive.add(progress=lambda at: read.append((at.files_read, at.files, at.reading.title)))
    assert read == [(0, 1, "b.csv")]
    assert len(await passages(drive, "b.csv")) == 500


async def test_two_imports_of_one_source_leave_one_of_them_whole(drive):
    await asyncio.gather(*(drive.library.put("upload:p.csv", "p.csv", long_table(word)) for word in ("tea", "milk")))
    kept = await drive.world.store.read(entries.of_parent, "documents", "upload:p.csv")
    assert (len(kept), len({"milk" in entry.text for entry in kept})) == (500, 1)


async def test_chats_are_answered_during_a_long_import(drive):
    await drive.library.put("upload:wifi.md", "wifi.md", "The guest network is called Larkspur.")
    drive.write("big.csv", long_table("part", 4000))
    importing = asyncio.create_task(drive.add())
    while not await drive.library.documents(str(drive.path)):
        await asyncio.sleep(0.005)
    assert "Larkspur" in await drive.world.ada.asks("what is the guest network?")
    assert not importing.done()
    assert (await importing).added == 1


async def test_a_watched_folder_follows_its_files_until_it_is_removed(drive):
    world = drive.world
    assert await world.settle() is None
    drive.write("tea.md", "Tea costs 3 yuan.")
    coffee = drive.write("coffee.md", "Coffee costs 9 yuan.")
    await drive.add(audience=HR, watch=True)
    await drive.add(watch=True)
    assert await world.store.read(jobs.counts) == {"waiting": 1}

    drive.write("tea.md", "Tea costs 4 yuan.")
    drive.write("new/milk.md", "Milk costs 1 yuan.")
    coffee.unlink()
    await world.advance(61)
    assert sorted(await drive.find("costs")) == ["Milk costs 1 yuan.", "Tea costs 4 yuan."]
    assert await drive.find("costs", ANYONE) == []

    with pytest.raises(Problem, match="would come back"):
        await drive.library.remove("tea.md")
    assert await drive.library.remove(str(drive.path)) == 2
    assert (await drive.find("costs"), await world.settle()) == ([], None)


async def test_a_drive_that_is_not_mounted_wipes_nothing_but_deleting_the_last_file_does(drive, tmp_path):
    drive.write("tea.md", "Tea costs 3 yuan.")
    await drive.add(watch=True)
    drive.path.rename(tmp_path / "away")
    for expected in ("no such file or folder", "Mount its drive"):
        await drive.world.advance(61)
        assert await drive.find("tea") == ["Tea costs 3 yuan."]
        assert expected in (await drive.library.places())[0].problem
        drive.path.mkdir(exist_ok=True)

    (tmp_path / "away").replace(drive.path)
    (drive.path / "tea.md").unlink()
    await drive.world.advance(61)
    assert (await drive.find("tea"), (await drive.library.places())[0].problem) == ([], "")


async def test_a_page_on_a_private_address_needs_the_operators_leave(drive):
    async def page(request):
        return web.Response(text="<h1>Tea</h1><p>Tea costs 3 yuan.</p>", content_type="text/html")

    app = web.Application()
    app.router.add_get("/wiki", page)
    async with TestServer(app) as server:
        address = f"127.0.0.1:{server.port}/wiki"
        url = f"http://me:hunter2@{address}?token=abc123"
        assert "private address" in (await drive.library.add(url)).failures[0].problem
        await drive.world.configure(knowledge={"allow_private": ["127.0.0.1"]})
        assert await drive.library.add(url) == ImportReport(added=1)
    reply = await drive.world.ada.asks("what does tea cost?")
    assert "3 yuan" in reply
    assert address in reply
    assert "abc123" not in reply
    assert "hunter2" not in repr(await drive.world.store.read(documents.within))
    assert await drive.library.remove(url) == 1


async def test_removing_asks_which_one_is_meant(drive):
    drive.write("a/tea.md", "Green tea.")
    drive.write("b/tea.md", "Black tea.")
    await drive.add()
    for given, message in [("tea.md", "Several"), ("milk.md", "not in the knowledge base"), ("", "not in the")]:
        with pytest.raises(Problem, match=message):
            await drive.library.remove(given)
    await drive.library.remove("b/tea.md")
    assert await drive.find("tea") == ["Green tea."]


async def test_decisions_on_a_zips_members_outlast_its_reading_and_go_with_it(drive):
    def pack(price, *names):
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            for name in names:
                archive.writestr(f"{name}.md", f"{name} costs {price}.")
        drive.write("all.zip", packed.getvalue())

    async def audiences():
        return {each.title: each.audience for each in await drive.library.documents()}

    pack(1, "tea", "milk", "gin")
    await drive.add()
    await drive.library.set_audience("all.zip/tea.md", HR | IT)
    await drive.library.remove("all.zip/gin.md")
    pack(22, "tea", "milk", "gin")
    assert [(each.name, each.state) for each in (await drive.add()).kept] == [
        ("all.zip/gin.md", "removed"),
        ("all.zip/tea.md", "separate"),
    ]
    assert await drive.find("costs", ANYONE) == ["milk costs 22."]
    assert sorted(await drive.find("costs")) == ["milk costs 22.", "tea costs 22."]
    assert await audiences() == {"all.zip": EVERYONE, "all.zip/tea.md": HR | IT}

    await drive.library.set_audience("all.zip", HR)
    assert await audiences() == {"all.zip": HR, "all.zip/tea.md": HR}
    with pytest.raises(Problem, match="readers that the whole does not have"):
        await drive.library.set_audience("all.zip/milk.md", EVERYONE)
    drive.write("all.zip", b"PK cut off")
    await drive.add()
    assert len(await audiences()) == 2
    (drive.path / "all.zip").unlink()
    await drive.add()
    assert await audiences() == {}
