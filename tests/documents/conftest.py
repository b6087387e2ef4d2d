import pytest

from yizhan.documents.formats import passages_of
from yizhan.documents.limits import ReadLimits


@pytest.fixture
def read():
    """What the child process does with one file, without the cost of starting it."""
    return lambda name, data: passages_of(name, data.encode() if isinstance(data, str) else data, ReadLimits())
