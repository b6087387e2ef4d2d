"""Whatever is done to a file, reading it ends in text or in a refusal that says why, within the limits."""

import os
import random
import re
from io import BytesIO
from zipfile import ZipFile

import pytest

from tests.support import files
from tests.support.formats import SAMPLES
from tests.support.hidden_text import MARKED, hiding_ods, hiding_xls, hiding_xlsx, hiding_xml
from yizhan.documents.limits import MIB, ReadLimits
from yizhan.documents.passage import Failure
from yizhan.documents.reader import DocumentReader

pytestmark = pytest.mark.slow

ROUNDS = int(os.environ.get("YIZHAN_FUZZ_ROUNDS", "25"))
LIMITS = ReadLimits(max_memory_bytes=400 * MIB, seconds=20, max_characters=200_000)
NUMBERS = [b"0", b"-1", b"", b"1e999", b"65535", b"1048576", b"99999999999", b"x"]
NOT_A_REFUSAL = re.compile(r"crashed|of memory|seconds|Error\b")


def mutated(data, chance):
    if not data.startswith(b"PK") or chance.random() < 0.1:
        return edited(edited(data, chance), chance)
    # Mostly inside the zip, where no checksum stops it at the door.
    with ZipFile(BytesIO(data)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist() if not re.search("theme|docProps", name)}
    for name in chance.choices(list(parts), k=2):
        parts[name] = edited(parts[name], chance)
    return files.zip_of({key: value for key, value in parts.items() if key != name or chance.random() < 0.9})


def edited(data, chance):
    numbers = list(re.finditer(rb'(?<=[">a-z])\d+(?=["<\\ ])', data))
    elements = list(re.finditer(rb"<[^<>]*/>|<([\w:]+)[^<>]*>[^<]*</\1>|\{[^{}]*\}|\\\w+| [\w:]+=\"[^\"]*\"", data))
    way = chance.randrange(6)
    if way < 2 and numbers:
        (start, end), new = chance.choice(numbers).span(), chance.choice(NUMBERS)
    elif way < 4 and elements:
        (start, end), new = chance.choice(elements).span(), chance.choice(elements)[0] * chance.choice([0, 1, 300])
    else:
        start = chance.randrange(len(data) + 1)
        new = chance.randbytes(chance.randrange(1, 5))
        end = len(data) if chance.random() < 0.2 else start + len(new)
    return data[:start] + new + data[end:]


def seeds():
    yield from ((name, build(3)) for name, build in SAMPLES.items())
    for name, build in MARKED.items():
        yield name, data.encode() if isinstance(data := build(), str) else data
    yield from (("a.xls", build()) for build in (hiding_xlsx, hiding_xls, hiding_xml, hiding_ods))


@pytest.mark.timeout(60 + ROUNDS)
async def test_a_mutated_file_ends_in_text_or_a_clear_refusal(monkeypatch):
    # Without LibreOffice, which takes seconds for each file that it is offered.
    monkeypatch.setenv("PATH", "")
    unclear, read = [], 0
    async with DocumentReader(LIMITS) as reader:
        for number, (name, data) in enumerate(seeds()):
            for turn in range(ROUNDS):
                chance = random.Random(f"{number} {turn}")
                results = await reader.read(name, mutated(data, chance))
                assert results
                for result in results:
                    if not isinstance(result, Failure):
                        read += 1
                        assert all(f"{p.text}{p.where}{p.headings}".encode() and p.text for p in result.passages)
                    elif NOT_A_REFUSAL.search(result.problem):
                        unclear.append((name, number, turn, result.problem))
    assert not unclear
    assert read > 10 * ROUNDS
