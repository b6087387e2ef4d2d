"""What reading a long PDF costs, beside bare pypdfium2 giving its words with their positions in the same run.

    python bench/pdf.py [--pages 1000] [FILE...]

It makes a handbook of prose with a running header and a ruled table on every tenth page. It exits 1 if reading that
takes over 3 times the CPU of bare pypdfium2, or over 12 times that of a tenth as many pages. Files are only timed.
"""

import argparse
import asyncio
import os
import random
import re
import sys
import time
from collections.abc import Callable
from contextlib import closing
from io import BytesIO
from pathlib import Path

import pypdfium2
from reportlab.pdfgen.canvas import Canvas

from yizhan.documents import pdf
from yizhan.documents.outline import Outline
from yizhan.documents.passage import Document
from yizhan.documents.reader import DocumentReader

MOST_TIMES, MOST_GROWTH = 3, 12
SENTENCE = "staff may claim the cost of travel and meals within thirty days if a manager has approved it in writing"
WORDS = SENTENCE.split()


def handbook(pages: int) -> bytes:
    chance, output = random.Random(1), BytesIO()
    canvas = Canvas(output)
    for number in range(1, pages + 1):
        canvas.setFont("Helvetica", 9)
        canvas.drawString(72, 810, "Staff handbook")
        canvas.drawString(280, 30, f"Page {number}")
        canvas.setFont("Helvetica-Bold", 15)
        canvas.drawString(72, 765, f"Section {number}")
        canvas.setFont("Helvetica", 10)
        for paragraph in range(6 if number % 10 else 4):
            for line in range(7):
                text = " ".join(chance.choices(WORDS, k=15 if line < 6 else 6))
                canvas.drawString(72, 740 - 110 * paragraph - 14 * line, text + "." * (line == 6))
        if not number % 10:
            canvas.grid(range(72, 473, 100), range(80, 281, 20))
            for row in range(10):
                for column, name in enumerate(("City", "Hotel", "Meals", "Taxi")):
                    value = str(chance.randrange(900)) if column else chance.choice(WORDS).title()
                    canvas.drawString(76 + 100 * column, 266 - 20 * row, value if row else name)
        canvas.showPage()
    canvas.save()
    return output.getvalue()


def bare(data: bytes) -> None:
    """The least that gives a word's position: the boxes of its first and last characters."""
    with closing(pypdfium2.PdfDocument(data)) as document:
        for page in document:
            text = page.get_textpage()
            for word in re.finditer(r"\S+", text.get_text_range()):
                text.get_charbox(word.start())
                text.get_charbox(word.end() - 1)
            page.close()


def read(data: bytes) -> None:
    outline = Outline()
    pdf.read(data, outline)
    assert outline.passages()


def cpu_seconds(work: Callable[[bytes], None], data: bytes) -> float:
    start = time.process_time()
    work(data)
    return time.process_time() - start


async def read_with_progress(data: bytes) -> None:
    def show(done: int, total: int) -> None:
        if not done % 250:
            print(f"  page {done:,} of {total:,}", flush=True)

    async with DocumentReader() as reader:
        (result,) = await reader.read("a.pdf", data, show)
    assert isinstance(result, Document), result


def compare(name: str, data: bytes) -> float:
    """As an import reads it: in a new child process, whose start and whose messages count too."""
    floor, start = cpu_seconds(bare, data), sum(os.times()[:4])
    asyncio.run(read_with_progress(data))
    ours = sum(os.times()[:4]) - start
    print(f"{name}: {ours:.2f} s, against {floor:.2f} s for bare pypdfium2: {ours / floor:.2f} times.", flush=True)
    return ours / floor


def growth(small: bytes, large: bytes) -> float:
    """Both sides of a round take about as long, so a busy machine slows them alike."""
    rounds = [(sum(cpu_seconds(read, small) for _ in range(10)) / 10, cpu_seconds(read, large)) for _ in range(2)]
    return min(long for _, long in rounds) / min(short for short, _ in rounds)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--pages", type=int, default=1000)
    options = parser.parse_args()
    for file in options.files:
        compare(file.name, file.read_bytes())
    if options.files:
        return 0
    large = handbook(options.pages)
    times = compare(f"{options.pages:,} pages", large)
    grown = growth(handbook(options.pages // 10), large)
    print(f"Ten times the pages took {grown:.1f} times as long.")
    return int(times > MOST_TIMES or grown > MOST_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
