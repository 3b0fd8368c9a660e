"""Queries, entities and exports."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from federate.api.arguments import Output, checked_page
from federate.api.folder import Folder
from federate.base.disk import format_of, write_out
from federate.errors import ConfigError

if TYPE_CHECKING:
    from federate.ledger.changes import Feed
    from federate.overview.report import Overview
    from federate.query.datasets import Graphs
    from federate.query.engine import PreparedQuery
    from federate.query.entities import Entity
    from federate.query.results import Result
    from federate.query.search import Page
    from federate.query.tracing import Trace
    from federate.steward.explaining import Explanation
    from federate.steward.matching import Candidates


@dataclass(frozen=True)
class LiftAccount:
    read: int
    statements: int
    warnings: list[str]


class Reading(Folder):
    def lift(self, source: str, output: Output, format: str | None = None) -> LiftAccount:
        """Writes one source's triples, before any merging and without pushed rows."""
        from federate.config.project import Project
        from federate.ledger.lifters import lifter_of
        from federate.lift.keyed_hash import KeyedHash
        from federate.lift.statements import as_batches
        from federate.rdf.graph_formats import GRAPH_FORMATS, write_graph

        format = format or format_of(output) or "nt"
        if format not in GRAPH_FORMATS:
            raise ConfigError(f"Triples cannot be written as .{format}. Choose .{', .'.join(GRAPH_FORMATS)}.")
        project, last = Project.load(self.folder), self._builds.last_manifest()
        self._spare_inputs(output)
        with project.secrets.hidden_in_errors():
            lifter = lifter_of(project, source, KeyedHash(project, last.key_check if last else None))
            lifted = lifter.lift(last.columns_of(source) if last else ())
        write_out(
            output,
            write_graph(as_batches(lifted.fragments, lifted.nodes), format, project.config.all_prefixes),
        )
        return LiftAccount(
            lifted.read, sum(map(len, lifted.fragments)), list(map(project.secrets.redact, lifted.warnings))
        )

    def query(self, text: str, *, timeout: float | None = None, partial: bool = False) -> Result:
        """The whole answer to a SPARQL query. With `partial`, its `missing` names the sources that failed."""
        from federate.base.deadline import Deadline
        from federate.query.results import Result

        deadline, query = Deadline(timeout), self.prepare(text, partial=partial)
        return Result(query, query.batches(deadline))

    def stream(self, text: str, format: str, *, timeout: float | None = None) -> Iterator[bytes]:
        """The answer in a result or RDF format, without holding it in memory."""
        from federate.base.deadline import Deadline
        from federate.query.results import serialized

        deadline, query = Deadline(timeout), self.prepare(text)
        return serialized(query, query.batches(deadline), format)

    def prepare(self, text: str, graphs: Graphs | None = None, *, partial: bool = False) -> PreparedQuery:
        """Parses and checks a query. Its `explain()` tells how it would run."""
        from federate.query.engine import PreparedQuery

        return PreparedQuery(self.snapshot(), text, graphs, partial)

    def entity(self, iri: str, *, limit: int = 1000, offset: int = 0, partial: bool = False) -> Entity:
        """The 360-degree view of the entity that a present or former IRI leads to."""
        from federate.query.entities import view_entity

        return view_entity(self.snapshot(), iri, *checked_page(limit, offset), partial)

    def entities(
        self,
        q: str = "",
        type: str | None = None,
        *,
        source: str | Sequence[str] = (),
        min_records: int | None = None,
        max_records: int | None = None,
        link: str | None = None,
        limit: int = 20,
        offset: int = 0,
        partial: bool = False,
    ) -> Page:
        """Searches entities, best first. Each has a record of every `source`, and a link by `link`."""
        from federate.query.filters import Filters
        from federate.query.search import search

        sources = [source] if isinstance(source, str) else source
        filters = Filters(type, sources, min_records, max_records, link)
        return search(self.snapshot(), q, filters, *checked_page(limit, offset), partial)

    def overview(self) -> Overview:
        """The sources and their freshness, the rules that link them, and counts of records and entities."""
        from federate.overview.report import overview

        return overview(self.snapshot())

    def export(
        self, what: str, output: Output, format: str | None = None, *, type: str | None = None
    ) -> None:
        """Writes members, merged, golden, golden-values, links, decisions, pins, held, problems and so on.

        `repairs` lists the values that mappings changed, with their cells.
        """
        from federate.query.exports import exported

        self._spare_inputs(output)
        write_out(
            output, exported(self.snapshot(), what, format or format_of(output), type, all_columns=True)
        )

    def trace(self, iri: str, property: str | None = None) -> Trace:
        """The cells behind an entity's or a record's values. It reads their sources again."""
        from federate.query.tracing import trace

        return trace(self.snapshot(), iri, property)

    def explain(self, a: str, b: str) -> Explanation:
        """Why two records are one entity, or what keeps them apart."""
        from federate.steward.explaining import explain

        return explain(self.snapshot(), a, b)

    def match(
        self,
        record: Mapping[str, Any],
        *,
        source: str | None = None,
        type: str | None = None,
        limit: int = 10,
    ) -> Candidates:
        """Ranks the entities for values by property or, with `source`, for a row of that source."""
        from federate.steward.matching import match_properties, match_row

        snapshot = self.snapshot()
        return (
            match_row(snapshot, source, record, limit)
            if source
            else match_properties(snapshot, record, type, limit)
        )

    def changes(self, since: int = 0, *, iri: str | None = None, limit: int = 1000) -> Feed:
        """What became of published entities, or of one, oldest first. Go on from the answer's `next`."""
        from federate.steward.history import changes_of

        return changes_of(self.snapshot(), iri, since, limit)
