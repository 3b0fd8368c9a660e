import pyarrow as pa
import pyoxigraph as ox
import pytest

from federate.base.disk import format_of
from federate.linksets import LINK_FORMATS, write_links
from federate.rdf.columns import BATCH_ROWS

BASE = "http://base/"
NAMES = {format: f"x.{format}" for format in ("csv", "tsv", "nt", "ttl", "rdf", "jsonld")}
NAMES |= {"sssom": "x.sssom.tsv", "alignment": "x.alignment.rdf"}
TEXTS = ("a", "b", "verdict", "a_source", "b_source", "strategy", "rule", "refusal", "author", "time", "note")
SCHEMA = pa.schema({**dict.fromkeys(TEXTS, pa.string()), "score": pa.float32()})
AUTHOR, NOTE = "@Zoë|DOM\\z", "=1, \"<b>\" &\ttab\r\n'second' line"


def link(a, b, verdict="same", **more):
    return {"a": a, "b": b, "verdict": verdict, "strategy": "LinkMap", "rule": "by name", "score": 0.9} | more


def decision(a, b, verdict):
    who = {"author": AUTHOR, "note": NOTE, "time": "2024-05-06T07:08:09Z"}
    return link(a, b, verdict, strategy="decision", rule=None, score=None, **who)


ROWS = [
    link("http://e/1", "http://e/2"),
    link("http://e/1", "http://e/2", rule="by email"),
    link("http://e/1", "http://e/3", score=0.1),
    link("http://e/1", "http://e/4", "unsure", refusal="an exception"),
    link("http://base/record/hr/https%3A%2F%2Fx", "https://other.example/a?b=1&c='2',3", score=7.5),
    link("isbn:1", "ex:odd", "different", strategy="LinkSet", rule="linksets/a b.csv"),
    link("http://e/e\u0301", "http://e///x"),
    link("http://e/", "urn:uuid:1"),
    decision("http://e/5", "http://e/6", "same"),
    decision("http://e/5", "http://e/7", "different"),
    decision("http://e/5", "http://e/8", "unsure"),
]


def written(rows, format):
    prefixes = {"ex": "http://e/", "": "http://e/", "skos": "https://other.example/"}
    return b"".join(write_links(pa.Table.from_pylist(rows, SCHEMA), format, BASE, prefixes))


def decided(triples):
    return {triple for triple in triples if triple[2] != "unsure"}


@pytest.mark.parametrize("format", NAMES)
@pytest.mark.parametrize("rows", [ROWS, [], ROWS[:1], ROWS[3:4], ROWS[-1:]], ids=len)
def test_round_trip(links, format, rows):
    found = links({NAMES[format]: written(rows, format)})
    assert decided(row[:3] for row in found) == decided((r["a"], r["b"], r["verdict"]) for r in rows)


@pytest.mark.parametrize("format", NAMES)
def test_decisions_keep_their_author_and_note(links, format):
    found = links({NAMES[format]: written(ROWS[-3:], format)})
    verdicts = ["same", "different"] + ["unsure"] * (format != "alignment")
    assert [(row[2], *row[5:]) for row in found] == [(verdict, AUTHOR, NOTE) for verdict in verdicts]


@pytest.mark.parametrize("format", LINK_FORMATS)
def test_output_is_repeatable(format):
    assert written(ROWS, format) == written(ROWS, format)


@pytest.mark.parametrize("format", ["ttl", "alignment"])
def test_statements_do_not_depend_on_row_order(format):
    assert written(ROWS, format) == written(ROWS[::-1], format)


def test_void_counts_each_rules_statements():
    store = ox.Store()
    store.load(written([*ROWS, ROWS[0], link("http://e/9", "http://e/9")], "ttl"), ox.RdfFormat.TURTLE)
    query = """PREFIX void: <http://rdfs.org/ns/void#> PREFIX prov: <http://www.w3.org/ns/prov#>
        SELECT ?rule ?p ?n { ?set a void:Linkset ; void:linkPredicate ?p ; void:triples ?n ;
            prov:wasGeneratedBy/<urn:federate:rule> ?rule }"""
    assert {(rule.value, p.value.split("#")[1], n.value) for rule, p, n in store.query(query)} == {
        ("by name", "sameAs", "5"),
        ("by email", "sameAs", "1"),
        ("linksets/a b.csv", "differentFrom", "1"),
    }


@pytest.mark.parametrize("format", ["nt", "sssom", "alignment"])
def test_no_other_tool_can_take_unsure_for_same(format):
    output = written([ROWS[3], ROWS[-1]], format)
    assert b"sameAs" not in output and b"<Cell>" not in output


def test_an_alignment_is_valid_rdf():
    assert list(ox.parse(written(ROWS, "alignment"), ox.RdfFormat.RDF_XML))


def test_sssom():
    rows = [link("http://e/1", "https://other.example/2"), ROWS[-2] | {"author": "Ann", "note": "Twins"}]
    assert written(rows, "sssom").decode().replace("\t", "|").splitlines() == [
        "#curie_map:",
        "#  ex: http://e/",
        "#  other_example: https://other.example/",
        "#mapping_set_id: http://base/linkset",
        "#license: https://w3id.org/sssom/license/unspecified",
        "subject_id|predicate_id|predicate_modifier|object_id|mapping_justification|author_label|"
        "mapping_date|confidence|curation_rule_text|comment",
        "ex:1|owl:sameAs||other_example:2|semapv:CompositeMatching|||0.9|LinkMap by name|",
        "ex:5|owl:sameAs|Not|ex:7|semapv:ManualMappingCuration|Ann|2024-05-06||decision|Twins",
    ]


@pytest.mark.parametrize("format", NAMES)
def test_more_rows_than_a_batch(links, format):
    rows = [link(f"http://e/{number}", "http://e/x") for number in range(BATCH_ROWS + 1)]
    assert sorted(row[0] for row in links({NAMES[format]: written(rows, format)})) == sorted(
        r["a"] for r in rows
    )


def test_sssom_with_many_hosts(links):
    rows = [link(f"https://host{number}.example/", "http://e/1") for number in range(150)]
    assert [row[0] for row in links({"x.tsv": written(rows, "sssom")})] == [row["a"] for row in rows]


@pytest.mark.parametrize(
    ("name", "format"),
    [
        ("a.b.SSSOM.tsv.gz", "sssom"),
        ("a.alignment.rdf", "alignment"),
        ("a.alignment.xml.gz", "alignment"),
        ("sssom.tsv", "tsv"),
        ("a", None),
    ],
)
def test_format_of(name, format):
    assert format_of(name) == format
