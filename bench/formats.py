"""Fail if ten times the input takes over twelve times as long to read, in any format but PDF, which has pdf.py."""

from __future__ import annotations

import argparse
import gc
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.support.formats import SAMPLES
from yizhan.core.errors import Problem
from yizhan.documents.archive import members
from yizhan.documents.child import collect_seldom
from yizhan.documents.formats import passages_of
from yizhan.documents.limits import ReadLimits

MOST = 12
LIMITS = ReadLimits()


def read(name: str, data: bytes) -> None:
    if name.endswith(".zip"):
        for member in members(data, LIMITS)[0]:
            passages_of(member.path, member.load(), LIMITS)
    else:
        passages_of(name, data, LIMITS)


def seconds(name: str, data: bytes, times: int) -> float:
    gc.collect()
    start = time.process_time()
    for _ in range(times):
        read(name, data)
    return (time.process_time() - start) / times


def refusal_seconds() -> float:
    line = b"Staff get ten days of leave, and must ask their manager before they take any\n"
    data = line * (LIMITS.max_characters // len(line) + 1)
    start = time.process_time()
    try:
        read("a.txt", data)
    except Problem:
        return time.process_time() - start
    raise SystemExit("A text past the limit was not refused.")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="SAMPLE", help=f"of {', '.join(SAMPLES)}; default: all")
    parser.add_argument("--size", type=int, default=1000, help="paragraphs or rows in the smaller file")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    collect_seldom()
    worst = 0.0
    for name in args.names or SAMPLES:
        small, large = SAMPLES[name](args.size), SAMPLES[name](10 * args.size)
        read(name, small)
        # Both sides of a round take about as long, so a busy machine slows them alike.
        rounds = [(seconds(name, small, 10), seconds(name, large, 1)) for _ in range(args.rounds)]
        short, long = map(min, zip(*rounds, strict=True))
        worst = max(worst, long / short)
        print(f"{name:8} {short:6.3f} s {long:6.3f} s {long / short:5.1f} times", flush=True)
    print(f"A text just past the limit is refused in {refusal_seconds():.2f} s.")
    return int(worst > MOST)


if __name__ == "__main__":
    raise SystemExit(main())
