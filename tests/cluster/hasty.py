"""`yizhan`, with the times after which a silent process is given up cut to a third."""

from yizhan.cli.main import main
from yizhan.db import postgres
from yizhan.jobs import membership
from yizhan.jobs.tables import cluster

for module, names in (
    (cluster, ("BEAT_EVERY", "LATE_AFTER", "DEAD_AFTER")),
    (membership, ("RETRY_AFTER", "MARGIN")),
    (postgres, ("FROZEN_AFTER",)),
):
    for name in names:
        setattr(module, name, getattr(module, name) / 3)
main()
