"""Builds and dedupe on a real Spark, whose two executors are processes of their own on loopback."""

import os
import pickle
import shutil
import socket
import sys
import traceback
from importlib.util import find_spec

import psutil
import pytest

from federate import FederateError, Federation, dedupe
from federate.base.digests import engine
from federate.partitions.parcels import packed
from tests.steward import crowd
from tests.support import exported, people_federation, require, rows, write

MASTER = "local-cluster[2,1,1024]"
RULES = """[linkmaps.phone]
class = "ex:Person"
match = [{ property = "ex:telephone" }, { property = "ex:givenName", compare = "levenshtein", max = 1 }]
"""


def state(federation):
    links = sorted(map(str, exported(federation, "links")))
    return exported(federation, "members"), links, rows(federation, "SELECT * { GRAPH ?g { ?s ?p ?o } }")


def test_spark_gives_the_local_result_even_when_executors_are_killed(tmp_path, monkeypatch):
    """One test, since Spark is slow to start."""
    require(find_spec("pyspark") and shutil.which("java"), "PySpark with Java")
    from pyspark import SparkConf, SparkContext

    from federate.partitions import spark

    local = crowd.crowd(tmp_path / "local", crowd.LEARN + RULES)
    remote = Federation(shutil.copytree(local.folder, tmp_path / "remote"))
    (notes := tmp_path / "executors").mkdir()
    steps, original = [""], spark.OnSpark.map

    def watched(workers, function, *items):
        is_fatal = steps[-1].startswith("Writing")

        def task(*arguments):
            executor = next(one for one in psutil.Process().parents() if one.name() == "java")
            (notes / str(executor.pid)).touch()
            result = function(*arguments)
            if is_fatal and not (notes / "killed").exists():
                (notes / "killed").touch()
                executor.kill()
                os._exit(1)
            return result

        return original(workers, task, *items)

    monkeypatch.setattr(spark.OnSpark, "map", watched)
    monkeypatch.setattr(spark, "LEAST_TASK_BYTES", 1)
    monkeypatch.setenv("PYSPARK_PYTHON", sys.executable)
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    settings = {"spark.ui.enabled": "false", "spark.scheduler.minRegisteredResourcesRatio": "1"}
    with SparkContext(MASTER, "test", conf=SparkConf().setAll(list(settings.items()))):
        remote.build(steps.append, spark=MASTER)
        assert state(remote) == state(local)
        assert (notes / "killed").exists() and len(list(notes.glob("[0-9]*"))) >= 2
        assert not (remote.folder / ".federate/work").exists()

        files = [local.folder / "hr.csv", local.folder / "crm.csv"]
        assert dedupe(files, id="id", spark=MASTER).rows.equals(dedupe(files, id="id").rows)

        write(remote.folder, {"crm.csv": 'id,givenName\n1,"unclosed\n'})
        with pytest.raises(FederateError, match=r"crm\.csv, line 2"):
            remote.build(spark=MASTER)


def test_a_master_that_does_not_answer_is_named_at_once(tmp_path):
    require(find_spec("pyspark"), "PySpark")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        master = f"spark://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(FederateError, match=f"Cannot connect to a Spark master at {master}"):
            people_federation(tmp_path, {"crm": "id,name\n1,Ada\n"}).build(spark=master)


def test_what_a_task_raises_for_spark_to_log_quotes_nothing(tmp_path, monkeypatch):
    require(find_spec("pyspark"), "pyspark")
    from federate.partitions.spark import _cause, _perform

    monkeypatch.setattr("federate.partitions.spark.skip_pandas", lambda: None)
    task = packed((int, ("postgresql://reader:Tr0ub4dor@db",)), tmp_path, pickle.dumps)
    with pytest.raises(RuntimeError) as raised:
        _perform(task, tmp_path, engine(), is_alone=True)
    logged = "".join(traceback.format_exception(raised.value))
    assert "Tr0ub4dor" not in logged
    assert "ValueError in spark.py" in _cause(Exception(logged))
