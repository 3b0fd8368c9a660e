import json

import pytest
from pyarrow import parquet

from federate.deduping.options import Options
from tests.dedupe.people import KEYS, PEOPLE, keys, partition, records
from tests.support import ROOT, run, write
from tests.test_docs import blocks


def deduped(folder, *arguments):
    done = run(folder, "dedupe", *arguments, cwd=folder)
    assert done.returncode == 0, done.stderr
    return records(done.stdout)


def test_logins(shared, tmp_path):
    rows = deduped(tmp_path, shared / "cases/logins.csv")
    assert partition(rows) == [[1, 2, 3], [4, 5], [6, 7, 8], [9, 10, 11]]
    assert (keys(rows)[0], keys(rows)[5]) == (1, 8)


@pytest.mark.parametrize(
    ("files", "groups"),
    [
        (["contacts.xml"], [[1, 2], [3], [4]]),
        (["contacts.xml", "contacts-other-schema.csv"], [[1, 2, 7], [3], [4, 6], [5]]),
        (["contacts-unstructured.txt"], [[1, 3], [2, 4], [5]]),
    ],
)
def test_contacts(shared, tmp_path, files, groups):
    assert partition(deduped(tmp_path, *(shared / "cases" / file for file in files))) == groups


def test_rows_come_back_unchanged_but_for_formulas(tmp_path):
    notes = ["note", "-1.40416", "=1+1", " 007 ", '"two\nlines"', "", "Null"]
    text = "".join(f"{line},{note}\n" for line, note in zip(PEOPLE.splitlines(), notes, strict=True))
    write(tmp_path, {"people.csv": text})
    rows = deduped(tmp_path, "people.csv", "--id", "id", "--pass-through", "note")
    assert [dict(list(row.items())[:6]) for row in rows] == records(text.replace("=", "'="))
    assert list(rows[0].items())[6:] == [
        ("_source", "people"),
        ("_key_in", "1"),
        ("_key_out", "1"),
        ("_score", "1"),
    ]
    assert keys(rows) == KEYS
    assert 0.5 < float(rows[2]["_score"]) < 1


def test_files_and_the_report(tmp_path):
    write(tmp_path, {"people.csv": PEOPLE})
    files = ["-o", "clean.parquet", "--review", "review.xlsx", "--report", "report.json"]
    done = run(tmp_path, "dedupe", "people.csv", "--id", "id", "--keep", "golden", *files, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, "")
    assert "Exact duplicates: 1. Probable duplicates: 1." in done.stderr
    assert " of 15 pairs" in done.stderr
    assert parquet.read_table(tmp_path / "clean.parquet")["id"].to_pylist() == ["1", "2", "4", "6"]
    report = json.loads((tmp_path / "report.json").read_text())
    assert (report["groups"], report["all_pairs"]) == (4, 15)
    assert "id" not in [field["name"] for field in report["fields"]]
    assert (tmp_path / "review.xlsx").exists()


def test_a_federations_sources(demo):
    rows = deduped(demo, "--source", "hr", "--source", "crm", "--across")
    assert {row["_source"] for row in rows} == {"hr", "crm"}


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["-o", "link.csv"], 2, "is one of the inputs"),
        (["-o", "a.csv", "--review", "a.csv"], 2, "a file of its own"),
        (["-o", "a.ttl"], 2, "Cannot write 'ttl'"),
        (["--pass-through", "cty"], 2, "--pass-through: there is no column 'cty'. Did you mean 'city'?"),
        (["absent.csv"], 1, "absent.csv: no such file.\n"),
        (["-o", "a.csv", "--memory", "1MB"], 1, "the memory limit of 1 MiB. Raise --memory"),
    ],
)
def test_a_refusal_writes_nothing(tmp_path, arguments, status, message):
    write(tmp_path, {"people.csv": PEOPLE})
    (tmp_path / "link.csv").symlink_to("people.csv")
    done = run(tmp_path, "dedupe", "people.csv", *arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (status, "")
    assert message in done.stderr
    assert {path.read_text() for path in tmp_path.iterdir()} == {PEOPLE}


def test_the_docs(demo):
    for command in blocks("dedupe.md", "sh")[0].splitlines():
        assert run(demo, *command.split()[1:], cwd=demo).returncode == 0
    exec(blocks("dedupe.md", "python")[0], {})
    page = (ROOT / "docs/dedupe.md").read_text(encoding="utf-8")
    assert [name for name in Options.model_fields if f"`--{name.replace('_', '-')}" not in page] == []
