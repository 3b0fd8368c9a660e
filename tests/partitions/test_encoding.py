"""Numbering texts in parts gives what Arrow gives at once."""

import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from federate.match.encoding import encode
from federate.partitions.memory import Budget
from federate.partitions.workers import Bounded


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.lists(st.none() | st.text("abé", max_size=2), max_size=20), max_size=3))
def test_texts_are_numbered_as_they_first_appear(tmp_path_factory, chunks):
    workers = Bounded(tmp_path_factory.mktemp("work"), Budget(2000, is_strict=False))
    arrays = [pa.array(chunk, pa.large_string()) for chunk in chunks]
    plain = pa.array([text for chunk in chunks for text in chunk], pa.large_string()).dictionary_encode()
    assert encode(arrays, workers).as_array(workers).equals(plain)
