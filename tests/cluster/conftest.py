import pytest

from tests.support.hasty import TIMES


@pytest.fixture
def url(postgres):
    made = postgres.new_database("with_tables")
    yield made
    postgres.drop_database(made)


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)])
def database(request):
    """The config that chooses it."""
    return {"database": request.getfixturevalue("url")} if request.param == "postgresql" else {}


@pytest.fixture
def hasty(monkeypatch):
    """Heartbeats five times as fast."""
    for module, name in TIMES:
        monkeypatch.setattr(module, name, getattr(module, name) / 5)
