"""Reads the W3C SPARQL test suite, and compares answers with its expected results."""

import csv
import io
from collections import Counter
from decimal import Decimal
from functools import cache
from urllib.parse import unquote

import pyoxigraph as ox

# Stands for the suite's folder, so that relative IRIs in queries, data and results agree.
WEB = "http://suite.example/"
MF = "http://www.w3.org/2001/sw/DataAccess/tests/test-manifest#"
QT = "http://www.w3.org/2001/sw/DataAccess/tests/test-query#"
RS = "http://www.w3.org/2001/sw/DataAccess/tests/result-set#"
RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
XSD = "http://www.w3.org/2001/XMLSchema#"
RESULT_FORMATS = {
    "srx": ox.QueryResultsFormat.XML,
    "srj": ox.QueryResultsFormat.JSON,
    "tsv": ox.QueryResultsFormat.TSV,
}


class Description:
    """A parsed RDF file. Unlike a store, it keeps every literal's spelling."""

    def __init__(self, triples):
        self.triples = [(t.subject, t.predicate, t.object) for t in triples]
        self._objects = {}
        for subject, predicate, object_ in self.triples:
            self._objects.setdefault((subject, predicate.value), []).append(object_)

    def all(self, subject, predicate):
        return self._objects.get((subject, predicate), [])

    def one(self, subject, predicate):
        return next(iter(self.all(subject, predicate)), None)

    def anywhere(self, predicate):
        return [object_ for _, found, object_ in self.triples if found.value == predicate]

    def items(self, head):
        while head is not None and head.value != RDF + "nil":
            yield self.one(head, RDF + "first")
            head = self.one(head, RDF + "rest")


def local(folder, iri):
    return folder / unquote(iri.removeprefix(WEB))


@cache
def read(folder, iri):
    return Description(ox.parse(path=local(folder, iri), base_iri=iri, lenient=True))


def entries(folder):
    """(name, kind, manifest, entry) for each test."""
    for path in sorted(folder.glob("sparql1?/*/manifest.ttl")):
        group = path.parent.relative_to(folder).as_posix()
        manifest = read(folder, f"{WEB}{group}/manifest.ttl")
        for head in manifest.anywhere(MF + "entries"):
            for entry in manifest.items(head):
                kind = manifest.one(entry, RDF + "type").value.removeprefix(MF)
                yield f"{group}/{entry.value.rpartition('#')[2]}", kind, manifest, entry


def solutions(data, format):
    """A boolean, or a list of solutions."""
    results = ox.parse_query_results(data, format)
    if isinstance(results, ox.QueryBoolean):
        return bool(results)
    names = [variable.value for variable in results.variables]
    return [{name: row[name] for name in names if row[name] is not None} for row in results]


def csv_solutions(data):
    rows = csv.DictReader(io.StringIO(data.decode(), newline=""))
    return [
        {name: ox.BlankNode(text[2:]) if text[:2] == "_:" else ox.Literal(text) for name, text in row.items()}
        for row in rows
    ]


def as_solutions(description):
    """A result set that is written in RDF, or else the graph's triples."""
    for answer in description.anywhere(RS + "boolean"):
        return answer.value == "true"
    if ox.NamedNode(RS + "ResultSet") not in description.anywhere(RDF + "type"):
        return [dict(zip("spo", triple, strict=True)) for triple in description.triples]
    found = description.anywhere(RS + "solution")
    found.sort(key=lambda row: int(index.value) if (index := description.one(row, RS + "index")) else 0)
    return [
        {
            description.one(b, RS + "variable").value: description.one(b, RS + "value")
            for b in description.all(row, RS + "binding")
        }
        for row in found
    ]


def canonical(rows, ordered, by_value):
    """Equal for answers that differ only in the labels of blank nodes."""
    if isinstance(rows, bool):
        return rows
    dataset = ox.Dataset()
    plain = []
    for position, row in enumerate(rows):
        row = {name: _by_value(term) if by_value else term for name, term in row.items()}
        row |= {"position": ox.Literal(position)} if ordered else {}
        if not any(isinstance(term, ox.BlankNode) for term in row.values()):
            plain.append(tuple(sorted((name, str(term)) for name, term in row.items())))
            continue
        node = ox.BlankNode()
        for name, term in row.items():
            # A dataset would respell literals, so each goes in as a string.
            value = term if isinstance(term, ox.BlankNode) else ox.Literal(str(term))
            dataset.add(ox.Quad(node, ox.NamedNode(f"urn:variable:{name}"), value))
    dataset.canonicalize(ox.CanonicalizationAlgorithm.UNSTABLE)
    return Counter(plain), sorted(map(str, dataset))


def _by_value(term):
    """The standard leaves open how a computed number is spelt."""
    if isinstance(term, ox.Literal) and term.datatype.value.removeprefix(XSD) in (
        "integer",
        "decimal",
        "float",
        "double",
    ):
        try:
            return ox.Literal(str(Decimal(term.value).normalize()), datatype=term.datatype)
        except ArithmeticError:
            return term
    return term
