"""`yizhan`, with the times after which a silent process is given up cut to a third."""

from yizhan.cli.main import main
from yizhan.cluster import engine, member, model_slots, session
from yizhan.db import postgres

TIMES = [
    (session, "DEAD_AFTER"),
    (session, "RETRY_AFTER"),
    (member, "BEAT_EVERY"),
    (member, "MARGIN"),
    (engine, "BEAT_EVERY"),
    (model_slots, "BEAT_EVERY"),
    (postgres, "FROZEN_AFTER"),
]

if __name__ == "__main__":
    for module, name in TIMES:
        setattr(module, name, getattr(module, name) / 3)
    main()
