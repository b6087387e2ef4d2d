import asyncio
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support import files
from yizhan.documents.limits import MIB, ReadLimits
from yizhan.documents.passage import Document, Failure, Passage
from yizhan.documents.reader import DocumentReader, is_ignored

pytestmark = pytest.mark.slow

linux = pytest.mark.skipif(sys.platform != "linux", reason="looks at /proc and at Linux's limits")
HELLO = Document("a.txt", (Passage("hello", "line 1"),))
OLE = b"\xd0\xcf\x11\xe0"
SLOW = ("*a **b " * 20 + "\n\n").encode() * 120_000
"""Markdown that takes minutes to parse."""


def readers_of(parent):
    found = []
    for task in Path(f"/proc/{parent}/task").iterdir():
        with suppress(OSError):
            found += [int(pid) for pid in (task / "children").read_text().split() if is_reader(pid)]
    return found


def is_reader(pid):
    with suppress(OSError):
        return b"yizhan.documents.child" in Path(f"/proc/{pid}/cmdline").read_bytes()
    return False


async def until(condition):
    async with asyncio.timeout(30):
        while not (result := condition()):
            await asyncio.sleep(0.02)
    return result


async def test_each_bad_file_fails_with_its_cause_and_the_rest_are_read(tmp_path):
    bad = [
        ("a.pdf", files.pdf("Ten days.")[:300], "damaged"),
        ("a.pdf", files.pdf("Ten days.", password="x"), "without the password"),
        ("a.xlsx", OLE + "EncryptedPackage".encode("utf-16-le"), "without the password"),
        ("a.docx", OLE, "damaged"),
        ("a.docx", files.docx("Ten days.")[:900], "damaged"),
        ("a.docx", files.zip_of({"x": b"y"}), "damaged"),
        ("a.pages", OLE, "Save it as .docx"),
        ("a.docx.bak", files.docx("Five days."), "not supported"),
        ("a.json", b"[" * 100_000, "nested too deeply"),
        ("a.png", b"no picture", "damaged"),
        ("a.zip", b"no zip", "damaged"),
        ("a.txt", b"", "empty"),
        ("a.txt", b" \n", "no text"),
        ("a.txt", tmp_path / "gone.txt", "No such file"),
    ]
    (tmp_path / "a.txt").write_text("hello")
    async with DocumentReader() as reader:
        for name, data, cause in bad:
            [failure] = await reader.read(name, data)
            assert failure.name == name and cause in failure.problem
        assert await reader.read("a.txt", tmp_path / "a.txt") == [HELLO]


async def test_a_zip_gives_each_file_under_its_own_name():
    inner = files.zip_of({"請假規定.txt": b"x"}, "big5")
    members = {
        "制度/年假.TXT": b"x",
        "制度/~$年假.docx": b"x",
        "__MACOSX/a.txt": b"x",
        "../旧.key": b"x",
        "in.zip": inner,
    }
    async with DocumentReader() as reader:
        for encoding in ("gbk", "utf-8"):
            results = await reader.read("a.zip", files.zip_of(members, encoding))
            assert [(type(result), result.name) for result in results] == [
                (Document, "a.zip/制度/年假.TXT"),
                (Failure, "a.zip/旧.key"),
                (Document, "a.zip/in.zip/請假規定.txt"),
            ]


async def test_limits_on_size_and_expansion_are_stated():
    nested = b"x"
    for _ in range(5):
        nested = files.zip_of({"n.zip": nested})
    half = files.zip_of({"a.txt": b" " * (MIB * 3 // 2)})
    over = [
        ("a.txt", b"x" * (MIB + 1), "larger than 1 MiB"),
        ("a.zip", files.zip_of({"a.txt": b" " * 3 * MIB}), "unpacks to more than 2 MiB"),
        ("a.docx", files.zip_of({"a.xml": b" " * 3 * MIB}), "unpacks to more than 2 MiB"),
        ("a.zip", files.zip_of({"1.zip": half, "2.zip": half}), "unpacks to more than 2 MiB"),
        ("a.zip", files.zip_of({f"{n}.txt": b"x" for n in range(6)}), "more than 5 files"),
        ("a.zip", nested, "nested"),
        ("a.txt", b"x" * 2000, "1,000 characters"),
    ]
    async with DocumentReader(
        ReadLimits(max_bytes=MIB, max_expanded_bytes=2 * MIB, max_members=5, max_characters=1000)
    ) as reader:
        for name, data, cause in over:
            assert cause in (await reader.read(name, data))[-1].problem


async def test_a_file_that_hangs_fails_alone_even_inside_a_zip():
    async with DocumentReader(ReadLimits(seconds=3)) as reader:
        first, slow, last = await reader.read("a.zip", files.zip_of({"1.txt": b"x", "2.md": SLOW, "3.txt": b"y"}))

    assert slow.name == "a.zip/2.md" and "more than 3 seconds" in slow.problem
    assert (first.passages[0].text, last.passages[0].text) == ("x", "y")


@linux
async def test_a_file_that_needs_too_much_memory_fails_alone():
    async with DocumentReader(ReadLimits(max_memory_bytes=100 * MIB)) as reader:
        assert "100 MiB of memory" in (await reader.read("a.txt", b"ab\n" * 5 * MIB))[0].problem
        assert await reader.read("a.txt", b"hello") == [HELLO]


async def test_a_cancelled_read_does_not_leave_its_answer_for_the_next():
    async with DocumentReader() as reader:
        await reader.read("a.txt", b"warm")
        slow = asyncio.create_task(reader.read("b.md", SLOW[:200_000]))
        await asyncio.sleep(0.01)
        slow.cancel()
        assert await reader.read("a.txt", b"hello") == [HELLO]


@linux
async def test_one_child_serves_many_files_and_goes_when_idle():
    before = set(readers_of(os.getpid()))
    async with DocumentReader(idle_seconds=0.2) as reader:
        results = await asyncio.gather(*(reader.read(f"{n}.txt", b"%d" % n) for n in range(200)))
        [child] = set(readers_of(os.getpid())) - before
        assert [result.passages[0].text for [result] in results] == [str(n) for n in range(200)]

        await until(lambda: not is_reader(child))
        assert await reader.read("a.txt", b"hello") == [HELLO]


@linux
async def test_a_busy_child_dies_with_its_parent(tmp_path):
    (tmp_path / "a.md").write_bytes(SLOW)
    script = """import asyncio, pathlib, sys
from yizhan.documents.reader import DocumentReader
asyncio.run(DocumentReader().read("a.md", pathlib.Path(sys.argv[1])))"""
    with subprocess.Popen([sys.executable, "-c", script, tmp_path / "a.md"]) as parent:
        try:
            [child] = await until(lambda: readers_of(parent.pid))
            await until(lambda: int(Path(f"/proc/{child}/statm").read_text().split()[1]) * 4096 > 2 * len(SLOW))
        finally:
            parent.send_signal(signal.SIGKILL)
    await until(lambda: not is_reader(child))


def test_lock_files_and_hidden_files_are_passed_over():
    clutter = ["~$leave.docx", ".~lock.a.xlsx#", "hr/.DS_Store", ".git/a.md", "Thumbs.db", "~WRL0001.tmp"]
    assert list(filter(is_ignored, [*clutter, "hr/leave.docx", "../a.md", "./a.md", "1~2.txt"])) == clutter
