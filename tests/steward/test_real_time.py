"""Matching a record that is not stored, and pushing rows over a source's own."""

import shutil
from datetime import date

import duckdb
import pytest

from federate import Federation
from federate.errors import ConfigError, FederateError, LimitError, NotFoundError
from tests.steward.people import (
    BY_EMAIL,
    BY_NAME_AND_PHONE,
    BY_PHONE,
    entities,
    people,
    rebuilt,
    replace_in,
    short,
)
from tests.support import EX, HEAD, exported, groups, rows, write

H = "id,name,phone,email,age\n"
CRM = H + "1,Anne,11,anna@x,\n2,Cleo,33,,\n"
NAMES = "SELECT ?name { GRAPH <graph/crm> { ?who ex:name ?name } }"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    federation = people(
        tmp_path_factory.mktemp("rows"),
        BY_NAME_AND_PHONE + BY_EMAIL,
        unique=["hr"],
        hr=H + "1,Anna,1-1,,\n2,Bert,22,,\n3,Annika,11,,\n",
        crm=CRM,
    )
    federation.build()
    return federation


@pytest.fixture
def federation(built, tmp_path):
    return Federation(shutil.copytree(built.folder, tmp_path / "copy"))


def ranked(federation, record, **options):
    return [(short(one.iri), one.match) for one in federation.match(record, **options).items]


def test_match_ranks_entities_with_their_evidence_and_stores_nothing(built):
    before = (built.folder / "ledger/ledger.sqlite").read_bytes()
    best, close = built.match({"ex:name": "ANNA", f"{EX}phone": "(1) 1", "shoe": 42}).items
    assert (short(best.iri), best.match, best.score, best.label) == ("hr/1", True, 1, "Anna")
    assert (best.rule, [(c.a, c.b) for c in best.conditions]) == (
        "name-and-phone",
        [("anna",) * 2, ("11",) * 2],
    )
    assert (short(close.iri), close.match) == ("hr/3", False) and 0 < close.score < 1
    assert ranked(built, {"name": "Anna", "phone": 11}, limit=1) == [("hr/1", True)]
    assert ranked(built, {"email": ["no@x", "anna@x"]}, type="ex:Person") == [("hr/1", True)]
    assert ranked(built, {"name": "Bert"}) == [("hr/2", False)]
    assert ranked(built, {"id": "new", "name": "Berta", "phone": 22}, source="crm") == [("hr/2", True)]
    assert ranked(built, {"id": 2}, source="crm") == [("crm/2", True)]
    assert ranked(built, {"name": "", "phone": "---", "email": None}) == []
    assert (built.folder / "ledger/ledger.sqlite").read_bytes() == before


@pytest.mark.parametrize(
    ("record", "options", "error", "message"),
    [
        ({"shoe": 42}, {}, ConfigError, "ex:email, ex:name, ex:phone"),
        ({"name": {"first": "Ann"}}, {}, ConfigError, "name"),
        ({"name": "Ann"}, {"type": "ex:Company"}, ConfigError, "ex:Company"),
        ({"name": ["Ann"] * 101}, {}, LimitError, "100"),
        ({"name": "Ann"}, {"source": "cmr"}, NotFoundError, "crm"),
        ({"id": 1, "nmae": "Ann"}, {"source": "crm"}, ConfigError, "Did you mean 'name'"),
    ],
)
def test_a_wrong_match_says_why(built, record, options, error, message):
    with pytest.raises(error, match=message):
        built.match(record, **options)


def test_a_pushed_row_is_resolved_found_and_matched_at_once(federation):
    pushed = federation.push("crm", [{"ID": 7, "Name": " Berta ", "phone": 22, "email": "b@x", "age": 40.0}])
    assert (pushed.keys, pushed.rebuilt, pushed.problems) == (1, False, [])
    assert [(short(group.iri), group.size) for group in pushed.effect.after] == [("hr/2", 2)]
    assert rows(federation, "SELECT ?who { ?who ex:age ?age FILTER(?age > 39) }") == [("hr/2",)]
    assert [short(hit.iri) for hit in federation.entities("berta").items] == ["hr/2"]
    assert ranked(federation, {"email": "b@x"}) == [("hr/2", True)]
    federation.remove("crm", ["7", 2])
    assert ranked(federation, {"email": "b@x"}) == ranked(federation, {"name": "Cleo", "phone": 33}) == []
    assert federation.entities("cleo").total == 0
    assert (federation.folder / "crm.csv").read_text() == CRM


def test_a_push_overrides_the_source_until_its_own_row_changes(federation):
    federation.push("crm", [{"id": 1, "name": "Pushed"}, {"id": 3, "name": "New"}])
    federation.remove("crm", ["2"])
    assert groups(federation) == [] and not federation.query("ASK { ?who ex:email ?email }")
    # Other rows, the order of rows and columns, and a column that no mapping reads are no change.
    rebuilt(federation, crm="name,id,phone,email,age,memo\nCleo,2,33,,,x\nAnne,1,11,anna@x,,y\nDan,4,,,,\n")
    shutil.rmtree(federation.folder / ".federate")
    assert rows(Federation(federation.folder), NAMES) == [("Dan",), ("New",), ("Pushed",)]

    account = rebuilt(federation, crm=H + "1,Anne,12,anna@x,\n2,Cleo,34,,\n3,Own,,,\n")
    assert rows(federation, NAMES) == [("Anne",), ("Cleo",), ("Own",)]
    assert any("push" in warning for warning in account.warnings)
    rebuilt(federation, crm=CRM)
    assert rows(federation, NAMES) == [("Anne",), ("Cleo",)]


def test_rows_that_share_a_key_are_replaced_together(tmp_path):
    federation = people(tmp_path, crm="id,name\n1,Ann\n1,Anna\n2,Bea\n")
    federation.push("crm", [{"id": 1, "name": "Cy"}, {"id": "1", "name": "Di"}])
    assert rows(federation, NAMES) == [("Bea",), ("Cy",), ("Di",)]


def test_keys_and_values_keep_their_spelling(federation):
    keys = ["007", "9e42", 1234567890123456789, "Ζωή", "Jose\u0301"]
    federation.push(
        "crm", [{"id": key, "name": "Null", "email": date(2024, 1, n)} for n, key in enumerate(keys, 1)]
    )
    federation.push("crm", [{"id": "José", "name": "Nan", "phone": float("nan")}])
    found = entities(federation)
    assert {"crm/007", "crm/9e42", "crm/1234567890123456789", "crm/Ζωή", "crm/José"} <= found.keys()
    assert [name for (name,) in rows(federation, NAMES)] == ["Anne", "Cleo", "Nan", *["Null"] * 4]
    federation.build()
    assert entities(federation) == found


def test_failed_casts_and_rows_that_mint_nothing_are_listed(federation):
    pushed = federation.push(
        "crm", [{"id": 5, "age": "old"}, {"id": "a b", "name": "Space"}, {"id": 6, "age": 3}]
    )
    assert [problem.key for problem in pushed.problems if "old" in problem.reason] == ["5"]
    is_listed = any(problem.key == "a b" and problem.rejected for problem in pushed.problems)
    assert is_listed != (("Space",) in rows(federation, NAMES))


def test_a_push_can_bring_new_classes_properties_and_types(tmp_path):
    mapping = """CONSTRUCT { ?s a ?class ; ?p ?o } { BIND(IRI(?id) AS ?s) BIND(IRI(?kind) AS ?class)
        BIND(IRI(?property) AS ?p)
        BIND(COALESCE(STRDT(?value, IRI(?type)), STRLANG(?value, ?tag), ?value) AS ?o) }"""
    federation = write(
        tmp_path,
        {
            "federation.toml": HEAD + '[sources.a]\npath = "a.csv"\nmapping = "a.rq"\nkey = "id"\n',
            "a.rq": mapping,
            "a.csv": "id,kind,property,value,type,tag\nm,Thing,size,big,,\n",
        },
    )
    xsd = "http://www.w3.org/2001/XMLSchema#"
    federation.push(
        "a",
        [
            {"id": "a", "kind": "Box", "property": "size", "value": "2.5", "type": f"{xsd}decimal"},
            {"id": "z", "kind": "Box", "property": "made", "value": "2024-01-02", "type": f"{xsd}date"},
            {"id": "n", "kind": "Box", "property": "size", "value": "stor", "tag": "nb"},
        ],
    )
    for _ in range(2):
        assert rows(federation, "SELECT ?s { ?s ex:size ?n FILTER(?n > 2) }") == [("a",)]
        assert rows(federation, 'SELECT ?s { ?s ex:size ?n FILTER(LANG(?n) = "nb") }') == [("n",)]
        assert rows(federation, "SELECT (YEAR(?day) AS ?year) { ?s a ex:Box ; ex:made ?day }") == [("2024",)]
        assert [short(row.s) for row in federation.query("SELECT ?s { ?s a ?c } ORDER BY ?s")] == [*"amnz"]
        assert federation.entities(type="ex:Box").total == 3
        assert "2024-01-02" in [row["ex:made"] for row in exported(federation, "golden")]
        federation.build()


def test_a_placeholder_that_pushes_make_common_is_held(tmp_path):
    federation = people(tmp_path, BY_EMAIL, top="max_group = 3\n", crm="id,email\n1,no@x\n2,no@x\n3,no@x\n")
    assert len(groups(federation)) == 1
    federation.push("crm", [{"id": 4, "email": "no@x"}])
    assert groups(federation) == [] and len(exported(federation, "held")) == 4
    assert not any(match for _, match in ranked(federation, {"email": "no@x"}))
    federation.remove("crm", ["1"])
    assert groups(federation) == [["crm/2", "crm/3", "crm/4"]]


@pytest.mark.parametrize(
    ("method", "source", "given", "error", "message"),
    [
        ("push", "crm", [{"id": 8}, {"id": 9, "nmae": "x"}], ConfigError, "Row 2.*Did you mean 'name'"),
        ("push", "crm", [{"id": 8}, {"id": " ", "name": "x"}], ConfigError, "Row 2 has no key"),
        ("push", "crm", [{"id": 8, "name": ["x"]}], ConfigError, "'name' in row 1"),
        ("push", "crm", [{"id": 8, "name": "x", "NAME": "y"}], ConfigError, "twice"),
        ("push", "crm", [{"id": 8, "name": "\ud800"}], ConfigError, "UTF-8"),
        ("push", "crm", ["8"], ConfigError, "Row 1"),
        ("push", "crm", [], ConfigError, "No row"),
        ("push", "crm", [{"id": 8, "name": "x" * 1_000_001}], LimitError, "1,000,000"),
        ("push", "crm", [{"id": 8}] * 10_001, LimitError, "10,000"),
        ("push", "cmr", [{"id": 8}], NotFoundError, "crm"),
        ("remove", "crm", ["1", "404"], NotFoundError, "404"),
        ("remove", "crm", ["3"], NotFoundError, "'3'"),
    ],
)
def test_a_wrong_push_says_why_and_stores_nothing(built, method, source, given, error, message):
    before = (built.folder / "ledger/ledger.sqlite").read_bytes()
    with pytest.raises(error, match=message):
        getattr(built, method)(source, given)
    assert (built.folder / "ledger/ledger.sqlite").read_bytes() == before


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [("federation.toml", 'key = "id"\n', "", "`key`"), ("crm.rq", "?id", "STR(?ROWNUM)", "ROWNUM")],
)
def test_some_sources_take_no_pushes(tmp_path, file, old, new, message):
    federation = people(tmp_path, crm="id,name\n1,Ann\n")
    replace_in(tmp_path / file, old, new)
    with pytest.raises(ConfigError, match=message):
        federation.push("crm", [{"id": 2}])


def test_edits_to_the_rules_count_from_the_next_build(federation):
    replace_in(federation.folder / "federation.toml", "max = 1", "max = 0")
    (federation.folder / "crm.rq").write_text("CONSTRUCT {")
    federation = Federation(federation.folder)
    federation.push("crm", [{"id": 7, "name": "Berta", "phone": 22}])
    assert ["crm/7", "hr/2"] in groups(federation)


def test_a_pushed_row_follows_a_renamed_column(federation):
    """Either the value carries over, or the build says that it is lost."""
    federation.push("crm", [{"id": 7, "name": "Pushed"}])
    replace_in(federation.folder / "crm.rq", "?name", "?fullname")
    account = rebuilt(federation, crm=CRM.replace("name", "fullname"))
    assert ("Pushed",) in rows(federation, NAMES) or any("push" in warning for warning in account.warnings)


def test_removing_every_row_leaves_a_federation_that_builds(federation):
    federation.remove("crm", ["1", "2"])
    federation.build()
    assert rows(federation, NAMES) == []


def test_a_mapping_that_groups_rows_rebuilds_and_a_failed_build_stores_nothing(tmp_path):
    mapping = """CONSTRUCT { ?town a ex:Shared } { BIND(IRI(?city) AS ?town) }
        GROUP BY ?town HAVING (COUNT(*) > 1)"""
    federation = people(tmp_path, files={"crm.rq": mapping}, crm="id,city\n1,Oslo\n")
    assert federation.push("crm", [{"id": 2, "city": "Oslo"}]).rebuilt
    assert rows(federation, "SELECT * { ?town a ex:Shared }") == [("Oslo",)]
    (tmp_path / "crm.csv").rename(tmp_path / "away.csv")
    with pytest.raises(FederateError, match=r"crm\.csv"):
        federation.push("crm", [{"id": key, "city": "Bergen"} for key in (3, 4)])
    rebuilt(federation, crm="id,city\n1,Oslo\n")
    assert rows(federation, "SELECT * { ?town a ex:Shared }") == [("Oslo",)]


def test_a_windowed_linkmap_rebuilds_only_for_the_values_that_it_compares(tmp_path):
    federation = people(tmp_path, BY_PHONE + "window = 3\n", crm="id,name,phone\n1,Ann,1\n2,Bea,2\n")
    assert not federation.push("crm", [{"id": 2, "name": "Bee", "phone": 2}]).rebuilt
    assert federation.push("crm", [{"id": 2, "name": "Bee", "phone": 1}]).rebuilt
    assert groups(federation) == [["crm/1", "crm/2"]]


def test_a_pushed_placeholder_key_fuses_no_one(tmp_path):
    federation = people(
        tmp_path, BY_PHONE, unique=["hr"], hr="id,tax,phone\n1,000,1\n", crm="id,phone\n1,9\n"
    )
    assert federation.push("hr", [{"id": 2, "tax": "000", "phone": 2}]).rebuilt
    assert len(entities(federation)) == 3 and len(exported(federation, "held")) == 2
    assert federation.remove("hr", ["2"]).rebuilt
    assert entities(federation).keys() >= {"tax/000"} and exported(federation, "held") == []


def stored_texts(folder):
    for path in (path for path in folder.rglob("*") if path.is_file()):
        yield path.name, path.read_bytes().decode("latin-1")
        if path.suffix == ".duckdb":
            with duckdb.connect(shutil.copy(path, folder.parent / "copy.duckdb")) as database:
                for (table,) in database.execute("SHOW TABLES").fetchall():
                    yield table, str(database.execute(f'FROM "{table}"').fetchall())


def test_a_hashed_key_never_reaches_the_build(tmp_path):
    mapping = """CONSTRUCT { ?who a ex:Person ; ex:name ?name ; ex:age ?years }
        { BIND(IRI(CONCAT("person/", federate:keyedHash(?id))) AS ?who) BIND(xsd:integer(?age) AS ?years) }"""
    head, own, pushed, probed = "id,name,age\n", "123-45-6789", "987-65-4321", "555-44-3333"
    federation = people(
        tmp_path,
        files={"hr.rq": mapping, "crm.rq": mapping},
        hr=f"{head}{own},Ann,1\n",
        crm=f"{head}111,Bea,1\n",
    )

    def leaks():
        found = stored_texts(tmp_path / ".federate")
        return [(name, key) for name, text in found for key in (own, pushed, probed) if key in text]

    federation.push("crm", [{"id": own, "name": "Anna"}, {"id": pushed, "name": "Cy", "age": "old"}])
    federation.match({"id": probed, "name": "Di"}, source="hr")
    assert [len(group) for group in groups(federation)] == [2]
    assert leaks() == []
    federation.build()
    assert leaks() == []
    rebuilt(federation, crm=f"{head}{pushed},Cyril,1\n")
    assert rows(federation, NAMES) == [("Anna",), ("Cyril",)]
    assert leaks() == []
