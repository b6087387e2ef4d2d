"""The periodic report, the sums behind the console's charts, and the end of the log for its Logs page."""

from yizhan.app.space import Space
from yizhan.config.home import MAIN_SPACE
from yizhan.jobs.job import Handler
from yizhan.turns.background.report import Report, Reporter
from yizhan.turns.feature import Feature
from yizhan.web.recent_log import keep_log


def build(space: Space) -> Feature:
    if space.simulated:
        # A copy may hold a waiting report, which must end without a word.
        return Feature(jobs=[Handler(Report, lambda job: job.finish(lambda _: None))])
    reporter = Reporter(space.name, space.clock)
    return Feature(
        on_arrival=[lambda db, _: reporter.stir(db)],
        after_turn=[lambda db, *_: reporter.stir(db)],
        jobs=[Handler(Report, reporter.report)],
        services=[lambda: keep_log(space.secrets)] if space.name == MAIN_SPACE else [],
    )
