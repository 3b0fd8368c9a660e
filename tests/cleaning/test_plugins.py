"""Users' functions, from a distribution on the path."""

import pytest

from federate.cleaning import plugins
from federate.errors import ConfigError, FunctionError
from tests.support import graph_federation, rows, run, write
from tests.test_docs import blocks

CODE = """
def repeat(text: str, times: int = 2) -> str:
    return text * times

def size(text) -> int | None:
    if text == "boom":
        raise KeyError("no size")
    return len(text) or None

def liar(text) -> int:
    return text

def listed(text) -> list:
    return [text]
"""
POINTS = "".join(f"{name} = mine:{name}\n" for name in ("repeat", "size", "liar", "listed", "gone"))
# The outer variable, deep inside EXISTS, sends the whole query to Oxigraph.
UNCOMPILED = "FILTER(true || EXISTS { { SELECT ?s { ?s ?p ?other } LIMIT 1 } })"


@pytest.fixture
def federation(tmp_path, monkeypatch):
    site = tmp_path / "site"
    info = {"METADATA": "Metadata-Version: 2.1\nName: mine\nVersion: 1\n"}
    info["entry_points.txt"] = f"[federate.functions]\n{POINTS}isbn = documented:isbn\n"
    write(site, {"mine.py": CODE, "documented.py": blocks("cleaning.md", "python")[0]})
    write(site / "mine-1.dist-info", info)
    monkeypatch.syspath_prepend(site)
    monkeypatch.setenv("PYTHONPATH", str(site))
    plugins.registered.cache_clear()
    yield graph_federation(tmp_path, own=':a :name "ab" ; :note "boom" .')
    plugins.registered.cache_clear()


@pytest.mark.parametrize("detour", ["", UNCOMPILED])
def test_in_a_query(federation, detour):
    calls = '(federate:size(federate:repeat(?x, 3)) + 1 AS ?n) (federate:isbn("0-306-40615-2") AS ?isbn)'
    query = f'SELECT {calls} (federate:date("1 May 2020") AS ?day) {{ ?s :name ?x {detour} }}'
    assert federation.prepare(query).is_compiled == (not detour)
    assert rows(federation, query) == [("7", "0306406152", "2020-05-01")]
    with pytest.raises(FunctionError, match=r"federate:size \(mine:size\) failed: KeyError.*mine.py, line 7"):
        federation.query(f"SELECT ?s {{ ?s :note ?x FILTER(federate:size(?x) > 1) {detour} }}")


def test_faulty_functions(federation):
    for name, error, said in [
        ("liar", FunctionError, "returned str, but its result is int"),
        ("listed", ConfigError, "must annotate its result"),
        ("gone", ConfigError, "cannot be loaded: AttributeError"),
    ]:
        with pytest.raises(error, match=said):
            federation.query(f'SELECT (federate:{name}("a") AS ?y) {{}}')


def test_an_exception_stops_a_build(federation):
    mapping = "CONSTRUCT { <a> <size> ?size } { BIND(federate:size(?word) AS ?size) }"
    settings = 'base = "https://example.org/"\n[sources.words]\npath = "w.csv"\nmapping = "w.rq"\n'
    write(federation.folder, {"federation.toml": settings, "w.rq": mapping, "w.csv": "word\nab\nboom\n"})
    done = run(federation.folder, "build")
    assert done.returncode == 1
    assert "w.rq: The function federate:size (mine:size) failed: KeyError: 'no size'" in done.stderr
