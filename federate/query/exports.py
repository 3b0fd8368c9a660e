"""A build's tables and its merged view, as files."""

from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc

from federate.errors import ConfigError, suggestion
from federate.query.engine import PreparedQuery
from federate.query.limits import Deadline
from federate.rdf.columns import BATCH_ROWS, Batch, Column
from federate.rdf.graph_formats import GRAPH_FORMATS, write_graph
from federate.rdf.terms import DIFFERENT_FROM, RESOURCE, SAME_AS
from federate.records import NO_SOURCE
from federate.snapshot.snapshot import Snapshot
from federate.table_formats import TABLE_FORMATS, write_table_file

FORMATS = {
    "members": TABLE_FORMATS,
    "merged": ("nt", *(format for format in GRAPH_FORMATS if format != "nt")),
    "links": (*TABLE_FORMATS, *GRAPH_FORMATS),
    "held": TABLE_FORMATS,
    "problems": TABLE_FORMATS,
}


def _source(column: str) -> str:
    return f"$sources[{column}::INTEGER + 1]"


def _end(end: str) -> str:
    """A link's end by its IRI, unless a split has given that IRI several meanings."""
    iri, source = f"node_text({end}_node)", f"{end}_source"
    is_split = f"{source} <> {NO_SOURCE} AND {end}_node IN (SELECT node FROM split)"
    name = f"$base || 'record/' || {_source(source)} || '/' || url_encode({iri})"
    return f"CASE WHEN {is_split} THEN {name} ELSE {iri} END AS {end}"


_TABLES = {
    "members": f"""SELECT {_source("source")} AS source, node_text(node) AS iri, node_text(entity) AS entity
        FROM build.records""",
    "links": f"""
        WITH split AS (SELECT node FROM build.records GROUP BY node HAVING min(entity) <> max(entity))
        SELECT {_end("a")}, {_end("b")}, verdict, {_source("a_source")} AS a_source,
            {_source("b_source")} AS b_source, strategy, rule, score, refusal
        FROM (SELECT *, if(refusal IS NULL, 'same', 'unsure') AS verdict FROM build.links
            UNION ALL BY NAME SELECT *, 'different' AS verdict FROM build.exceptions
            ORDER BY a_source, a_node, b_source, b_node, strategy, rule)""",
    "held": f"""SELECT number AS "group", strategy, rule, reason, {_source("source")} AS source,
        node_text(node) AS iri FROM build.held""",
    "problems": "SELECT * FROM build.problems",
}


def exported(snapshot: Snapshot, what: str, format: str | None) -> Iterator[bytes]:
    if what not in FORMATS:
        raise ConfigError(
            f"There is no export '{what}'.{suggestion(what, FORMATS)} Choose {', '.join(FORMATS)}."
        )
    format = format or FORMATS[what][0]
    if format not in FORMATS[what]:
        raise ConfigError(f"'{what}' cannot be written as .{format}. Choose .{', .'.join(FORMATS[what])}.")
    prefixes = snapshot.manifest.prefixes
    if what == "merged":
        return write_graph(
            PreparedQuery(snapshot, "SELECT * { ?s ?p ?o }").batches(Deadline()), format, prefixes
        )
    query = _TABLES[what]
    given = {"sources": snapshot.sources, "base": snapshot.manifest.base}
    parameters = {name: value for name, value in given.items() if f"${name}" in query}
    table = snapshot.cursor().sql(query, params=parameters).to_arrow_table()
    if format in GRAPH_FORMATS:
        return write_graph(_as_statements(table), format, prefixes)
    return write_table_file(table, format)


def _as_statements(links: pa.Table) -> Iterable[Batch]:
    decided = links.filter((pc.field("verdict") != "unsure") & (pc.field("a") != pc.field("b")))
    for rows in (
        decided.group_by(["a", "b", "verdict"], use_threads=False).aggregate([]).to_batches(BATCH_ROWS)
    ):
        predicate = pc.if_else(pc.equal(rows["verdict"], "same"), SAME_AS, DIFFERENT_FROM)
        if len(rows):
            yield Batch((Column(texts, RESOURCE) for texts in (rows["a"], predicate, rows["b"])), len(rows))
