"""The records, the links, the merged view and the golden records, as files."""

from collections.abc import Iterator

from federate.base.deadline import Deadline
from federate.base.records import golden_graph
from federate.errors import ConfigError, suggestion
from federate.linksets import LINK_FORMATS, write_links
from federate.live.fetching import with_everything
from federate.query.datasets import Graphs
from federate.query.engine import PreparedQuery
from federate.query.golden_tables import golden_records, golden_values
from federate.query.link_tables import decision_table, held_table, link_table, member_table, pin_table
from federate.query.quarantine import quarantine_table
from federate.rdf.graph_formats import GRAPH_FORMATS, write_graph
from federate.snapshot.snapshot import Snapshot
from federate.tabular.formats import TABLE_FORMATS, write_table_file

# The first is the default.
FORMATS = {
    "members": TABLE_FORMATS,
    "merged": ("nt", *(format for format in GRAPH_FORMATS if format != "nt")),
    "golden": (*TABLE_FORMATS, *GRAPH_FORMATS),
    "golden-values": TABLE_FORMATS,
    "links": LINK_FORMATS,
    "decisions": LINK_FORMATS,
    "pins": ("csv", "tsv"),
    "held": TABLE_FORMATS,
    "problems": TABLE_FORMATS,
    "repairs": TABLE_FORMATS,
    "quarantine": TABLE_FORMATS,
}


def checked_format(what: str, format: str | None) -> str:
    if what not in FORMATS:
        raise ConfigError(
            f"There is no export '{what}'.{suggestion(what, FORMATS)} Choose {', '.join(FORMATS)}."
        )
    if format and format not in FORMATS[what]:
        raise ConfigError(f"'{what}' cannot be written as .{format}. Choose .{', .'.join(FORMATS[what])}.")
    return format or FORMATS[what][0]


def exported(
    snapshot: Snapshot, what: str, format: str | None, type: str | None = None, *, all_columns: bool = False
) -> Iterator[bytes]:
    """Only with `all_columns` does it give a cell that a mapping hides."""
    format, manifest = checked_format(what, format), snapshot.manifest
    if type and not (what.startswith("golden") and format in TABLE_FORMATS):
        raise ConfigError("Only a table of golden records or values can be limited to a class.")
    if what in ("links", "decisions"):
        links = link_table(snapshot) if what == "links" else decision_table(snapshot)
        return write_links(links, format, manifest.base, manifest.prefixes)
    if format in GRAPH_FORMATS:
        graphs = Graphs([golden_graph(manifest.base)]) if what == "golden" else None
        triples = PreparedQuery(snapshot, "SELECT * { ?s ?p ?o }", graphs).batches(Deadline())
        return write_graph(triples, format, manifest.prefixes)
    match what:
        case "golden":
            table = golden_records(with_everything(snapshot), type)
        case "golden-values":
            table = golden_values(with_everything(snapshot), type)
        case "members":
            table = member_table(snapshot)
        case "repairs":
            from federate.query.tracing import repair_table

            table = repair_table(snapshot)
        case "pins":
            table = pin_table(snapshot)
        case "held":
            table = held_table(snapshot)
        case "quarantine":
            table = quarantine_table(snapshot, all_columns)
        case _:
            query = f"SELECT * EXCLUDE (key) FROM {snapshot.build.problems()}"
            table = snapshot.cursor().sql(query).to_arrow_table()
    return write_table_file(table, format)
