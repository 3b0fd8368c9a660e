"""A source gives an erased person's key to someone else."""

import shutil

import pytest

from federate.errors import ConflictError, NotFoundError
from tests.erasing.decoding import traces
from tests.erasing.household import mint
from tests.erasing.test_erasure_cases import NAMES, table
from tests.steward.people import replace_in
from tests.support import people_federation, rows, run, write


@pytest.fixture
def federation(tmp_path):
    """Two sources had Quilla under one IRI. One has given her key to Nils, and the other still has her."""
    tables = {"a": "id,name\n1,Bob\nk7,Quilla\n2,Cy\n", "b": "id,name\nk7,Quilla Q\n"}
    federation = people_federation(tmp_path / "own", tables)
    shutil.copy(federation.folder / "a.rq", federation.folder / "b.rq")
    for name in tables:
        replace_in(federation.folder / "federation.toml", f"sources.{name}]", f'sources.{name}]\nkey = "id"')
    federation.pin("ex:a/k7", "ex:name", "Quilla the Great")
    federation.backup(tmp_path / "first.zip")
    federation.erase("ex:a/k7")
    replace_in(federation.folder / "a.csv", "Quilla", "Nils")
    return federation


def names(federation):
    return " ".join(name for (name,) in rows(federation, NAMES))


def test_the_newcomer_is_counted_until_admitted(federation):
    account = federation.build()
    assert ([source.barred for source in account.sources], names(federation)) == ([1, 1], "Bob Cy")
    assert "(a.csv:3)" in account.warnings[0]
    for key in ("1", "ex:a/1", "k8"):
        with pytest.raises(NotFoundError, match="No one was admitted"):
            federation.admit("a", ["k7", key])

    done = run(federation.folder, "admit", "a", "k7", "--author", "dpo")
    assert "barred" in done.stderr, done.stderr
    assert names(federation) == "Bob Cy Nils"
    assert [(one.author, one.counts) for one in federation.erasures()[1:]] == [("dpo", {"admitted": 1})]
    federation.push("a", [{"id": "k7", "name": "Niels"}])
    with pytest.raises(ConflictError, match="erased"):
        federation.push("b", [{"id": "k7", "name": "Quilla"}])
    replace_in(federation.folder / "federation.toml", "sources.a", "sources.staff")
    assert [source.barred for source in federation.build().sources] == [0, 1]
    assert (names(federation), traces(federation.folder, ["Quilla"])) == ("Bob Cy Niels", [])


def test_no_restore_brings_back_an_erased_holder(federation, tmp_path):
    federation.admit("a", "ex:a/k7")
    federation.restore(tmp_path / "first.zip", force=True)
    assert (names(federation), traces(federation.folder, ["Quilla"])) == ("Bob Cy Nils", [])

    federation.pin("ex:a/k7", "ex:name", "Nils the Bold")
    federation.backup(tmp_path / "second.zip")
    federation.erase("ex:a/k7")
    federation.restore(tmp_path / "second.zip", force=True)
    assert (names(federation), traces(federation.folder, ["Nils"])) == ("Bob Cy", [])


def test_a_key_does_not_admit_the_others_that_its_row_describes(tmp_path):
    template = "?p a ex:Person ; ex:name ?name . ?s a ex:Person ; ex:name ?wife"
    text = "id,name,spouse,wife\n1,Al,8,Quilla\n2,Bob,9,Quinn\n"
    federation = table(tmp_path, text, template, [mint("p", "p"), mint("s", "p", "spouse")])
    federation.erase(["ex:p/8", "ex:p/2", "ex:p/9"])
    write(tmp_path, {"t.csv": text.replace("Bob", "Nils")})
    with pytest.raises(NotFoundError):
        federation.admit("t", "1")
    with pytest.raises(ConflictError, match="several erased IRIs"):
        federation.admit("t", "2")
    federation.admit("t", "ex:p/2")
    assert names(federation) == "Al Nils"
