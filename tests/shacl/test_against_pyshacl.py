"""Random shapes over random data give the results that pySHACL does."""

import os
import random

import pytest

from tests.shacl.graphs import PREFIXES, checked, ours, parsed, theirs

NODES = [f":n{number}" for number in range(7)]
PROPERTIES = [":p", ":q", ":r"]
NUMBERS = ["1", "2", "7", "2.5", "-3.0e0"]
DATES = ['"2020-01-31"^^xsd:date', '"2024-02-29"^^xsd:date']
TEXTS = ['"a"', '"abc"', '""', '"Øb"', '"a"@en', '"b"@en', '"a"@en-gb', '"a"@de']
ILL_FORMED = ['"x"^^xsd:integer', '"2023-02-29"^^xsd:date', '"300"^^xsd:byte']
KINDS = ["IRI", "Literal", "BlankNode", "BlankNodeOrIRI", "IRIOrLiteral"]
QUERIES = [
    "SELECT $this ?value { $this :p ?value FILTER NOT EXISTS { ?value :q ?any } }",
    "SELECT $this { $this :q ?x } GROUP BY $this HAVING (COUNT(?x) > 1)",
    "SELECT $this { OPTIONAL { $this :r ?x } FILTER (!BOUND(?x)) }",
    "SELECT $this ?value { { $this :p ?value } UNION { ?value :q $this FILTER (isIRI($this)) } }",
]


class Maker(random.Random):
    def term(self):
        return self.choice(self.choice([NODES, NODES, NUMBERS, TEXTS]))

    def data(self):
        subjects = [*NODES, "_:b"]
        lines = [":B rdfs:subClassOf :A . :n0 a :A ."]
        lines += [f"{node} a {self.choice([':A', ':B', ':C'])} ." for node in self.sample(subjects, 5)]
        lines += [f"{self.choice(subjects)} {self.choice(PROPERTIES)} {self.term()} ." for _ in range(25)]
        lines += [f"{self.choice(NODES)} :p _:b . {self.choice(NODES)} :bad {self.choice(ILL_FORMED)} ."]
        lines += [
            f"{self.choice(NODES)} {self.choice([':x', ':y'])} {self.choice(NUMBERS)} ." for _ in range(9)
        ]
        # pySHACL puts a date and a number in order, so they never meet here.
        lines += [f"{node} :day {self.choice(DATES)} ." for node in NODES]
        return "\n".join(lines)

    def path(self, depth=2):
        if not depth or self.random() < 0.6:
            return self.choice(PROPERTIES)
        one, other = self.path(depth - 1), self.path(depth - 1)
        repeat = self.choice(["zeroOrMore", "oneOrMore", "zeroOrOne"])
        # pySHACL does not reverse a sequence inside an inverse path.
        inverse = f"[ sh:inversePath {self.choice(PROPERTIES)} ]"
        forms = [f"({one} {other})", f"[ sh:alternativePath ({one} {other}) ]", f"[ sh:{repeat}Path {one} ]"]
        return self.choice([*forms, inverse])

    def shape(self, depth, path=None):
        count, pick = self.randint(0, 2), self.choice
        options = [
            lambda: f"sh:class {pick([':A', ':B', ':C'])}",
            lambda: f"sh:datatype {pick(['xsd:integer', 'xsd:string', 'xsd:decimal', 'rdf:langString'])}",
            lambda: f"sh:nodeKind sh:{pick(KINDS)}",
            lambda: f"sh:{pick(['min', 'max'])}{pick(['In', 'Ex'])}clusive {pick(NUMBERS)}",
            lambda: f"sh:{pick(['min', 'max'])}Length {count + 1}",
            lambda: f"sh:pattern {pick(['^a', 'B$', 'n[0-3]'])!r} ; sh:flags {pick(['i', ''])!r}",
            lambda: f"sh:languageIn ({pick(['en', 'de'])!r})",
            lambda: f"sh:in ({' '.join(self.term() for _ in range(count * 4))})",
            lambda: f"sh:hasValue {self.term()}",
            lambda: f"sh:{pick(['equals', 'disjoint'])} {pick(PROPERTIES)}",
            lambda: "sh:closed true ; sh:ignoredProperties (rdf:type :p :x :y)",
            lambda: f"sh:sparql [ sh:prefixes : ; sh:select {pick(QUERIES)!r} ]",
        ]
        if path:
            options += [
                lambda: f"sh:minCount {count}",
                lambda: f"sh:maxCount {count}",
                lambda: "sh:uniqueLang true",
            ]
        if depth:
            inner = depth - 1
            options += 2 * [
                lambda: f"sh:{pick(['node', 'not'])} [ {self.shape(inner)} ]",
                lambda: f"sh:{pick(['and', 'or', 'xone'])} ([ {self.shape(inner)} ] {self.property(inner)})",
                lambda: f"sh:property {self.property(inner)}",
            ]
        if depth and path:
            bound = f"sh:qualified{pick(['Min', 'Max'])}Count {count}"
            options += 2 * [lambda: f"sh:qualifiedValueShape [ {self.shape(depth - 1)} ] ; {bound}"]
        return " ; ".join(
            option() for option in self.sample(list(dict.fromkeys(options)), self.randint(1, 2))
        )

    def property(self, depth):
        path = self.path()
        return f"[ sh:path {path} ; {self.shape(depth, path)} ]"

    def shapes(self):
        targets = ["Class :A", "Class :C", "SubjectsOf :p", "ObjectsOf :q", "Node :n1, :absent, 7"]
        lines = [': sh:declare [ sh:prefix "" ; sh:namespace "https://example.org/"^^xsd:anyURI ] .']
        lines += [
            f":S{n} sh:target{self.choice(targets)} ; sh:property {self.property(2)} ; {self.shape(2)} ."
            for n in range(2)
        ]
        lines.append(
            f""":T sh:targetNode {", ".join(NODES)} ; sh:property
            [ sh:path :x ; sh:lessThan{self.choice(["", "OrEquals"])} :y ],
            [ sh:path :day ; sh:{self.choice(["minInclusive", "maxExclusive"])} {self.choice(DATES)} ],
            [ sh:path :bad ; sh:datatype xsd:{self.choice(["integer", "date", "byte"])} ] ."""
        )
        return "\n".join(lines)


@pytest.mark.parametrize("seed", range(15 * int(os.environ.get("FEDERATE_TEST_SEEDS", 1))))
def test_random_shapes(seed):
    maker = Maker(seed)
    texts = maker.data(), maker.shapes()
    data, described = (parsed(PREFIXES + text) for text in texts)
    _, violations, is_ours = checked(data, described)
    assert ours(violations) == theirs(data, described), "\n".join(texts)
    assert is_ours
