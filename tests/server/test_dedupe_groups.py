import pyarrow as pa
import pytest

from federate.server.routes.dedupe_groups import MOST_SHOWN, one_for_each_group, page_of_groups


def test_groups_are_paged_by_size_or_by_their_lowest_score():
    large = MOST_SHOWN + 1
    table = pa.table(
        {"_key_out": [7] * large + [2, 2, 5, 5], "_score": [1] * MOST_SHOWN + [0.8, 1, 0.9, 1, 0.5]}
    )

    def shown(*page):
        return [(one.key, one.size, one.score, len(one.rows)) for one in page_of_groups(table, *page).items]

    assert shown("size", 2, 0) == [(7, large, 0.8, MOST_SHOWN), (2, 2, 0.9, 2)]
    assert [key for key, *_ in shown("score", 5, 0)] == [5, 7, 2]
    assert (shown("score", 5, 2), shown("size", 5, 3)) == ([(2, 2, 0.9, 2)], [])
    empty = page_of_groups(table[:0], "score", 5, 0)
    assert (empty.total, empty.columns, empty.items) == (0, ["_key_out", "_score"], [])


@pytest.mark.parametrize("kind", [pa.string(), pa.string_view()])
def test_one_row_stands_for_each_group(kind):
    table = pa.table(
        {"name": pa.array("abcde", kind), "_key_in": [1, 2, 3, 4, 5], "_key_out": [2, 2, 3, 2, 5]}
    )
    assert one_for_each_group(table)["name"].to_pylist() == ["b", "c", "e"]
    assert len(one_for_each_group(table[:0])) == 0
