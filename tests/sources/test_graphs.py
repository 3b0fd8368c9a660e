import gzip

import pyoxigraph as ox
import pytest
from hypothesis import given
from hypothesis import strategies as st

from federate.errors import DataError
from federate.rdf.terms import RDF, RESOURCE, XSD, XSD_STRING, from_oxigraph
from federate.sources import File, graphs, read_graph

A, P = "http://e/a", "http://e/p"
STATEMENT = f'<{A}> <{P}> "José" .'


def xml(body, prolog=""):
    return f'{prolog}<rdf:RDF xmlns:rdf="{RDF}" xmlns:e="http://e/">\n{body}\n</rdf:RDF>'


DESCRIPTION = f'<rdf:Description rdf:about="{A}"><e:p>José</e:p></rdf:Description>'
SYNTAXES = {
    "a.ttl": STATEMENT,
    "bom.TTL": "\ufeff" + STATEMENT,
    "a.nt.gz": gzip.compress(STATEMENT.encode()),
    "a.nq": STATEMENT.replace(" .", " <http://e/g> ."),
    "a.trig": f"<http://e/g> {{ {STATEMENT} }}",
    "a.n3": STATEMENT,
    "a.rdf": xml(DESCRIPTION),
    "a.owl": xml(DESCRIPTION),
    "turtle.owl": STATEMENT,
    "latin.rdf": xml(DESCRIPTION, '<?xml version="1.0" encoding="ISO-8859-2"?>').encode("iso-8859-2"),
    "wide.rdf": xml(DESCRIPTION, '<?xml version="1.0" encoding="UTF-16"?>').encode("utf-16"),
    "entities.rdf": xml(
        DESCRIPTION.replace(A, "&a;"), '<!DOCTYPE rdf:RDF [<!ENTITY e "http://e/"> <!ENTITY a "&e;a">]>'
    ),
    "a.jsonld": '{"@context": {"e": "http://e/", "p": "e:p"}, "@id": "e:a", "p": "José"}',
}


@pytest.mark.parametrize("name", SYNTAXES)
def test_syntaxes(read, name):
    assert read(SYNTAXES[name], name)[1] == [(A, P, "José", XSD_STRING)]


@pytest.mark.parametrize("name", ["a.ttl", "a.rdf", "a.jsonld"])
def test_an_empty_file(read, name):
    assert read("\n", name)[1] == []


def test_literals_keep_their_spelling_and_relative_iris_take_the_base(read):
    _, rows = read(f'<a> <p> 007, "1"^^<{XSD}int>, "x"@EN-gb, "y"@ar--rtl, "_:b", <#c> .', "a.ttl")
    assert {row[:2] for row in rows} == {("http://base/a", "http://base/p")}
    assert [row[2:] for row in rows] == [
        ("007", XSD + "integer"),
        ("1", XSD + "int"),
        ("x", "@en-gb"),
        ("y", "@ar"),
        ("_:b", XSD_STRING),
        ("http://base/#c", RESOURCE),
    ]


@given(st.lists(st.text() | st.text('"\\ <>.@^\n\r\tu0'), max_size=5), st.sampled_from([None, "en"]))
def test_any_literal_survives(read, texts, language):
    literals = [ox.Literal(text, language=language) for text in texts]
    _, rows = read("".join(f"<{A}> <{P}> {literal} _:g .\n" for literal in literals), "a.nq")
    assert [row[2:] for row in rows] == [from_oxigraph(literal) for literal in literals]


def test_blank_nodes_are_stable_and_scoped(read, monkeypatch):
    monkeypatch.setattr(graphs, "BATCH_STATEMENTS", 1)

    def labels(name="a.ttl", scope="hr"):
        _, rows = read("_:x <p> [] . [] <p> _:x .", name, scope=scope)
        return [ox.BlankNode(label.removeprefix("_:")) for row in rows for label in (row[0], row[2])]

    first = labels()
    assert first[0] == first[3] and len(set(first)) == 3
    assert labels() == first
    assert len({*first, *labels(name="b.ttl"), *labels(scope="crm")}) == 9


BOMB = '<!ENTITY e0 "aaaaaaaaaa">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(5))
CHAIN = ",".join(f'"t{n}": "t{n + 1}:x"' for n in range(200))
REFUSED = {
    "syntax.ttl": ("<a> <b>\n <c d> .", "line 2, column 2: not valid Turtle: Invalid IRI"),
    "syntax.jsonld": ('{"a":\n1,,}', "line 2, column 3: not valid JSON"),
    "cut.rdf": (xml(DESCRIPTION).removesuffix("</rdf:RDF>"), "line 3, column 1: not valid XML"),
    "iri.rdf": (xml(DESCRIPTION.replace(A, "a b")), "line 2: not valid RDF/XML"),
    "encoding.rdf": (xml("", '<?xml version="1.0" encoding="klingon"?>'), "'klingon' is unknown"),
    "star.ttl": ("<< <a> <p> <b> >> <p> 1 .", "RDF-star"),
    "nest.ttl": ("<a> <p> " + "<<( <a> <p> " * 2000 + "1" + " )>>" * 2000 + ".", "1000 times. RDF-star"),
    "rule.n3": ("{ <a> <p> 1 } => { <a> <p> 2 } .", "not valid N3"),
    "remote.jsonld": ('{"@context": "context.jsonld"}', "remote @context is never fetched"),
    "bomb.rdf": (xml("", f"<!DOCTYPE r [{BOMB}]>"), "limit of 4096 bytes"),
    "hidden-bomb.rdf": (xml("", f"<!DOCTYPE r [<!-- {BOMB} -->]>"), "limit of 4096 bytes"),
    "wide-bomb.rdf": (xml("&e;" * 5000, f'<!DOCTYPE r [<!ENTITY e "{"a" * 4000}">]>'), "100 times its size"),
    "deep.rdf": (xml("<e:C><e:p>" * 100 + "</e:p></e:C>" * 100), "line 2: .*limit of 128 levels"),
    "deep.jsonld": (f'{{"{P}":' * 200 + "1" + "}" * 200, "limit of 128 levels"),
    "deeper.jsonld": ("[" * 50_000 + "]" * 50_000, "limit of 128 levels"),
    "chain.jsonld": (f'{{"@context": {{{CHAIN}}}}}', "limit of 128 steps"),
    "circle.jsonld": ('{"@context": {"a": "b:x", "b": {"@id": "a:x"}}}', "through itself"),
    "long.nt": (f'<{A}> <{P}> "{"x" * (17 << 20)}" .', "too long"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_refused_input(read, name):
    content, problem = REFUSED[name]
    with pytest.raises(DataError, match=f"^{name}.*{problem}"):
        read(content, name)


def test_deep_turtle_needs_no_limit(read):
    assert len(read("<a> <p> " + "[ <p> " * 5000 + "1" + "]" * 5000 + ".", "a.ttl")[1]) == 5001


def test_read_graph_refuses_other_files(tmp_path):
    with pytest.raises(DataError, match=r"ontologies/a\.pdf: this is not named as an RDF file"):
        read_graph(File(tmp_path / "a.pdf", "ontologies/a.pdf"), base="http://base/", scope="ontologies")
