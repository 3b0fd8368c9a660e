"""Dedupe and learned LinkMaps give the same whether or not their work is divided and spilled."""

import os
import signal
import subprocess
import tempfile
from dataclasses import replace

import pyarrow as pa
import pytest
from pyarrow import csv

from federate import FederateError, dedupe
from federate.deduping.locations import locate_source
from federate.deduping.options import Options
from federate.deduping.running import run
from federate.deduping.workplace import workplace
from federate.learn.candidates import passes
from federate.partitions.memory import Budget
from federate.partitions.workers import UNBOUNDED
from tests.dedupe.people import PEOPLE, records
from tests.learn.test_matcher import people, shops
from tests.steward.crowd import LEARN, crowd
from tests.support import COMMAND, exported, wait_for


def found(*inputs, **options):
    rows, report, review = dedupe(*inputs, id="truth", **options)
    assert report.groups_with_duplicates > 20
    return rows, replace(report, seconds=0), review


@pytest.mark.parametrize(
    "options",
    [
        {"similarities": True, "keep": "golden"},
        {"threshold": 0.7, "exact": "born", "min_similarity": {"surname": 0.9}},
        {"window": 4, "adaptive": True},
    ],
)
def test_people_in_a_file(tmp_path, divided, monkeypatch, options):
    rows = people(300, 0.3)
    csv.write_csv(pa.Table.from_pylist(rows + rows[:9]), file := tmp_path / "people.csv")
    whole = found(file, **options)
    divided()
    monkeypatch.setattr(passes, "STEP", 100)
    assert found(file, **options) == whole


def test_products_are_found_by_their_tokens(divided):
    inputs, options = dict(zip("ab", shops(300), strict=True)), {"across": True, "unique": ["a", "b"]}
    whole = found(inputs, **options)
    divided()
    assert found(inputs, **options) == whole


@pytest.mark.parametrize("settings", [LEARN, LEARN + "window = 4\n"])
def test_a_learned_linkmap_with_a_new_and_a_stored_model(tmp_path, divided, settings):
    def built(federation, **options):
        federation.build(**options)
        model = (federation.folder / "ledger/models/people.json").read_bytes()
        return model, exported(federation, "links"), exported(federation, "members")

    whole = built(crowd(tmp_path / "whole", settings))
    divided()
    federation = crowd(tmp_path / "divided", settings)
    assert built(federation) == whole
    assert built(federation, full=True) == whole


def test_a_run_past_its_limit_ends_and_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(Budget, "used", 2 << 20)
    with pytest.raises(FederateError, match=r"memory limit of 1 MiB\. Raise `memory`"):
        dedupe(records(), memory="1MB")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_deletes_its_private_folder(tmp_path, stop):
    (tmp_path / "people.csv").write_text(PEOPLE)
    os.mkfifo(tmp_path / "review.csv")  # which no one reads, so the run cannot end
    command = [*COMMAND, "dedupe", "people.csv", "-o", "out.csv", "--review", "review.csv"]
    with subprocess.Popen(
        command, cwd=tmp_path, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        try:
            wait_for((tmp_path / "out.csv").exists)
            [folder] = tmp_path.glob(".federate-dedupe-*")
            assert folder.stat().st_mode & 0o077 == 0
            process.send_signal(stop)
            assert process.wait(20)
        finally:
            process.kill()
    assert not folder.exists()


def test_a_source_of_a_federation_can_be_read_by_a_task(tmp_path, divided):
    locations = locate_source("crm", crowd(tmp_path).folder)
    whole = run(locations, Options(), UNBOUNDED, print).table()
    divided()
    with workplace(tmp_path, None) as workers:
        assert run(locations, Options(), workers, print).table() == whole
