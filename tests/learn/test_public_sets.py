"""`dedupe` with its defaults on public, labelled data. benchmarks/dedupe.py runs all the sets."""

import csv

import pytest

import federate
from tests.test_public_data import pairs


def read(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    "name", ["abt_buy", "affiliations", "cora", "febrl3", "fodors_zagats", "geo_settlements"]
)
def test_it_is_no_worse_than_the_best_peer(shared, name):
    folder = shared / "datasets" / name
    anchor = next(row for row in read(folder.parent / "anchors.csv") if row["name"] == name)
    files = sorted(path for path in folder.glob("*.csv") if path.stem != "truth")
    across = "--across" in anchor["options"]
    rows = federate.dedupe(
        *files, id="id", across=across, unique=[path.stem for path in files if across]
    ).rows
    found = pairs(((row["_source"], row["id"]), row["_key_out"]) for row in rows.to_pylist())
    truth = pairs(((row["source"], row["id"]), row["entity"]) for row in read(folder / "truth.csv"))
    truth = {(a, b) for a, b in truth if not across or a[0] != b[0]}
    assert 2 * len(found & truth) / (len(found) + len(truth)) >= float(anchor["f1"]) - 0.01


@pytest.mark.parametrize(
    "file",
    [
        "febrl4/a.csv",
        "fodors_zagats/fodors.csv",
        "geo_settlements/dbpedia.csv",
        "musicbrainz_20k/source1.csv",
    ],
)
def test_a_file_without_duplicates_comes_back_with_none(shared, file):
    rows = federate.dedupe(shared / "datasets" / file, id="id").rows
    assert rows["_key_out"] == rows["_key_in"]
