import aiohttp
import pytest

from tests.support.shelf import Shelf


@pytest.fixture
async def shelf(store, tmp_path):
    async with aiohttp.ClientSession() as http:
        opened = Shelf(store, tmp_path, http)
        yield opened
        await opened.close()
