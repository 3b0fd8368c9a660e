"""What `validate` gives: a summary by shape, and a page of violations."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import pyarrow as pa
import pyarrow.compute as pc

from federate.base.deadline import Deadline
from federate.errors import ConfigError, choices
from federate.live.fetching import Fetcher
from federate.query.labels import summaries
from federate.query.records import find_entity
from federate.rdf.terms import Term
from federate.shacl import failing
from federate.snapshot.snapshot import Snapshot
from federate.validation.standard import write_report
from federate.validation.tracing import Origin, Stated, rows_behind, values_behind
from federate.validation.violations import check, check_terms, shapes_of, with_live_statements

PAGE = 100
_RULE = ["shape", "path", "constraint", "severity"]
_ORDER = ["entity", "shape", "path", "constraint", "source", "focus", "value", "value_type", "message"]


@dataclass(frozen=True)
class Tally:
    shape: str
    path: str | None
    constraint: str
    severity: str
    merged: int  # results on merged entities
    sources: dict[str, int]  # and on each source's records


@dataclass(frozen=True)
class Violation:
    entity: str | None  # None where the focus is a literal
    label: str | None
    source: str | None  # None for a merged entity
    focus: str
    shape: str
    path: str | None
    constraint: str
    severity: str
    message: str
    value: str | None
    value_type: str | None
    values: list[Stated]  # of a merged entity: who states what
    rows: list[Origin]


@dataclass(frozen=True)
class Validation:
    conforms: bool  # warnings do not count against that
    shapes: int  # with a target
    violations: int
    total: int  # with warnings and information
    summary: list[Tally]
    items: list[Violation]
    warnings: list[str]  # about the shapes themselves


class Results:
    """Those of one run that pass the filters. `source` chooses the results on that source's records."""

    def __init__(
        self,
        snapshot: Snapshot,
        deadline: Deadline,
        source: str | None = None,
        entity: str | None = None,
        shape: str | None = None,
    ) -> None:
        if source is not None and source not in snapshot.sources:
            raise ConfigError(f"There is no source '{source}'.{choices(source, snapshot.sources, 'sources')}")
        self.shapes, self._deadline = shapes_of(snapshot), deadline
        if shape is not None:
            chosen = self.shapes.by_node.get(Term(iri := snapshot.expand(shape)))
            if chosen is None:
                known = [node.text for node in self.shapes.by_node if not node.is_blank]
                raise ConfigError(f"There is no shape <{iri}>.{choices(iri, known, 'shapes') * bool(known)}")
            leading = [one for one in self.shapes.targeted if chosen is one or chosen in one.below]
            shapes = replace(self.shapes, targeted=leading)
        else:
            shapes = self.shapes
        unused = check_terms(snapshot, shapes)
        self.snapshot = snapshot = with_live_statements(snapshot, shapes, deadline)
        entity = entity and snapshot.dictionary.text(find_entity(snapshot, entity))
        table, idle = check(snapshot, shapes, deadline, source)
        self.warnings = [*shapes.warnings, *unused, *idle]
        if entity:
            table = table.filter(pc.field("entity") == entity)
        if shape is not None:
            table = table.filter((pc.field("shape") == iri) | (pc.field("source_shape") == iri))
        self.table = table

    @property
    def conforms(self) -> bool:
        return not len(failing(self.table))

    def standard(self, format: str, limit: int | None = None, offset: int = 0) -> Iterator[bytes]:
        """The SHACL validation report, in an RDF format."""
        results, prefixes = self.ordered().slice(offset, limit), self.snapshot.manifest.prefixes
        for chunk in write_report(self.shapes, results, not len(self.table), format, prefixes):
            self._deadline.check()
            yield chunk

    def ordered(self) -> pa.Table:
        """By entity, with what fails before what only warns."""
        is_mild = pc.invert(pc.is_in(self.table["severity"], failing(self.table)["severity"].unique()))
        keys = pa.table({"is_mild": is_mild, **{name: self.table[name].fill_null("") for name in _ORDER}})
        return self.table.take(pc.sort_indices(keys, [(name, "ascending") for name in keys.column_names]))

    def page(self, limit: int, offset: int, with_rows: bool = True) -> Validation:
        snapshot, page = self.snapshot, self.ordered().slice(offset, limit).to_pylist()
        values = values_behind(snapshot, self.shapes, page)
        rows = rows_behind(snapshot, page, values, self._deadline) if with_rows else [[] for _ in page]
        labels = self._labels({row["entity"] for row in page if row["entity"]})
        items = [
            Violation(
                **{name: cell for name, cell in row.items() if name in Violation.__annotations__},
                label=labels.get(row["entity"]),
                values=stated,
                rows=origins,
            )
            for row, stated, origins in zip(page, values, rows, strict=True)
        ]
        count, shapes = len(failing(self.table)), self.shapes
        return Validation(
            not count, len(shapes.targeted), count, len(self.table), self._summary(), items, self.warnings
        )

    def _labels(self, iris: set[str]) -> dict[str, str | None]:
        built = self.snapshot.built_on
        known = {node: iri for iri in iris if (node := built.dictionary.find(iri)) is not None}
        found = summaries(built, known, Fetcher(built, self._deadline)) if known else {}
        return {known[node]: summary.label for node, summary in found.items()}

    def _summary(self) -> list[Tally]:
        counts: dict[tuple[str, str | None, str, str], dict[str | None, int]] = {}
        for row in self.table.group_by([*_RULE, "source"]).aggregate([([], "count_all")]).to_pylist():
            rule = row["shape"], row["path"], row["constraint"], row["severity"]
            counts.setdefault(rule, {})[row["source"]] = row["count_all"]
        return [
            Tally(*rule, found.get(None, 0), {s: found[s] for s in self.snapshot.sources if s in found})
            for rule, found in sorted(counts.items(), key=lambda pair: [part or "" for part in pair[0]])
        ]
