"""Hold Yizhan to its targets: speed as a multiple of the echo bot's in the same run, faults as counts."""

from __future__ import annotations

import argparse
import asyncio
import os
import shlex
import sys
from pathlib import Path

from drive import Result, run

TIMES_FLOOR = {
    "throughput": ("cpu_ms_per_answer", 5.5),
    "latency": ("p50_ms", 4.5),
    "burst": ("last_answer_s", 1.5),
    "cold": ("restart_median_s", 5.0),
    "idle": ("rss_mib", 2.7),
}
MOST = {"unanswered": 0, "duplicated": 0, "misrouted": 0, "first_prompt_bytes": 7000}
# Telegram has no idempotency key, so a send in flight at the kill may be repeated.
MOST_AFTER_CRASH = MOST | {"duplicated": 2}
SCENARIOS = [*TIMES_FLOOR, "crash", "outage", "flood", "prompt"]


def measure(script: str, scenario: str, log_path: str) -> Result:
    command = shlex.join([sys.executable, str(Path(__file__).with_name(script))])
    with Path(log_path).open("ab") as log:
        return asyncio.run(run(scenario, f"exec {command}", log))


def shortfalls(scenario: str, slack: float, log_path: str) -> list[str]:
    ours = measure("start_yizhan.py", scenario, log_path)
    print(scenario, ours)
    if "error" in ours:
        return [ours["error"]]
    most = MOST_AFTER_CRASH if scenario == "crash" else MOST
    found = [f"{key} {ours[key]}" for key, limit in most.items() if ours.get(key, 0) > limit]
    if scenario == "prompt" and ours.get("append_only_turns", 0) < ours["asked"] - 1:
        found.append("the prompt's beginning changed between turns")
    if scenario in TIMES_FLOOR and not found:
        key, limit = TIMES_FLOOR[scenario]
        ratio = ours[key] / measure("echo_bot.py", scenario, log_path)[key]
        print(f"{scenario}: {key} is {ratio:.1f} times the floor")
        if ratio > limit * slack:
            found.append(f"{ratio:.1f} times the floor (needs {limit * slack:.1f})")
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenario", nargs="+", choices=SCENARIOS, default=SCENARIOS)
    parser.add_argument("--slack", type=float, default=1.0, help="multiplies the speed and memory limits")
    parser.add_argument("--log", default=os.devnull)
    options = parser.parse_args()
    found = [f"{name}: {fault}" for name in options.scenario for fault in shortfalls(name, options.slack, options.log)]
    print("; ".join(found) or "all targets hold")
    return int(bool(found))


if __name__ == "__main__":
    raise SystemExit(main())
