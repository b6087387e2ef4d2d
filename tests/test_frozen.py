from dataclasses import asdict, field, fields, replace
from functools import cached_property

import pytest
from pydantic import TypeAdapter

from yizhan.core.frozen import frozen


@pytest.fixture
def point():
    @frozen
    class Point:
        x: int
        tags: tuple[str, ...] = field(default_factory=tuple)
        secret: str = field(default="hush", compare=False, repr=False)

        def __post_init__(self):
            if self.x < 0:
                raise ValueError("negative")

        @cached_property
        def double(self):
            return 2 * self.x

    return Point


def test_it_compares_prints_and_copies_as_a_dataclass(point):
    one = point(1)
    assert {one, point(1, secret="other"), point(2)} == {one, replace(one, x=2)}
    assert one != (1, ()) and one.double == 2
    assert repr(one).endswith("Point(x=1, tags=())")
    assert asdict(one) == {"x": 1, "tags": (), "secret": "hush"}
    with pytest.raises(ValueError, match="negative"):
        point(-1)


def test_its_fields_can_be_read_before_one_is_made(point):
    assert [each.name for each in fields(point)] == ["x", "tags", "secret"]


def test_pydantic_can_make_the_first_one(point):
    assert asdict(TypeAdapter(point).validate_json('{"x": "3"}')) == {"x": 3, "tags": (), "secret": "hush"}
