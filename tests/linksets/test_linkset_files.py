import pytest

from federate.errors import DataError
from federate.linksets import read_linkset

OWL = "@prefix owl: <http://www.w3.org/2002/07/owl#> .\n"


def test_no_folder(links):
    assert links({}) == []


def test_files_without_links(links):
    passed_over = ["README", "notes.md", ".keep", "x.csv~", "x.csv.bak", "#x.csv#", ".git/config"]
    empty = {"empty.csv": "", "header.csv": "a,b,verdict\n", "empty.ttl": OWL}
    assert links(dict.fromkeys(passed_over, "junk") | empty) == []


def test_rdf(links):
    assert links({"old/x.ttl": OWL + "<a> owl:sameAs <b> ; owl:differentFrom <c> ; <note> [], 1 ."}) == [
        ("http://base/a", "http://base/b", "same", "linksets/old/x.ttl", None, None, None),
        ("http://base/a", "http://base/c", "different", "linksets/old/x.ttl", None, None, None),
    ]


def test_a_description_of_no_links(links):
    assert links({"x.ttl": "<set> <http://rdfs.org/ns/void#triples> 0 ."}) == []


def test_csv(links):
    content = (
        ";Verdict;B;A;Author;Note\n0; SAME ;<http://e/2>; ex:e\u0301;Ann;'=1\n\n"
        "1;unsure;ex:3;ex:4\n2;Different;urn:x:1;http://e/5"
    )
    assert links({"x.csv": content}) == [
        ("http://e/é", "http://e/2", "same", "linksets/x.csv", 2, "Ann", "=1"),
        ("http://e/4", "http://e/3", "unsure", "linksets/x.csv", 4, None, None),
        ("http://e/5", "urn:x:1", "different", "linksets/x.csv", 5, None, None),
    ]


def test_the_label_gives_the_format(tmp_path):
    (tmp_path / "upload").write_text(OWL + "<a> owl:sameAs <b> .")
    assert read_linkset(tmp_path / "upload", "x.ttl", {}, "http://e/")["file"].to_pylist() == ["x.ttl"]


@pytest.mark.parametrize("label", ["x.csv", "x.sssom.tsv", "x.ttl", "x.alignment.rdf"])
def test_a_missing_file(tmp_path, label):
    with pytest.raises(DataError, match=f"^{label}: cannot read the file"):
        read_linkset(tmp_path / label, label, {}, "http://e/")


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ("ex:1\tex:2\tyes", "'yes' is not a verdict. Write same, different or unsure"),
        ("ex:1\tex:2", "the verdict is missing"),
        ("ex:1\t\tsame", "one end of the link is missing"),
        ("ex:1\texx:2\tsame", "the prefix 'exx' of 'exx:2' is unknown. Did you mean 'ex'"),
        ("ex:1\t42\tsame", "'42' is not an absolute IRI"),
        ("ex:1\tex:a b\tsame", "'http://e/a b' is not an absolute IRI"),
    ],
)
def test_bad_rows(links, row, problem):
    with pytest.raises(DataError, match=f"^linksets/x.tsv, line 2: {problem}"):
        links({"x.tsv": f"a\tb\tverdict\n{row}\n"})


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("x.csv", "ex:1,ex:2,same\n", "there is no column 'a'"),
        ("x.csv", "a,b,verdict,Verdict\n", "there are two columns 'verdict'"),
        ("x.yml", "", "this is no LinkSet"),
        ("x.ttl", "<d> <urn:federate:verdict> 'same' .", "the decision <http://base/d> needs IRIs"),
        ("x.xlsx", "", "a LinkSet's name ends in .csv"),
        ("x.ttl", OWL + "<a> owl:sameas <b> .", "no statement uses owl:sameAs"),
        ("x.ttl", OWL + "[] owl:sameAs <b> .", "a blank node is linked to <http://base/b>"),
        ("x.ttl", OWL + "<a> owl:differentFrom 'b' .", "<http://base/a> is linked to the literal 'b'"),
    ],
)
def test_bad_files(links, name, content, problem):
    with pytest.raises(DataError, match=f"^linksets/{name}: {problem}"):
        links({name: content})


def test_exceptions_in_a_form_that_is_not_read_are_refused(links):
    turtle = "@prefix owl: <http://www.w3.org/2002/07/owl#> . <a> owl:sameAs <b> . "
    with pytest.raises(DataError, match="owl:AllDifferent is not read"):
        links({"a.ttl": turtle + "[] a owl:AllDifferent ; owl:members (<a> <c>) ."})
