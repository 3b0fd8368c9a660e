import pytest

from federate.errors import DataError

NAMESPACE = "http://knowledgeweb.semanticweb.org/heterogeneity/alignment"
ENDS = '<entity1 rdf:resource="http://p/é"/><entity2 rdf:resource="http://p/2"/>'


def alignment(cell=ENDS):
    return (
        f'<rdf:RDF xmlns="{NAMESPACE}" xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">\n'
        f"<Alignment><onto1>text</onto1>\n<map><Cell>{cell}</Cell></map>\n</Alignment></rdf:RDF>"
    )


@pytest.mark.parametrize(
    ("rest", "verdicts"),
    [
        ("<relation> = </relation><measure rdf:datatype='xsd:float'>0.79</measure>", ["same"]),
        ("<relation>%</relation>", ["different"]),
        ("<relation>!=</relation><measure>0.0</measure>", ["different"]),
        ("<relation>=</relation><measure>0.0</measure>", ["unsure"]),
        ("<measure>0,49</measure>", ["unsure"]),
        ("<relation>&lt;</relation>", []),
        ("<relation>?</relation><x:relation>=</x:relation>", []),
    ],
)
def test_verdicts(links, rest, verdicts):
    assert [link[2] for link in links({"x.rdf": alignment(ENDS + rest)})] == verdicts


@pytest.mark.parametrize(
    "content",
    [
        alignment(),
        alignment().replace(NAMESPACE, NAMESPACE + "#"),
        alignment().replace("rdf:resource", "resource"),
        alignment().replace("<Cell>", "<Cell cid='1'>"),
        alignment().replace("http://p/", "").replace("<rdf:RDF", "<rdf:RDF xml:base='http://p/'"),
        "<!DOCTYPE r [<!ENTITY p 'http://p/'>]>" + alignment().replace("http://p/", "&p;"),
        alignment('<entity1><e:Instance rdf:about="http://p/é"/></entity1><entity2>http://p/2</entity2>'),
        ("<?xml version='1.0' encoding='ISO-8859-1'?>" + alignment()).encode("latin-1"),
        alignment().encode("utf-16"),
    ],
)
def test_forms(links, content):
    assert links({"x.xml": content}) == [
        ("http://p/é", "http://p/2", "same", "linksets/x.xml", 3, None, None)
    ]


def test_an_expression_names_nothing(links):
    cell = "<entity1><e:Class><e:or/></e:Class></entity1><entity2 rdf:resource='http://p/2'/>"
    assert links({"x.rdf": alignment(cell)}) == []


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (alignment()[:-5], ", line 4, column .*: not valid XML"),
        (alignment(""), ", line 3: this Cell has no entity1"),
        (alignment().replace("é", "a b"), ", line 3: the entity1 'http://p/a b' is not an IRI"),
        (alignment(ENDS + "<measure>NaN</measure>"), ", line 3: the measure 'NaN' is not a number"),
        (f"<!DOCTYPE r [<!ENTITY a '{'x' * 5000}'>]>" + alignment(), ", line 1: an XML entity expands"),
        ("<html/>", ": there is no <Alignment> element"),
    ],
    ids=range(6),
)
def test_bad_files(links, content, problem):
    with pytest.raises(DataError, match=f"^linksets/x.alignment.rdf{problem}"):
        links({"x.alignment.rdf": content})
