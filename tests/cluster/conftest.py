import pytest

from yizhan.jobs.tables import cluster


@pytest.fixture
def url(postgres):
    made = postgres.new_database("with_tables")
    yield made
    postgres.drop_database(made)


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request):
    """The config that chooses it."""
    return {"database": request.getfixturevalue("url")} if request.param == "postgresql" else {}


@pytest.fixture
def hasty(monkeypatch):
    """Heartbeats five times as fast."""
    monkeypatch.setattr(cluster, "BEAT_EVERY", cluster.BEAT_EVERY / 5)
    monkeypatch.setattr(cluster, "DEAD_AFTER", cluster.DEAD_AFTER / 5)
    monkeypatch.setattr("yizhan.jobs.membership.MARGIN", 0.4)
    monkeypatch.setattr("yizhan.jobs.membership.RETRY_AFTER", 0.2)
