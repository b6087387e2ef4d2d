"""Reports MESSAGE once in each period of EVERY seconds. Periods missed while Yizhan was down give one event."""

import os
import time

from yizhan_sensor import Host, seconds

CORRECTION = 3 * 3600
"""After a smaller jump back of the clock, the periods that come round again are not repeated."""


def main() -> None:
    host, every = Host(), seconds("EVERY", 3600)
    message = os.environ.get("MESSAGE") or "The time is {time}."
    last = host.call("load")
    if not isinstance(last, float):
        host.call("save", state=(last := time.time()))
    while True:
        host.call("heartbeat", seconds=180)
        now = time.time()
        if last - now > CORRECTION:
            host.call("save", state=(last := now))
        if now // every > last // every:
            text = message.replace("{time}", time.strftime("%Y-%m-%d %H:%M %Z"))
            host.report(text, key=f"{every:g}:{now // every:.0f}", state=(last := now))
        # In short steps, since the machine may sleep or its clock be set.
        time.sleep(min(60, every - time.time() % every))


if __name__ == "__main__":
    main()
