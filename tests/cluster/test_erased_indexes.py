"""An erasure reaches the search index of every home of a cluster."""

import pytest

from tests.support.channels.contract import until
from tests.support.world import World
from yizhan.app.maintenance import Maintenance
from yizhan.search.keyword_files import IndexDamaged, Snapshot

pytestmark = pytest.mark.slow

WORD = "7391582046"


def is_indexed(world):
    """The files' dictionaries have the words of deleted entries too."""
    try:
        return Snapshot(world.space.folder / "index/facts").having([WORD])[WORD] > 0
    except IndexDamaged:  # It is being rewritten.
        return None


@pytest.mark.slow
@pytest.mark.parametrize("meanwhile", ["running", "down", "cut off"])
async def test_another_home_forgets_too(postgres, url, tmp_path, clock, monkeypatch, meanwhile):
    monkeypatch.setattr("yizhan.db.notifications.RECONNECT_AFTER", 2)
    here, there = (World(tmp_path / name, clock, {"database": url}) for name in ("here", "there"))
    await here.start()
    await there.start()
    try:
        await here.ada.asks(f"remember that my passport number is {WORD}")
        await there.space.index.catch_up()
        assert is_indexed(there)
        if meanwhile == "down":
            await there.stop()
        elif meanwhile == "cut off":
            postgres.execute("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE query ~ '^LISTEN'")

        await here.erase("sim:ada")
        await Maintenance(here.space).scrub()

        if meanwhile == "down":
            await there.start()
        await until(lambda: is_indexed(there) is False)
    finally:
        await here.stop()
        await there.stop()
