"""The daily digest, the periodic report, and the sums behind the console's charts."""

from yizhan.plugin import Context, Hooks, JobHandler
from yizhan.plugins.reports.digest import DailyDigest, SendDailyDigest
from yizhan.plugins.reports.jobs import UsageReport, UsageReporter


def setup(context: Context) -> Hooks:
    digest = DailyDigest(context.store, context.settings, context.clock)
    send_digest = JobHandler(SendDailyDigest, digest.send, replan=digest.replan)
    if context.simulated:
        # A copy may hold a waiting report, which must end without a word.
        return Hooks(
            jobs=[send_digest, JobHandler(UsageReport, lambda job: job.finish(lambda _: None))],
            on_config=[digest.apply_config],
        )
    reporter = UsageReporter(context.name, context.clock)
    return Hooks(
        on_arrival=[lambda db, _: reporter.note_activity(db)],
        after_turn=[lambda db, *_: reporter.note_activity(db)],
        jobs=[send_digest, JobHandler(UsageReport, reporter.report)],
        on_config=[digest.apply_config],
    )
