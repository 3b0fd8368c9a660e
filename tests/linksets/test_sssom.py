import csv
import gzip
import re

import pytest

from federate.errors import DataError
from federate.linksets import read_linkset

METADATA = "#curie_map:\n#  p: http://p/\n"
HEADER = "subject_id\tpredicate_id\tobject_id\tpredicate_modifier\tconfidence\tsubject_type\n"
ROW = "p:1\tskos:exactMatch\tp:2\n"
FILE = METADATA + HEADER + ROW


def read(path):
    return read_linkset(path, path.name, {}, "http://base/").to_pylist()


def test_the_suite(shared):
    paths = sorted((shared / "suites/sssom").glob("*/*.tsv"))
    assert len(paths) > 30
    for path in paths:
        lines = [line for line in path.read_text("utf-8").splitlines() if not line.startswith("#")]
        exact = [
            row
            for row in csv.DictReader(lines, delimiter="\t")
            if row["predicate_id"] == "skos:exactMatch" and "sssom:NoTermFound" not in row.values()
        ]
        links = read(path)
        assert len(links) == len(exact), path.name
        for link, row in zip(links, exact, strict=True):
            assert link["a"].startswith("http") and link["a"].endswith(row["subject_id"].partition(":")[2])
            assert link["b"].startswith("http") and link["b"].endswith(row["object_id"].partition(":")[2])


def test_external_metadata_gives_what_embedded_does(shared):
    embedded, external = (
        [(link["a"], link["b"], link["verdict"]) for link in read(path)]
        for path in sorted((shared / "suites/sssom").glob("e*/mp-hp-exact-0.0.1.sssom.tsv"))
    )
    assert embedded == external
    assert embedded[0][0] == "http://purl.obolibrary.org/obo/HP_0000175"


def test_a_mapping_that_its_reviewer_doubts_is_unsure(shared):
    links = read(shared / "suites/sssom/schema/reviewer_agreement.sssom.tsv")
    assert [link["verdict"] for link in links] == ["same", "unsure", "unsure"]


@pytest.mark.parametrize(
    ("row", "verdicts"),
    [
        ("p:1\towl:sameAs\tp:2", ["same"]),
        ("http://p/1\thttp://www.w3.org/2004/02/skos/core#exactMatch\tp:2", ["same"]),
        ("p:1\tskos:exactMatch\tp:2\tNot", ["different"]),
        ("p:1\towl:differentFrom\tp:2", ["different"]),
        ("p:1\towl:differentFrom\tp:2\tNot", []),
        ("p:1\tskos:closeMatch\tp:2", []),
        ("p:1\tskos:broadMatch\tp:2\tNot", []),
        ("p:1\towl:equivalentClass\tp:2", []),
        ("p:1\tskos:exactMatch\tsssom:NoTermFound", []),
        ("\tskos:exactMatch\tp:2\t\t\trdfs literal", []),
        ("p:1\tskos:exactMatch\tp:2\t\t0", ["unsure"]),
        ("p:1\tskos:exactMatch\tp:2\t\t0,5", ["same"]),
    ],
)
def test_verdicts(links, row, verdicts):
    assert [link[2] for link in links({"x.tsv": METADATA + HEADER + row})] == verdicts


def test_the_sets_type_applies_to_its_rows(links):
    assert links({"x.tsv": "#subject_type: rdfs literal\n" + FILE}) == []


def test_authors(links):
    content = METADATA + "subject_id\tpredicate_id\tobject_id\tauthor_label\n" + ROW[:-1] + "\tA\\|B|C"
    assert links({"x.tsv": content})[0][5] == "A|B, C"


@pytest.mark.parametrize(
    ("files", "line"),
    [
        ({"x.txt": FILE}, 4),
        ({"x.csv": FILE.replace("\t", ";")}, 4),
        ({"x.sssom.tsv.gz": gzip.compress(FILE.encode())}, 4),
        ({"x.tsv": FILE.replace("\n", "\r\n").encode("utf-16")}, 4),
        ({"x.tsv": FILE.replace("\n", "\r")}, 4),
        ({"x.tsv": "\ufeff" + METADATA + "\n" + HEADER + ROW}, 5),
        ({"x.tsv": '#curie_map:\t\t\n"#  p: ""http://p/"""\t\t\n' + HEADER + ROW}, 4),
        ({"x.tsv": '#comment: a 5" disk\n' + FILE}, 5),
        ({"x.tsv": METADATA + "".join(f"#  n{n}: urn:{n}\n" for n in range(200)) + HEADER + ROW}, 204),
        ({"x.sssom.tsv": HEADER + ROW, "x.sssom.yml": METADATA.replace("#", "")}, 2),
        ({"x.1.tsv": HEADER + ROW, "x.1.yaml": METADATA.replace("#", "")}, 2),
    ],
)
def test_files_as_people_save_them(links, files, line):
    [(a, b, verdict, _, at, _, _)] = links(files)
    assert (a, b, verdict, at) == ("http://p/1", "http://p/2", "same", line)


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (HEADER + ROW, "line 2: the prefix 'p' of 'p:1' is unknown. Add it to curie_map"),
        (FILE + "p:1\t\tp:2", "line 5: the predicate_id is missing"),
        (FILE + "p:1\towl:sameAs", "line 5: the object_id is missing"),
        (FILE + "p:1\towl:sameAs\tp:2\tNo", "line 5: 'No' is not a predicate_modifier"),
        (FILE + "p:1\towl:sameAs\tp:2\t\thigh", "line 5: the confidence 'high' is not a number"),
        (METADATA + "subject_id\tobject_id\n", "line 3: there is no column 'predicate_id'"),
        ("#a: &a [x]\n#b: [*a, *a]\n" + FILE, "line 2: the metadata is not valid YAML: SSSOM allows no"),
        ("#a: " + "[" * 5000 + "\n" + FILE, "line 1: the metadata is not valid YAML: it is nested"),
        ("#a: b\n#c: d: e\n" + FILE, "line 2: the metadata is not valid YAML"),
        ("#a: \x01\n" + FILE, "line 1: the metadata holds a control character"),
        ("#just a remark\n" + HEADER, "line 1: SSSOM metadata is made of"),
        ("#a: b\n#curie_map: [p]\n" + HEADER, "line 2: under curie_map"),
    ],
)
def test_bad_files(links, content, problem):
    with pytest.raises(DataError, match=f"^linksets/x.sssom.tsv, {re.escape(problem)}"):
        links({"x.sssom.tsv": content})


def test_a_bad_sidecar_is_named(links):
    with pytest.raises(DataError, match=r"^linksets/x\.sssom\.yml, line 1"):
        links({"x.sssom.tsv": HEADER, "x.sssom.yml": "a: b: c"})
