import io
import os
import random
import shutil

import pytest

from federate import FederateError, Federation
from federate.errors import ConfigError
from tests.support import EX, HEAD, exported, graph_federation, groups, rows, run, serving, write

PREFIXES = f"@prefix : <{EX}> . @prefix sh: <http://www.w3.org/ns/shacl#> .\n"
SHAPES = """:P sh:targetClass :Person ;
    sh:property [ sh:path :mail ; sh:minCount 1 ; sh:pattern "@" ] ,
        [ sh:path :name ; sh:minLength 9 ; sh:severity sh:Warning ] .
:T sh:targetClass :Team ; sh:property [ sh:path :floor ; sh:maxCount 1 ] .
:H sh:targetSubjectsOf :zip ; sh:property [ sh:path :zip ; sh:pattern "^[0-9]+$" ] ."""
MAPPING = """CONSTRUCT { ?p a ex:Person ; ex:name ?name ; ex:mail ?mail ; ex:tax ?hash ;
    ex:in ?t ; ex:home [ ex:zip ?zip ] . ?t a ex:Team ; ex:floor ?floor }
{ BIND(IRI(CONCAT("hr/", ?id)) AS ?p) BIND(IRI(?team) AS ?t) BIND(federate:keyedHash(?tax) AS ?hash) }"""
HEADER = "id,name,mail,team,floor,zip,tax,note\n"
ANN, BOB = "1,Ann,ann@x,red,1,10,111,shy\n", "2,Bob,bob@x,red,1,20,222,loud\n"


def staff(folder, table, action="quarantine", shapes=SHAPES):
    settings = f"""[sources.hr]\npath = "hr.csv"\nmapping = "hr.rq"\nkey = "id"\non_violation = "{action}"
[sources.crm]\npath = "crm.ttl"
[linkmaps.name]\nclass = "ex:Person"\nmatch = [{{ property = "ex:name" }}]"""
    files = {
        "federation.toml": HEAD + settings,
        "hr.csv": HEADER + table,
        "hr.rq": MAPPING,
        "crm.ttl": PREFIXES + ':bob a :Person ; :name "Bob" . :cy a :Person ; :name "Cy" ; :mail "none" .',
        "ontologies/shapes.ttl": PREFIXES + shapes,
    }
    return write(folder, files)


def test_a_failing_record_leaves_the_view_and_matching(tmp_path):
    federation = staff(tmp_path, ANN + "2,Bob,bob,blue,2,20,222,loud\n")
    hr = federation.build().sources[0]
    assert (hr.read, hr.records, hr.quarantined, hr.quarantined_rows) == (2, 3, 1, 1)
    assert groups(federation) == []
    assert rows(federation, "SELECT ?zip { ?home ex:zip ?zip }") == [("10",)]
    assert rows(federation, "SELECT ?team { ?team a ex:Team }") == [("blue",), ("red",)]

    [row] = exported(federation, "quarantine")
    assert (row["_file"], row["_line"], row["_reasons"]) == ("hr.csv", "3", "ex:mail 'bob': Does not match @")
    assert (row["mail"], row["tax"], row["note"]) == ("bob", "222", "loud")
    assert federation.explain(EX + "hr/2", "ex:bob").stage == "quarantined"
    with pytest.raises(FederateError, match=r"is quarantined\. ex:mail"):
        federation.entity(EX + "hr/2")

    with serving(tmp_path) as client:
        header = client.get("/api/export/quarantine").text.splitlines()[0]
    assert header == "_source,_file,_line,_record,_reasons,id,name,mail,team,floor,zip"

    (tmp_path / "hr.csv").write_text(HEADER + BOB)
    assert [row["_line"] for row in exported(federation, "quarantine")] == [""]


def test_a_mended_record_regains_its_iri_and_decisions(tmp_path):
    federation = staff(tmp_path, ANN + BOB)
    federation.decide(EX + "hr/1", "ex:cy", "same")
    before = exported(federation, "members")
    staff(tmp_path, ANN.replace("@", "") + BOB.replace(",20,", ",x,")).build()
    assert groups(federation) == []
    assert [one.iri for one in federation.entity("ex:bob").quarantined] == [EX + "hr/2"]

    pushed = federation.push("hr", [dict(zip(HEADER.strip().split(","), ANN.split(","), strict=True))])
    assert not (pushed.rebuilt or pushed.quarantined)
    assert groups(federation) == [["cy", "hr/1"]]
    staff(tmp_path, ANN + BOB).build()
    assert exported(federation, "members") == before


def test_a_severity_of_ones_own_fails(tmp_path):
    shapes = (
        ":P sh:targetClass :Person ; sh:property [ sh:path :mail ; sh:pattern '@' ; sh:severity :Fatal ] ."
    )
    federation = staff(tmp_path, ANN + BOB.replace("@", ""), shapes=shapes)
    assert federation.build().sources[0].quarantined == 1
    assert federation.quality_examples("violations", "crm", "ex:mail").total == 1


def test_a_cell_that_is_published_on_a_condition_is_not_served(tmp_path):
    federation = staff(tmp_path, ANN + BOB.replace("@", ""))
    mapping = MAPPING.replace("?floor }", "?floor . ?shown ex:note ?note }")
    (tmp_path / "hr.rq").write_text(mapping[:-1] + 'BIND(IF(?name = "Ann", ?p, 1/0) AS ?shown) }')
    federation.build()
    with serving(tmp_path) as client:
        served = client.get("/api/export/quarantine").text
    assert "Bob" in served and "loud" not in served


def test_stop(tmp_path):
    federation = staff(tmp_path, ANN + BOB, "stop")
    with pytest.raises(FederateError, match=r"\(pushed rows, key 3\): ex:mail: Has too few") as refusal:
        federation.push("hr", [{"id": "3", "name": "Cy"}])
    assert refusal.value.http_status == 422
    staff(tmp_path, ANN + BOB.replace("@", ""), "stop")
    done = run(tmp_path, "build")
    assert done.returncode == 1 and "(hr.csv, line 3, key 2): ex:mail 'bobx'" in done.stderr
    assert groups(federation) == [["bob", "hr/2"]]


def test_an_edited_shape_counts_from_the_next_build(tmp_path):
    federation = staff(tmp_path, ANN + BOB)
    federation.build()
    (tmp_path / "ontologies/shapes.ttl").write_text("")
    assert not federation.is_current()
    assert federation.push("hr", [{"id": "3", "name": "Cy"}]).quarantined
    with pytest.raises(ConfigError, match="no shape"):
        federation.build()
    write(
        tmp_path, {"ontologies/shapes.ttl": PREFIXES + ":S sh:targetClass :Person ; sh:nodeKind sh:IRI ."}
    ).build()
    assert groups(federation) == [["bob", "hr/2"], ["cy", "hr/3"]]


def test_rdf_and_references(tmp_path):
    data = ':a a :Person ; :mail "a" . :b a :Person ; :mail "b@x" ; :knows :a .'
    shapes = SHAPES + ":K sh:targetSubjectsOf :knows ; sh:property [ sh:path :knows ; sh:class :Person ] ."
    federation = graph_federation(
        tmp_path, {"ontologies/s.ttl": PREFIXES + shapes}, 'on_violation = "quarantine"', people=data
    )
    assert rows(federation, "SELECT ?p ?q { ?p a :Person ; :knows ?q }") == [("b", "a")]
    assert [(row["_file"], row["_record"]) for row in exported(federation, "quarantine")] == [
        ("people.ttl", EX + "a")
    ]
    assert federation.entity(":a").quarantined[0].source == "people"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ('path = "a.ttl"\non_violation = "quarantin"', "Did you mean 'quarantine'"),
        ('endpoint = "https://a.example/"\nlive = true\non_violation = "stop"', "can only be reported"),
    ],
)
def test_wrong_settings(tmp_path, settings, message):
    with pytest.raises(FederateError, match=message):
        write(tmp_path, {"federation.toml": f"{HEAD}[sources.a]\n{settings}"}).build()


def state(federation):
    merged = io.BytesIO()
    federation.export("merged", merged)
    lines = [
        " ".join(w[:2] if w[:2] == "_:" else w for w in line.split())
        for line in merged.getvalue().decode().splitlines()
    ]
    return sorted(lines), *(
        sorted(map(str, exported(federation, what))) for what in ("members", "quarantine")
    )


FURTHER = [
    ":P sh:property [ sh:path :in ; sh:class :Team ] , [ sh:path :home ; sh:class :Team ] .",
    ":P sh:property [ sh:path :in ; sh:node [ sh:property [ sh:path :floor ; sh:minCount 1 ] ] ] .",
    ':P sh:or ([ sh:path :tax ; sh:minCount 1 ] [ sh:path (:in :floor) ; sh:hasValue "1" ]) .',
    ":P sh:property [ sh:path (:in :floor) ; sh:equals :tax ] .",
    f":P sh:sparql [ sh:select \"SELECT $this {{ $this <{EX}name> 'Di' ; <{EX}tax> ?tax }}\" ] .",
    ":T sh:property [ sh:path [ sh:inversePath :in ] ; sh:maxCount 2 ] .",
]


@pytest.mark.parametrize("seed", range(int(os.environ.get("FEDERATE_TEST_SEEDS", "2"))))
def test_pushes_equal_a_rebuild(tmp_path, seed):
    chance, folder = random.Random(seed), tmp_path / "pushed"
    cells = {
        "name": ["Bob", "Cy", "Di"],
        "mail": ["a@x", "a@x", "a@x", "bad", ""],
        "team": ["red", "blue", "green", ""],
        "floor": ["1", "1", "2", "", ""],
        "zip": ["1", "1", "1", "x", ""],
        "tax": ["", "", "7"],
        "note": [""],
    }

    def row(key):
        return {"id": str(key), **{name: chance.choice(values) for name, values in cells.items()}}

    table = "".join(",".join(row(key).values()) + "\n" for key in range(5))
    federation = staff(folder, table, shapes=SHAPES + FURTHER[seed % len(FURTHER)])
    for round in range(2):
        for _ in range(4):
            if chance.random() < 0.2:
                federation.remove("hr", [chance.randrange(5)])
            else:
                federation.push("hr", [row(chance.randrange(7)) for _ in range(chance.choice([1, 1, 2]))])
        rebuilt = Federation(shutil.copytree(folder, tmp_path / str(round)))
        rebuilt.build()
        assert state(federation) == state(rebuilt)


def test_rows_that_are_kept_apart(tmp_path):
    federation = staff(tmp_path, ANN + BOB.replace("@", "") + "3,Cy,cy,red,1,30,333,\n")
    (tmp_path / "hr.rq").write_text(MAPPING.replace("?id", "?team"))
    settings = tmp_path / "federation.toml"
    settings.write_text(settings.read_text().replace('key = "id"', 'key = "id"\nunique = true'))
    assert [row["id"] for row in exported(federation, "quarantine")] == ["2", "3"]
    assert len(exported(federation, "held")) == 1
    federation.review()
    assert federation.push("hr", [{"id": "2", "name": "Bob", "mail": "b@x", "team": "red"}]).rebuilt
    assert [row["id"] for row in exported(federation, "quarantine")] == ["3"]


@pytest.mark.parametrize(
    ("data", "mapping", "expected"),
    [
        ("[]", "", []),
        ('[{"id": 1, "m": ["a", "b@x"], "x": [1, 2]}, {"id": 2, "m": ["c@x"]}]', "", ["a", "b@x"]),
        ('[{"id": 1, "m": "a"}]', "GROUP BY ?p ?m", [None]),
    ],
)
def test_nested_and_grouped_rows(tmp_path, data, mapping, expected):
    files = {
        "federation.toml": HEAD
        + '[sources.a]\npath = "a.json"\nmapping = "a.rq"\non_violation = "quarantine"',
        "a.json": data,
        "a.rq": 'CONSTRUCT { ?p a ex:Person ; ex:mail ?m } { BIND(IRI(CONCAT("p", ?id)) AS ?p) }' + mapping,
        "ontologies/shapes.ttl": PREFIXES + SHAPES,
    }
    federation = write(tmp_path, files)
    assert [row["m"] or None for row in exported(federation, "quarantine")] == expected
    federation.quality()
