"""Whose time zone and currency apply: the machine's, an older home's, or a person's own."""

import json
import sqlite3
import zoneinfo
from contextlib import closing
from importlib.resources import files
from pathlib import Path

import pytest

from yizhan.db.archives import write_archive
from yizhan.db.database import FILE_NAME, Sqlite
from yizhan.plugins.ledger.currency import currency_in

FIRST_HOME = Path(__file__).parents[1] / "db/homes/0001.sql"
NO_ZONE = "embedding: {model: none}\n"


async def lunch_and_ring(product, machine_zone, config=NO_ZONE):
    product.env["TZ"] = machine_zone
    (product.home / "config.yaml").write_text(config)
    lines = [
        {"at": "2027-03-02T18:00:00Z", "sender": "zoe", "text": "spent 14.50 on lunch"},
        {"sender": "zoe", "text": "remind me tomorrow at 3pm to call the dentist"},
        {"at": "2027-03-06T00:00:00Z"},
    ]
    done = await product.call("simulate", stdin="".join(f"{json.dumps(line)}\n" for line in lines))
    assert done.code == 0, done.err
    spent, _, later = (line["replies"] for line in done.lines)
    return spent[0]["text"], later[0]["at"]


@pytest.mark.parametrize(
    ("machine", "currency", "ring"),
    [("America/Sao_Paulo", "BRL", "2027-03-03T15:00:00-03:00"), ("JST-9", "USD", "2027-03-04T15:00:00+09:00")],
)
@pytest.mark.slow
async def test_a_new_home_takes_the_machines_zone(product, machine, currency, ring):
    spent, rang = await lunch_and_ring(product, machine)
    assert currency in spent
    assert rang == ring


@pytest.mark.slow
async def test_zone_rules_do_not_come_from_the_system(product, tmp_path):
    stale = tmp_path / "zoneinfo/Asia/Tokyo"
    stale.parent.mkdir(parents=True)
    stale.write_bytes(files("tzdata").joinpath("zoneinfo/UTC").read_bytes())
    product.env["PYTHONTZPATH"] = str(stale.parents[1])
    assert (await lunch_and_ring(product, "UTC", f"{NO_ZONE}timezone: Asia/Tokyo"))[1].endswith("15:00:00+09:00")


@pytest.mark.parametrize("restored", [False, True])
@pytest.mark.slow
async def test_an_older_home_keeps_its_zone_and_currency(product, tmp_path, restored):
    folder = (tmp_path if restored else product.home) / "spaces/main"
    folder.mkdir(parents=True)
    with closing(sqlite3.connect(folder / FILE_NAME)) as db:
        db.executescript(FIRST_HOME.read_text(encoding="utf-8"))
    if restored:
        write_archive(tmp_path / "old.zip", [Sqlite(folder)])
        assert (await product.call("restore", tmp_path / "old.zip")).code == 0

    spent, rang = await lunch_and_ring(product, "America/New_York")
    assert "CNY" in spent
    assert rang == "2027-03-04T15:00:00+08:00"
    spent, rang = await lunch_and_ring(product, "America/New_York", f"{NO_ZONE}timezone: Europe/Stockholm")
    assert "USD" in spent
    assert rang == "2027-03-03T15:00:00+01:00"


def test_every_zone_has_a_currency_under_its_old_name_too():
    assert all(len(currency_in(zone)) == 3 for zone in zoneinfo.available_timezones())
    zones = ("Asia/Kolkata", "Asia/Calcutta", "Europe/Kyiv", "PRC", "Europe/Oslo", "America/Regina", "UTC")
    assert [currency_in(zone) for zone in zones] == ["INR", "INR", "UAH", "CNY", "NOK", "CAD", "USD"]


async def test_a_confirmation_names_the_zone_until_the_persons_own_is_known(world):
    requests = ("remind me tomorrow at 3pm to call Bo", "taxi 45", "明天下午3点提醒我开会")
    for text in requests:
        assert "Asia/Shanghai" in await world.ada.asks(text)
    await world.ada.asks("/timezone Shanghai")
    for text in requests:
        assert "Asia/Shanghai" not in await world.ada.asks(text)
