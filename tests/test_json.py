import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from yizhan.core.json import decode, encode

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


@given(VALUES)
def test_it_agrees_with_the_standard_library(value):
    assert json.loads(encode(value)) == decode(json.dumps(value)) == value


@pytest.mark.parametrize("raw", [b'\xef\xbb\xbf{"a": 1}', '"\\ud83d"', '"\ud83d"', "[" * 300 + "]" * 300])
def test_odd_input_is_read_as_the_standard_library_reads_it(raw):
    assert decode(raw) == json.loads(raw)


def test_half_a_character_does_not_stop_the_rest_from_being_sent():
    assert encode({"text": "好\ud83d"}) == '{"text":"好?"}'.encode()
