"""Fails if an answer in a cluster takes too many round trips to its database, or if distance halves the rate.

It is `bench/cluster.py` with two workers and 50 chats, first with no delay and then with 2 ms each way.
"""

import json
import sys

import uvloop
from cluster import PostgresServer, find_programs, measure

MOST_TRIPS, LEAST_KEPT = 25, 0.5


def main() -> int:
    if (programs := find_programs()) is None:
        sys.exit("PostgreSQL was not found. Put the folder of its programs in YIZHAN_TEST_POSTGRES.")
    with PostgresServer(programs, durable=True) as postgres:
        near, far = (uvloop.run(measure(postgres, delay_ms, workers=2, chats=50, turns=3)) for delay_ms in (0, 2))
    kept = far["answers_a_second"] / near["answers_a_second"]
    print(json.dumps(near), json.dumps(far), sep="\n")
    print(f"{far['round_trips']} round trips (at most {MOST_TRIPS}), keeps {kept:.2f} (at least {LEAST_KEPT})")
    return int(far["round_trips"] > MOST_TRIPS or kept < LEAST_KEPT)


if __name__ == "__main__":
    raise SystemExit(main())
