from federate import Federation
from tests.steward.test_equal_to_rebuild import FILES, SOURCES, seen, table
from tests.support import write

ROWS = {
    str(id): (str(id % 3 or ""), name, str(id % 2), "elm" * (id % 4 == 0), "hr/1" * (id % 3 == 0))
    for id, name in enumerate(["anna", "anne", "ann", "bob"] * 3, 1)
}


def test_a_view_that_is_merged_in_parts_equals_one_merged_whole(tmp_path, divided):
    federation = write(tmp_path, FILES | {f"{name}.csv": table(ROWS) for name in SOURCES})
    federation.decide("ex:crm/3", "ex:hr/3", "different")
    federation.build()
    whole = seen(federation)
    divided()
    federation.build(full=True)
    assert seen(Federation(tmp_path)) == whole
