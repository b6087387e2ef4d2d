import gc
import itertools
import os
import re
import shutil
import time
from contextlib import AsyncExitStack
from unittest.mock import patch

import pytest
from aiohttp.test_utils import TestServer
from hypothesis import settings
from hypothesis.internal.conjecture import providers

from tests.support.company_apis import Company
from tests.support.model_server import ModelServer
from tests.support.postgres import PostgresServer, find_programs
from tests.support.process import Product
from tests.support.programs import missing
from tests.support.world import World
from yizhan.config.home import Home
from yizhan.core.clock import ManualClock
from yizhan.db.database import PRAGMAS
from yizhan.db.locate import locate
from yizhan.db.store import Store
from yizhan.db.upgrade import upgrade_schema
from yizhan.plugin_system.discovery import installed_plugins
from yizhan.plugin_system.storage import schemas_of

pytest_plugins = ["tests.support.site"]

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")
# Hypothesis would parse all of the source for constants to try, and its examples would change with every edit.
providers.is_local_module_file = lambda _: False

MONDAY_AT_TEN = 1772416800.0  # 2026-03-02 10:00 in Shanghai
SLOW_FIXTURES = {"browser", "postgres", "start_site"}


def pytest_addoption(parser):
    parser.addoption(
        "--postgres", action="store_true", help="run only the tests that use a store or a world, and on PostgreSQL"
    )


def pytest_configure():
    """The product and the browser follow the machine's zone, so the tests fix it."""
    os.environ["TZ"] = "UTC"
    time.tzset()


def pytest_ignore_collect(collection_path, config):
    """Several files of slow tests import SDKs that take seconds to load."""
    if "not slow" in config.option.markexpr and collection_path.match("test_*.py"):
        return bool(re.search(rb"\npytestmark = \[?pytest.mark.slow\b", collection_path.read_bytes())) or None
    return None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        if SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker("slow")
    if config.getoption("--postgres"):
        items[:] = [item for item in items if "new_database" in item.fixturenames]


def pytest_sessionstart():
    gc.set_threshold(200_000)  # At the default, collecting garbage takes a tenth of the tests' time.


def pytest_collection_finish():
    gc.freeze()  # Or every full collection walks all the libraries that the tests have imported.


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """Many tests wait for another process."""
    return min(8, (os.cpu_count() or 1) + 1)


@pytest.fixture(scope="session", autouse=True)
def no_waiting_for_the_disk():
    """Only a power cut would show the difference. The product's own processes still sync every commit."""
    with patch("yizhan.db.database.PRAGMAS", (*PRAGMAS, "synchronous = OFF")):
        yield


@pytest.fixture(scope="session")
def empty_sqlite(tmp_path_factory):
    """Copying it takes a fraction of the time that creating the tables does."""
    return with_tables(tmp_path_factory.mktemp("template"), None).file


def with_tables(folder, url):
    database = locate(folder, url, "main")
    assert upgrade_schema(database, schemas_of(installed_plugins())) == {}
    return database


@pytest.fixture(scope="session")
def postgres(tmp_path_factory):
    reason = "PostgreSQL 15 or later with pgvector is not installed: put its programs' folder in YIZHAN_TEST_POSTGRES"
    with PostgresServer(find_programs() or missing(reason)) as server:
        if not server.execute("SELECT 1 FROM pg_available_extensions WHERE name = 'vector'"):
            missing(reason)
        server.execute("CREATE DATABASE with_tables")
        with_tables(tmp_path_factory.mktemp("template"), server.url("with_tables"))
        yield server


@pytest.fixture
def new_database(request, empty_sqlite):
    """Gives a value for `database`: None for SQLite, unless the tests are run with --postgres.

    Given a space's folder, it puts SQLite's tables there.
    """
    server = request.getfixturevalue("postgres") if request.config.getoption("--postgres") else None
    made = []

    def new(folder=None):
        if folder and not server and not folder.exists():
            folder.mkdir(mode=0o700, parents=True)
            shutil.copy(empty_sqlite, folder)
        made.append(server and server.new_database("with_tables"))
        return made[-1]

    yield new
    for url in filter(None, made):
        server.drop_database(url)


@pytest.fixture
def clock():
    return ManualClock(MONDAY_AT_TEN)


@pytest.fixture
def database_url(new_database, tmp_path):
    """That of `store`."""
    return new_database(tmp_path / "space")


@pytest.fixture
async def store(tmp_path, database_url):
    opened = await Store.open(tmp_path / "space", database_url)
    yield opened
    await opened.close()


@pytest.fixture
async def start_world(tmp_path, clock, new_database):
    """With `model=True`, `world.model` is a scripted model server that the config names."""
    numbers = itertools.count(1)
    async with AsyncExitStack() as stack:

        async def start(*, model=False, config=None, plugins=()):
            server = await stack.enter_async_context(ModelServer()) if model else None
            home, config = Home(tmp_path / f"home{next(numbers)}"), config or {}
            url = new_database(None if "database" in config else home.space_folder("main"))
            database = {"database": url} if url else {}
            world = World(home.path, clock, database | config, server, plugins)
            await world.start()
            stack.push_async_callback(world.stop)
            return world

        yield start


@pytest.fixture
async def world(start_world):
    return await start_world()


@pytest.fixture
async def product(tmp_path):
    made = Product(tmp_path / "home")
    yield made
    await made.close()


@pytest.fixture
async def company():
    """A company's contacts and sign-in on each platform, at `company.url`."""
    async with TestServer((made := Company()).app) as server:
        made.url = str(server.make_url("")).rstrip("/")
        yield made
