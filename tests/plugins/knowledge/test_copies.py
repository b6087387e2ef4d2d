"""Restricted text stays restricted when it turns up somewhere else."""

import asyncio
import io
import os
import pty
import random
import shutil
import sys
import zipfile
from asyncio.subprocess import PIPE

import docx
import pytest
from sqlalchemy import delete

from yizhan.core.audiences import NOBODY
from yizhan.core.errors import Problem
from yizhan.core.readers import ANYONE, EVERYONE, groups_audience
from yizhan.plugins.knowledge.reports import RestrictedCopy
from yizhan.plugins.knowledge.tables import shingles

HR, IT = groups_audience(["hr"]), groups_audience(["it"])
PAY = [
    "Senior engineers are paid between 71,000 and 88,000, and the ceiling is reviewed each spring.",
    "A retention award of quince shares goes to the five people whom the board named in January.",
]
PAY_ZH = "高级工程师的年薪在七十一万到八十八万之间，上限每年春季复核。董事会一月点名的五人另有留任奖金，代号榅桲。"
LEAVE = "Everyone has fifteen days of paid leave a year, and may carry five of them into the next one."


def prose(seed, words):
    rng = random.Random(seed)
    vocabulary = ["".join(rng.choices("bcdfghlmnaeiou", k=6)) for _ in range(300)]
    return "\n\n".join(" ".join(rng.choices(vocabulary, k=30)) + "." for _ in range(words // 30))


def zipped(**members):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, text in members.items():
            archive.writestr(f"{name}.md", text)
    return packed.getvalue()


def in_word(paragraphs):
    document = docx.Document()
    for paragraph in paragraphs:
        document.add_paragraph(paragraph)
    document.save(saved := io.BytesIO())
    return saved.getvalue()


async def audiences(drive):
    return {each.source.removeprefix(f"{drive.path}/"): each.audience for each in await drive.library.documents()}


@pytest.fixture
async def share(drive):
    drive.write("pay/bands.md", "# Bands\n\n" + "\n\n".join(PAY))
    drive.write("leave.md", LEAVE)
    await drive.add(audience=EVERYONE, restrict={"pay": HR})
    return drive


async def test_a_copy_in_any_form_keeps_to_the_originals_readers(share):
    rows = [f"{name},{40_000 + 137 * n}" for n, name in enumerate(prose(1, 60).split())]
    share.write("pay/薪酬.md", PAY_ZH)
    share.write("pay/people.csv", "\n".join(["name,salary", *rows]))
    share.write("pay/minutes.md", minutes := prose(2, 3000))
    copies = {
        "all.zip": zipped(menu=prose(3, 900), bands="\n\n".join(PAY)),
        "bands.docx": in_word(PAY),
        "edited.txt": " ".join(PAY).upper().replace("88,000", "90000").replace("SPRING", "May") + "\nFinal.",
        "one line.html": f"<p>{PAY[1]}</p>",
        "新.txt": PAY_ZH.replace("春季", "五月").replace("，", ", ") + "以上为终稿。",
        "sorted.tsv": "\n".join(["name,salary", *sorted(rows)]).replace(",", "\t"),
        "newsletter.md": "\n\n".join([prose(4, 3000), *minutes.split("\n\n")[20:25]]),
    }
    others = {
        "careers.md": "Senior engineers are welcome to apply. Pay is reviewed each spring, and the board meets in May.",
        "招聘.md": "高级工程师岗位常年招聘，年薪面议，每年春季另有校园招聘。董事会一月开会。",
        "quote.md": "\n\n".join([prose(5, 900), minutes[:80]]),
    }
    for name, content in (copies | others).items():
        share.write(name, content)
    report = await share.add()

    found = await audiences(share)
    assert {name: found[name] for name in copies} == dict.fromkeys(copies, HR)
    assert {name: found[name] for name in others} == dict.fromkeys(others, EVERYONE)
    assert len(report.quarantined) == len(copies)
    assert "quince" not in await share.world.ada.asks("Who gets the retention award of shares?")
    assert "quince" in await share.world.hana.asks("Who gets the retention award of shares?")


async def test_a_copied_folder_is_quarantined_with_all_that_is_put_in_it_until_it_is_released(share):
    await share.add(watch=True)
    copy = shutil.copytree(share.path / "pay", share.path / "pay - Copy")
    share.write("pay - Copy/a new plan.md", "Three people in sales will be let go.")
    await share.world.advance(61)
    share.write("pay - Copy/bands.md", "Every word of this has since been written again.")
    share.write("pay - Copy/later.md", "The office in Leeds will close.")
    await share.world.advance(61)
    assert [name for name, readers in (await audiences(share)).items() if readers == EVERYONE] == ["leave.md"]

    await share.library.set_audience(str(share.path), EVERYONE)
    await share.library.set_audience("later.md", EVERYONE)
    assert sorted(await share.library.quarantined()) == [f"{copy}/a new plan.md", f"{copy}/bands.md"]
    assert await share.find("Leeds", ANYONE)
    assert len(await share.library.release(str(copy))) == 2
    await share.world.advance(61)
    assert [name for name, readers in (await audiences(share)).items() if readers != EVERYONE] == ["pay/bands.md"]


async def test_a_restricted_file_is_known_again_after_it_was_gone_for_a_while(share):
    (share.path / "pay/bands.md").unlink()
    await share.add()
    share.write("2027.md", "\n\n".join([*PAY, "Agreed on Monday."]))
    assert (await share.add()).quarantined == [RestrictedCopy(f"{share.path}/2027.md", f"{share.path}/pay/bands.md")]
    assert await share.find("quince", ANYONE) == []


async def test_a_released_copy_stays_open_through_edits_but_not_for_other_restricted_text(share):
    share.write("pay/cuts.md", cuts := "Three people in the sales team will be let go before the end of the summer.")
    share.write("open.md", PAY[0])
    await share.add()
    await share.library.release("open.md")
    share.write("open.md", f"{PAY[0]} Ask your manager.")
    await share.add()
    await share.library.set_audience(str(share.path / "pay"), HR)
    assert (await audiences(share))["open.md"] == EVERYONE
    share.write("open.md", f"{PAY[0]}\n\n{cuts}")
    await share.add()
    assert (await audiences(share))["open.md"] == HR


async def test_a_public_document_stays_public_when_somebody_files_a_copy_in_a_restricted_folder(share):
    share.write("pay/leave.md", LEAVE)
    await share.add()
    (share.path / "leave.md").unlink()
    share.write("holidays.md", f"{LEAVE} Ask first.")
    assert (await share.add()).quarantined == []
    assert await share.find("paid leave", ANYONE)


async def test_restricting_a_document_quarantines_the_copies_that_are_in_already(drive):
    for name in ("pay/bands.md", "old/one.md", "old/two.md"):
        drive.write(name, "\n\n".join(PAY))
    await drive.add()
    await drive.world.store.write(lambda db: db.run(delete(shingles.shingles)))  # As an older version left them.
    assert len(await drive.library.set_audience(str(drive.path / "pay"), HR)) == 2
    assert await drive.find("quince", ANYONE) == []


async def test_a_copy_that_is_read_before_its_original_in_another_watched_folder_is_caught(drive):
    for folder, readers in (("open", EVERYONE), ("pay", HR)):
        drive.write(f"{folder}/about.md", folder)
        await drive.add(folder, readers, watch=True)
        await drive.world.advance(10)
    for folder in ("open", "pay"):
        drive.write(f"{folder}/bands.md", PAY[1])
    await drive.world.advance(61)
    assert await drive.library.quarantined() == {f"{drive.path}/open/bands.md": f"{drive.path}/pay/bands.md"}


async def test_opening_a_folder_does_not_open_the_copies_in_it(drive):
    drive.write("pay/bands.md", PAY[1])
    drive.write("misc/spare.md", PAY[1])
    drive.write("leave.md", LEAVE)
    await drive.add(audience=HR, restrict={"pay": HR})
    await drive.add(audience=EVERYONE)
    assert await audiences(drive) == {"leave.md": EVERYONE, "misc/spare.md": HR, "pay/bands.md": HR}


async def test_an_upload_for_other_readers_waits_for_a_decision(share):
    for name, readers in (("it.md", IT), ("all.md", EVERYONE)):
        assert (await share.library.put(f"upload:{name}", name, PAY[1], readers)).quarantined
    found = await audiences(share)
    assert (found["upload:it.md"], found["pay/bands.md"]) == (NOBODY, HR)
    assert "quince" not in await share.world.bo.asks("Who gets the retention award of shares?")
    await share.library.release("it.md")
    assert "quince" in await share.world.bo.asks("Who gets the retention award of shares?")
    assert await share.find("quince", ANYONE) == []


@pytest.mark.parametrize("part", ["pya", "..", ".", os.sep])
async def test_nothing_is_added_when_a_part_to_restrict_is_not_in_the_folder(drive, part):
    drive.write("pay/bands.md", PAY[0])
    with pytest.raises(Problem, match="Name a subfolder"):
        await drive.add(restrict={part: HR})
    assert await drive.library.documents() == []


@pytest.mark.slow
async def test_a_terminal_is_asked_who_may_read_a_new_folder_and_a_script_is_not(product, tmp_path):
    product.configure(people={"groups": {"hr": ["sim:hana"], "it": ["sim:bo"]}})
    for name, text in {"share/pay/bands.md": PAY[0], "share/spare.md": PAY[0], "share/leave.md": LEAVE}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    ours, theirs = pty.openpty()
    os.write(ours, b"\nstaff\neveryone\npya=hr\npay=hr\n\n")
    command = ("-m", "yizhan", "--home", product.home, "kb", "add", tmp_path / "share")
    process = await asyncio.create_subprocess_exec(sys.executable, *command, stdin=theirs, stdout=theirs, stderr=PIPE)
    _, errors = await asyncio.wait_for(process.communicate(), 120)
    shown = os.read(ours, 65536).decode()
    for end in (ours, theirs):
        os.close(end)
    assert "There is no group 'staff'" in shown and "There is no 'pya'" in shown
    assert "1 document for everyone; 2 documents for hr" in shown
    assert "yizhan kb release" in errors.decode()

    assert "Quarantined" in (await product.call("kb", "list")).out
    assert "wait for a decision: 1" in (await product.call("doctor")).out
    assert "now for everyone" in (await product.call("kb", "release", "spare.md")).out
    (tmp_path / "other/keys").mkdir(parents=True)
    (tmp_path / "other/keys/wifi.md").write_text("The router's password is larkspur.")
    assert (
        "1 document for hr and it"
        in (await product.call("kb", "add", tmp_path / "other", "--restrict", "keys/=hr,it")).out
    )
