"""Chooses the writer for a table of links."""

from collections.abc import Iterator, Mapping

import pyarrow as pa
import pyarrow.compute as pc

from federate.errors import ConfigError
from federate.linksets.alignment_writer import write_alignment
from federate.linksets.delimited import write_delimited
from federate.linksets.rdf_writer import write_rdf
from federate.linksets.sssom_writer import write_sssom
from federate.rdf.graph_formats import GRAPH_FORMATS
from federate.tabular.formats import DELIMITERS, TABLE_FORMATS, write_table_file

LINK_FORMATS = (*TABLE_FORMATS, *GRAPH_FORMATS, "sssom", "alignment")


def write_links(links: pa.Table, format: str, base: str, prefixes: Mapping[str, str]) -> Iterator[bytes]:
    """`links` has a, b, verdict, a_source, b_source, strategy, rule, score, refusal, author, time, note."""
    if format not in LINK_FORMATS:
        raise ConfigError(f"Links cannot be written as '{format}'. Choose {', '.join(LINK_FORMATS)}.")
    if format in DELIMITERS:
        return write_delimited(links, format, prefixes)
    if format in TABLE_FORMATS:
        return write_table_file(links, format)
    # Without the columns that name its two sources, a link from an IRI to itself says nothing.
    links = links.filter(pc.field("a") != pc.field("b"))
    types = {name: pa.float64() if name == "score" else pa.large_string() for name in links.column_names}
    links = links.cast(pa.schema(types))
    if format == "sssom":
        return write_sssom(links, base, prefixes)
    return write_alignment(links, base) if format == "alignment" else write_rdf(links, format, base, prefixes)
