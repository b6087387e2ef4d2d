"""The periodic report, and the sums behind the console's charts."""

from yizhan.app.space import Space
from yizhan.jobs.job import JobHandler
from yizhan.pipeline.hooks import Feature
from yizhan.plugins.reports.jobs import UsageReport, UsageReporter


def build(space: Space) -> Feature:
    if space.simulated:
        # A copy may hold a waiting report, which must end without a word.
        return Feature(jobs=[JobHandler(UsageReport, lambda job: job.finish(lambda _: None))])
    reporter = UsageReporter(space.name, space.clock)
    return Feature(
        on_arrival=[lambda db, _: reporter.note_activity(db)],
        after_turn=[lambda db, *_: reporter.note_activity(db)],
        jobs=[JobHandler(UsageReport, reporter.report)],
    )
