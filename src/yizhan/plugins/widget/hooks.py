"""The visitors' rate limit, and what `doctor` says of each widget."""

from collections.abc import AsyncIterator

from yizhan.core.finding import Finding
from yizhan.plugin import Context, Hooks
from yizhan.plugins.widget.rate_limit import RateLimit


def setup(context: Context) -> Hooks:
    async def check() -> AsyncIterator[Finding]:
        from yizhan.plugins.widget.config import widgets_in
        from yizhan.plugins.widget.review import public_documents, warnings

        for widget in widgets_in(context.settings()):
            if widget.enabled and widget.space == context.name:
                subject, count = f"widget {widget.id}", len(await context.store.read(public_documents))
                yield Finding(subject, "ok", f"Documents that its visitors can read: {count}.")
                for warning in warnings(widget, context.settings()):
                    yield Finding(subject, "note", warning.en)

    return Hooks(checks=[check], provides=[RateLimit()])
