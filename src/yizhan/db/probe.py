"""Whether a database still takes writes. Reading proves nothing: it goes on with a full disk, and beside a lock."""

import asyncio
import secrets

from yizhan.core.language import Phrase
from yizhan.db.connection import Db
from yizhan.db.database import REMEDIES, DatabaseDamaged, DatabaseDown
from yizhan.db.store import Store
from yizhan.db.tables import key_value

PROBE_BYTES = 64 * 1024
"""A few bytes would fit in a page that the file already has."""


async def check_writable(store: Store, seconds: float) -> None:
    try:
        async with asyncio.timeout(seconds):
            await store.write(_write_and_erase)
    except TimeoutError:
        raise DatabaseDown(
            Phrase("The database took no write in {seconds:g} s.", seconds=seconds), next_step=REMEDIES["locked"]
        ) from None


async def check_recovered(store: Store, seconds: float) -> None:
    """Raises DatabaseDown while this process's last failure lasts. Costs nothing if there was none."""
    if (failure := store.failure) is None:
        return
    if isinstance(failure, DatabaseDamaged):  # Other pages may still be written.
        raise DatabaseDamaged(failure.what, next_step=failure.next_step)
    await check_writable(store, seconds)
    if store.failure is failure:
        store.failure = None


def _write_and_erase(db: Db) -> None:
    key_value.put(db, "store", "probe", secrets.token_hex(PROBE_BYTES // 2))
    key_value.put(db, "store", "probe", "")
