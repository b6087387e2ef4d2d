"""The periodic report, and the sums behind the console's charts."""

from yizhan.app.space import Space
from yizhan.jobs.job import Handler
from yizhan.pipeline.hooks import Feature
from yizhan.plugins.reports.jobs import Report, Reporter


def build(space: Space) -> Feature:
    if space.simulated:
        # A copy may hold a waiting report, which must end without a word.
        return Feature(jobs=[Handler(Report, lambda job: job.finish(lambda _: None))])
    reporter = Reporter(space.name, space.clock)
    return Feature(
        on_arrival=[lambda db, _: reporter.stir(db)],
        after_turn=[lambda db, *_: reporter.stir(db)],
        jobs=[Handler(Report, reporter.report)],
    )
