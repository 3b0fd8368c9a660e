"""A refresh finds the last build's IRIs in its dictionary."""

import pyarrow as pa
import pytest

from federate.rdf.dictionary import Dictionary


@pytest.mark.parametrize(("texts", "ids"), [(["a", "b"], [0, 1, 2, -1]), ([], [-1, -1, 0, -1])])
def test_it_locates_the_names_that_splits_added(texts, ids):
    dictionary = Dictionary(pa.array(texts, pa.large_string())).plus(["c"])
    assert dictionary.locate(pa.array(["a", "b", "c", "d"], pa.large_string())).tolist() == ids
