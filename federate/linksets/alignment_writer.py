"""Writes links in the Alignment format, which has no way to say "unsure"."""

from collections.abc import Iterator
from html import escape

import pyarrow as pa
import pyarrow.compute as pc

from federate.linksets.assertions import assertions
from federate.linksets.confidence import confidences
from federate.linksets.links import SAME
from federate.linksets.vocabulary import ALIGNMENT, DCTERMS
from federate.rdf.columns import BATCH_ROWS, as_bytes, joined
from federate.rdf.terms import RDF, RDFS, XSD
from federate.rdf.xml import checked_xml, escape_xml


def write_alignment(links: pa.Table, base: str) -> Iterator[bytes]:
    ontology = f'<Ontology rdf:about="{escape(base)}"/>'
    yield (
        '<?xml version="1.0" encoding="utf-8"?>\n'
        f'<rdf:RDF xmlns="{ALIGNMENT}#"\n'
        f'  xmlns:rdf="{RDF}"\n  xmlns:rdfs="{RDFS}"\n  xmlns:dcterms="{DCTERMS}">\n'
        "<Alignment>\n  <xml>yes</xml>\n  <level>0</level>\n  <type>**</type>\n"
        f"  <onto1>{ontology}</onto1>\n  <onto2>{ontology}</onto2>\n"
    ).encode()
    for rows in assertions(links).filter(pc.field("is_first")).to_batches(BATCH_ROWS):
        yield checked_xml(as_bytes(_cells(rows)))
    yield b"</Alignment>\n</rdf:RDF>\n"


def _cells(rows: pa.RecordBatch) -> pa.Array:
    def optional(element: str, column: str) -> pa.Array:
        return joined(f"    <{element}>", escape_xml(rows[column]), f"</{element}>\n").fill_null("")

    return joined(
        "  <map><Cell>\n",
        *('    <entity1 rdf:resource="', escape_xml(rows["a"]), '"/>\n'),
        *('    <entity2 rdf:resource="', escape_xml(rows["b"]), '"/>\n'),
        *("    <relation>", pc.if_else(pc.equal(rows["verdict"], SAME), "=", "%"), "</relation>\n"),
        *(f'    <measure rdf:datatype="{XSD}float">', confidences(rows).fill_null(1.0), "</measure>\n"),
        optional("dcterms:creator", "author"),
        optional("rdfs:comment", "note"),
        "  </Cell></map>\n",
    )
