"""A compiled mapping gives the triples that Oxigraph gives with the table written as VALUES."""

import csv
import io
import json

import pyoxigraph as ox
from hypothesis import given, settings
from hypothesis import strategies as st

from federate.compiler.context import UntranslatableError
from federate.lift import evaluation
from tests.compiler.random_sparql import PREFIXES, Expressions
from tests.support import HEAD, write

TYPICAL = [
    "007",
    "+5",
    "-0",
    "1.50",
    ".5",
    "1e3",
    "9223372036854775808",
    "2020-02-30",
    "2020-02-29Z",
    "0000-01-01",
]
TYPICAL += [
    "2020-01-01T24:00:00",
    "2020-01-01T10:00:00.1234567+01:00",
    "true",
    "a b",
    "İ ß Σ",
    "٣",
    "../x",
    "%zz",
    "a#b#c",
]
CELLS = st.sampled_from(TYPICAL) | st.text(st.characters(min_codepoint=32, max_codepoint=0x24F), max_size=6)


@settings(max_examples=80)
@given(
    st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=12),
    st.randoms(use_true_random=True),
    st.booleans(),
)
def test_compiled_mappings_equal_oxigraphs(tmp_path_factory, monkeypatch, cells, rng, falls_back):
    expressions = Expressions(rng, ["?x", "?y"])
    binds = " ".join(f"BIND({expressions.anything(2)} AS ?v{index})" for index in range(4))
    minted = 'BIND(IRI(CONCAT("https://example.org/r", STR(?ROWNUM))) AS ?s)'
    minted += ' BIND(IRI(CONCAT("http://a/b/", ?x)) AS ?i)'
    where = f"{minted} {binds} FILTER({expressions.test(1)} || ?ROWNUM > 2)"
    template = "CONSTRUCT { ?s :p0 ?v0 ; :p1 ?v1 ; :p2 ?v2 ; :p3 ?v3 ; :iri ?i . ?v0 :of ?s ; ?v1 ?y }"

    table = io.StringIO()
    csv.writer(table, quoting=csv.QUOTE_ALL).writerows([("n", "x", "y"), *(("-", *row) for row in cells)])
    toml = f'{HEAD}[sources.t]\npath = "t.csv"\nmapping = "t.rq"\nverbatim = true\ndelimiter = ","'
    files = {
        "federation.toml": toml,
        "t.csv": table.getvalue(),
        "t.rq": f"{PREFIXES}{template} {{ {where} }}",
    }
    output = io.BytesIO()
    with monkeypatch.context() as patch:
        if falls_back and len(cells) < 3:
            patch.setattr(evaluation, "compile_select", refuse)
        write(tmp_path_factory.mktemp("mapping"), files).lift("t", output)

    rows = (
        " ".join(json.dumps(cell, ensure_ascii=False) if cell.strip() else "UNDEF" for cell in row)
        for row in cells
    )
    values = " ".join(f"({number} {row})" for number, row in enumerate(rows, 1))
    query = f"{PREFIXES}{template} {{ VALUES (?ROWNUM ?x ?y) {{ {values} }} {where} }}"
    expected = set(ox.Store().query(query, base_iri="https://example.org/"))
    assert {quad.triple for quad in ox.parse(output.getvalue(), ox.RdfFormat.N_TRIPLES)} == expected


def refuse(*_):
    raise UntranslatableError("the test asks for the other path")
