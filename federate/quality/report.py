"""The quality report: a figure for each measure, source and property, and the examples behind each."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

import pyarrow.compute as pc

from federate.errors import ConfigError, choices
from federate.quality import agreement, completeness, rejections, uniformity, validity
from federate.quality.measure import Measure
from federate.quality.survey import NONE, Request, Survey, position_of
from federate.snapshot.as_built import rows_of
from federate.snapshot.snapshot import Snapshot

MEASURES = {
    measure.name: measure
    for measure in (
        validity.VIOLATIONS,
        validity.MERGED_VIOLATIONS,
        validity.QUARANTINED,
        validity.ILL_FORMED_VALUES,
        rejections.REJECTED,
        completeness.MISSING,
        agreement.CONFLICTS,
        uniformity.DATATYPES,
        uniformity.FORMATS,
        uniformity.UNITS,
        agreement.DUPLICATES,
        agreement.INACCURATE,
    )
}
DIMENSIONS = list(dict.fromkeys(measure.dimension for measure in MEASURES.values()))
EXAMPLES_ROUTE = "/api/quality/examples"
_MOST_FORMS = 10


@dataclass(frozen=True)
class Figure:
    dimension: str
    measure: str
    source: str | None  # None for the merged entities
    property: str | None  # None for whole records or rows
    type: str | None  # the class, for completeness
    faulty: int
    total: int
    unit: str
    score: float  # the share that is not faulty
    usual: str | None  # for uniformity, the property's commonest form in all sources
    forms: dict[str, int]  # and this source's commonest
    examples: str  # the route


@dataclass(frozen=True)
class Quality:
    reference: str | None
    figures: list[Figure]
    missing: list[str]  # the live sources that failed, and are left out


@dataclass(frozen=True)
class Other:
    """The record that an example disagrees with, or repeats."""

    source: str
    record: str | None
    value: str | None


@dataclass(frozen=True)
class Example:
    source: str | None
    property: str | None
    entity: str | None
    record: str | None
    value: str | None
    detail: str | None
    other: Other | None
    file: str | None
    line: int | None
    key: str | None


@dataclass(frozen=True)
class Examples:
    measure: str
    total: int
    offset: int
    items: list[Example]
    next: str | None  # the route of the next page
    missing: list[str]


@dataclass(frozen=True)
class Selection:
    """Whatever is None is not narrowed, and an empty `property` means whole records or rows."""

    measure: str
    source: str | None = None
    property: str | None = None
    type: str | None = None

    def link(self, request: Request, **page: int) -> str:
        reference = request.reference if self.measure == agreement.INACCURATE.name else None
        given = vars(self) | {"reference": reference, "partial": "true" if request.partial else None} | page
        return (
            f"{request.root}{EXAMPLES_ROUTE}?{urlencode({k: v for k, v in given.items() if v is not None})}"
        )


def assess(snapshot: Snapshot, request: Request, source: str | None = None) -> Quality:
    wanted = None if source is None else position_of(snapshot, source)
    survey, figures = Survey(snapshot, request), []
    with survey.running():
        for measure in MEASURES.values():
            if measure is not agreement.INACCURATE or survey.request.reference:
                counted = survey.rows(measure.counts(survey))
                figures += [_figure(survey, measure, *row) for row in counted if wanted in (None, row[0])]
    order = {name: at for at, name in enumerate([*snapshot.sources, None])}
    figures.sort(key=lambda one: (order[one.source], one.property or "", one.type or ""))
    return Quality(
        survey.request.reference, [one for one in figures if one.source not in survey.missing], survey.missing
    )


def _figure(
    survey: Survey, measure: Measure, source: int, p: int, type: int, faulty: int, total: int
) -> Figure:
    name, property = None if source == NONE else survey.snapshot.sources[source], survey.iri(p)
    forms = list(survey.forms.get((measure.name, source, p), {}).items())
    return Figure(
        measure.dimension,
        measure.name,
        name,
        property,
        survey.iri(type),
        faulty,
        total,
        "rows" if measure is rejections.REJECTED and not property else measure.unit,
        1 - faulty / total,
        survey.usual.get((measure.name, p)),
        dict(forms[:_MOST_FORMS]),
        Selection(measure.name, name, property or "", survey.iri(type)).link(survey.request),
    )


def examples(
    snapshot: Snapshot,
    request: Request,
    selection: Selection,
    limit: int,
    offset: int,
    with_rows: bool = True,
) -> Examples:
    if not (measure := MEASURES.get(selection.measure)):
        remedy = choices(selection.measure, MEASURES, "measures")
        raise ConfigError(f"There is no measure '{selection.measure}'.{remedy}")
    tests = [] if selection.source is None else [f"source = {position_of(snapshot, selection.source)}"]
    survey = Survey(snapshot, request)
    with survey.running():
        if measure is agreement.INACCURATE and not survey.request.reference:
            raise ConfigError(
                "Accuracy needs a source as the reference. Name one, or set it under [quality]."
            )
        for column, name in (("p", selection.property), ("class", selection.type)):
            if name is not None:
                # A path is written with its IRIs in angle brackets.
                iri = name if ">" in name.rstrip(">") or name[:1] in "^(" else snapshot.expand(name)
                tests.append(f"{column} = {survey.id(iri or None)}")
                if column == "p":
                    survey.narrow(survey.id(iri or None))
        tests += [f"source <> {snapshot.sources.index(name)}" for name in survey.missing]
        faults = survey.kept(f"FROM ({measure.faults(survey)}) WHERE {' AND '.join(tests) or 'true'}")
        [(total,)] = survey.rows(f"SELECT count(*) FROM {faults}")
        page = f"FROM {faults} ORDER BY ALL LIMIT {limit:d} OFFSET {offset:d}"
        rows = survey.cursor.sql(page).to_arrow_table().to_pylist()
        if with_rows:
            _add_origins(survey, rows)
    following = selection.link(survey.request, limit=limit, offset=offset + limit)
    items = [_example(survey, row) for row in rows]
    return Examples(
        measure.name, total, offset, items, following if offset + limit < total else None, survey.missing
    )


def _add_origins(survey: Survey, rows: list[dict[str, Any]]) -> None:
    """Each record's first row."""
    for source in sorted({row["source"] for row in rows} - {NONE}):
        name = survey.snapshot.sources[source]
        own = [row for row in rows if row["source"] == source and "subject" in row and "file" not in row]
        survey.request.deadline.check()
        found = rows_of(survey.project, name, [str(survey.iri(row["subject"])) for row in own])
        at = pc.index_in(found["iri"].unique(), found["iri"].combine_chunks())
        origins = {origin["iri"]: origin for origin in found.take(at).to_pylist()}
        for row in own:
            row |= origins.get(survey.iri(row["subject"]), {})


def _example(survey: Survey, row: dict[str, Any]) -> Example:
    def iri(column: str) -> str | None:
        return survey.iri(row.get(column))

    sources = survey.snapshot.sources
    return Example(
        None if row["source"] == NONE else sources[row["source"]],
        iri("p"),
        iri("s"),
        iri("subject"),
        iri("o") or row.get("text"),
        row.get("detail"),
        Other(sources[row["other"]], iri("other_subject"), iri("other_o") or row.get("other_text"))
        if "other" in row
        else None,
        row.get("file"),
        row.get("line"),
        row.get("key"),
    )
