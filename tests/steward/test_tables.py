"""A build's table under patches, and look-ups in bulk, equal plain sets and single look-ups."""

import random
from urllib.parse import quote

import pytest

from federate.base.records import NODE_MASK, named_record, record_name
from federate.snapshot.table import Table, as_batch
from federate.snapshot.tables import Claim, schema_of


@pytest.mark.parametrize("seed", range(5))
def test_a_patched_table_is_a_set(seed):
    draw = random.Random(seed)
    ends = [source << 32 | node for source in range(2) for node in range(6)]
    possible = [Claim(0, a, b, same) for a in ends for b in ends for same in (True, False)]
    rows = set(draw.sample(possible, 100))
    table = Table.of(Claim, as_batch(rows, schema_of("claims")), ["a", "b"])
    for _ in range(30):
        toggled = set(draw.sample(possible, draw.choice([0, 1, 30])))
        table, rows = table.patched(toggled & rows, toggled - rows), rows ^ toggled
        assert sorted(Claim(**row) for row in table.whole().to_pylist()) == sorted(rows)
        for column in "ab":
            nodes = draw.sample(range(7), draw.randrange(7))
            expected = {row for row in rows if getattr(row, column) & NODE_MASK in nodes}
            assert table.find(column, nodes) == expected
            assert sorted(zip(*table.arrays(column, nodes), strict=True)) == sorted(expected)


def test_a_name_holds_its_iri_percent_encoded():
    draw = random.Random(0)
    for _ in range(500):
        iri = "x:" + "".join(draw.choices([*":/%a #é", "%3A", "%2F", "3A", "%25"], k=6))
        name = record_name("urn:base/", "hr", iri)
        assert name == f"urn:base/record/hr/{quote(iri, safe='')}"
        assert named_record("urn:base/", ["hr"], name) == (0, iri)
