"""Each feature as a command, a request and a Python call."""

import io
from collections.abc import Callable
from typing import Any, NamedTuple
from urllib.parse import quote

from benchmarks.features.shapes import person
from federate import Federation

ONE, OTHER = "p:s0/0", "p:s0/1"
PROBE = {name: str(cell) for name, cell in person(4).items()}
COUNT = "SELECT ?p (COUNT(*) AS ?n) { ?s ?p ?o } GROUP BY ?p"
ABOUT = "SELECT * { <https://example.org/people/s0/0> ?p ?o }"
GOLDEN = "SELECT * { GRAPH <https://example.org/graph/golden> { ?s ?p ?o } } LIMIT 10"


class Request(NamedTuple):
    path: str
    query: dict[str, str] | None = None
    body: object = None
    method: str = "GET"


class Feature(NamedTuple):
    command: list[str] | None
    request: Request | None = None
    call: Callable[[Federation], Any] | None = None


def _query(text: str) -> Feature:
    return Feature(
        ["query", text, "--format", "csv"],
        Request("/sparql", {"query": text}),
        lambda federation: federation.query(text).serialize("csv"),
    )


def _export(what: str, format: str) -> Feature:
    return Feature(
        ["export", what, "-o", f"out/{what}.{format}"],
        Request(f"/api/export/{what}", {"format": format}),
        lambda federation: federation.export(what, io.BytesIO(), format),
    )


def _new_row(key: str) -> list[dict[str, str]]:
    return [PROBE | {"id": key}]


# In an order that works: the first builds, and the writes come last.
FEATURES = {
    "build": Feature(["build"]),
    "refresh": Feature(["build"]),
    "count": _query(COUNT),
    "look-up": _query(ABOUT),
    "golden-query": _query(GOLDEN),
    "entity": Feature(["show", ONE], Request("/api/entity", {"iri": ONE}), lambda one: one.entity(ONE)),
    "search": Feature(
        ["search", PROBE["name"]],
        Request("/api/entities", {"q": PROBE["name"]}),
        lambda one: one.entities(PROBE["name"]),
    ),
    "overview": Feature(None, Request("/api/overview"), lambda one: one.overview()),
    "explain": Feature(
        ["explain", ONE, OTHER],
        Request("/api/explain", {"a": ONE, "b": OTHER}),
        lambda one: one.explain(ONE, OTHER),
    ),
    "trace": Feature(["trace", OTHER], Request("/api/trace", {"iri": OTHER}), lambda one: one.trace(OTHER)),
    "review": Feature(["review"], Request("/api/review"), lambda one: one.review()),
    "match": Feature(
        ["match", *(f"{name}={cell}" for name, cell in PROBE.items()), "--source", "s1"],
        Request("/api/match", None, {"source": "s1", "row": PROBE}, "POST"),
        lambda one: one.match(PROBE, source="s1"),
    ),
    "reconcile": Feature(
        None, Request("/reconcile", {"queries": f'{{"q": {{"query": "{PROBE["name"]}"}}}}'})
    ),
    "validate": Feature(["validate"], Request("/api/validate"), lambda one: one.validate()),
    "quality": Feature(["quality"], Request("/api/quality"), lambda one: one.quality()),
    "examples": Feature(
        ["quality", "--examples", "conflicts"],
        Request("/api/quality/examples", {"measure": "conflicts"}),
        lambda one: one.quality_examples("conflicts"),
    ),
    "export-merged": _export("merged", "nt"),
    "export-golden": _export("golden", "csv"),
    "link": Feature(
        ["link", ONE, OTHER],
        Request("/api/decisions", None, {"a": ONE, "b": "p:s0/5", "verdict": "same"}, "POST"),
        lambda one: one.decide(ONE, "p:s0/7", "same"),
    ),
    "split": Feature(
        ["split", ONE, "p:s0/9"],
        Request("/api/decisions", None, {"a": ONE, "b": "p:s0/11", "verdict": "different"}, "POST"),
        lambda one: one.decide(ONE, "p:s0/13", "different"),
    ),
    "push": Feature(
        None,
        Request("/api/sources/s1/rows", None, _new_row("over-http"), "PUT"),
        lambda one: one.push("s1", _new_row("from-python")),
    ),
    "backup": Feature(["backup", "out/backup.zip"]),
    "dry-run": Feature(["build", "--dry-run"]),
    "erase": Feature(["erase", "p:s0/15", "--yes", "--accept"]),
    "init": Feature(["-C", "out/drafted", "init", "{inputs}"]),
    "dedupe": Feature(["dedupe", "{inputs}", "-o", "out/deduped.csv"]),
}
# The workbench's pages, by their address after the `#`.
PAGES = {
    "overview": "/",
    "entity": f"/entity?iri={ONE}",
    "search": f"/search?q={PROBE['name']}",
    "review": "/review",
    "records": f"/entity?iri={ONE}&view=records",
    "links": f"/entity?iri={ONE}&view=links",
    "quality": "/quality",
    "examples": "/quality?measure=conflicts",
    "count": f"/sparql?query={quote(COUNT)}",
    "decisions": "/decisions",
    "proposals": "/proposals",
    "dedupe": "/dedupe",
}
FEATURES |= {name: Feature(None) for name in PAGES if name not in FEATURES}
