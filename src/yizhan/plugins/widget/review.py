"""What an operator should know before strangers use a widget."""

from collections.abc import Iterator

from sqlalchemy import select

from yizhan.config.settings import Settings
from yizhan.core.readers import ANYONE
from yizhan.plugin import Db, Phrase
from yizhan.plugins.widget.config import WidgetSettings
from yizhan.search.tables.entries import DOCUMENTS, entries

NO_ADDRESS = Phrase("Visitors cannot reach this server by name until you set `web.public_url`.")
NOT_HTTPS = Phrase("Browsers will not show it on an https site, as `web.public_url` is not https.")
UNPRICED = Phrase("`daily_cost` does not count a model that has no `price`. Only `daily_tokens` holds for it.")


def public_documents(db: Db) -> list[str]:
    rows = db.all(select(entries.c.title, entries.c.audience).where(entries.c.collection == DOCUMENTS).distinct())
    return sorted({row.title for row in rows if ANYONE.may_see(row.audience)})


def warnings(widget: WidgetSettings, settings: Settings) -> Iterator[Phrase]:
    address = settings.web.public_url
    if address is None:
        yield NO_ADDRESS
    elif address.startswith("http:") and any(origin.startswith("https:") for origin in widget.origins):
        yield NOT_HTTPS
    if widget.daily_cost is not None and any(model.price is None for model in settings.models):
        yield UNPRICED
