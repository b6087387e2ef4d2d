import itertools
import sqlite3
from contextlib import closing
from pathlib import Path

from tests.support.graphs import PEOPLE, summary
from tests.support.world import World
from yizhan.db.database import FILE_NAME

HERE = Path(__file__).parent


async def test_a_run_that_waited_under_the_first_release_finishes(tmp_path, clock):
    world = World(tmp_path / "home", clock, PEOPLE)
    (folder := world.home.space_folder("main")).mkdir(parents=True)
    with closing(sqlite3.connect(folder / FILE_NAME)) as db:
        for dump in (HERE.parents[1] / "db/homes/0001.sql", HERE / "released_run.sql"):
            db.executescript(dump.read_text(encoding="utf-8"))
    world.message_ids = itertools.count(1000)  # The stored ones would be dropped as duplicates.
    await world.start()
    try:
        await world.person("hana").asks("/approve 1")
        assert await summary(world, 1) == {
            "state": "completed",
            "outputs": {"verdict": "Approved by hana: 900 for train"},
        }
    finally:
        await world.stop()
