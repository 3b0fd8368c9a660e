import numpy as np
import pyarrow as pa
import pytest

from federate.errors import LimitError
from federate.partitions.memory import Budget
from federate.partitions.parcels import packed, release_pages, unpacked
from federate.partitions.workers import Bounded, working

NUMBERS = np.arange(100_000)


def test_large_arrays_travel_by_their_place_and_are_written_once(tmp_path):
    texts = pa.array(map(str, range(50_000)))
    parcel = packed({"a": NUMBERS, "again": NUMBERS[:], "texts": texts, "small": NUMBERS[:3]}, tmp_path)
    [file] = tmp_path.iterdir()
    assert len(parcel.pickled) < 2000
    assert file.stat().st_size < NUMBERS.nbytes + texts.nbytes + 1000

    value = unpacked(parcel, is_owner=True)
    release_pages()
    assert (value["again"] == NUMBERS).all() and value["texts"].equals(texts)
    further = packed([value["a"][50_000:], value["texts"].slice(7)], tmp_path)
    assert further.new_file is None
    half, rest = unpacked(further)
    assert (half[0], rest[0].as_py()) == (50_000, "7")

    del value, rest
    assert file.exists()
    del half
    assert not file.exists()


def test_a_large_array_to_fill_lies_in_a_file_until_its_last_use(tmp_path):
    # Not `working`: its watcher holds each mapping while it releases pages, and so may be the last user.
    workers = Bounded(tmp_path, Budget(64 << 20))
    filled = workers.zeros(20_000_000, np.int64)
    [file] = tmp_path.iterdir()
    filled[::2] = 7
    release_pages()
    kept = unpacked(packed(filled[1:], tmp_path))
    del filled
    assert workers.keep(kept).sum() == 7 * 9_999_999
    assert file.exists()
    del kept
    assert not list(tmp_path.iterdir())


def test_a_limit_that_is_passed_is_refused_by_name(tmp_path):
    with pytest.raises(LimitError, match="--memory"), working(tmp_path / "work", 20 << 20, None) as workers:
        workers.run(np.ones, 10**7)
    assert not (tmp_path / "work").exists()
