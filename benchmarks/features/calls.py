"""Each feature as a command, a request and a Python call."""

import csv
import io
import time
import zipfile
from collections.abc import Callable, Iterable
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import httpx

from benchmarks.features.shapes import person
from federate import Federation, dedupe

ONE, OTHER = "p:s0/0", "p:s0/1"
PROBE = {name: str(cell) for name, cell in person(4).items()}
COUNT = "SELECT ?p (COUNT(*) AS ?n) { ?s ?p ?o } GROUP BY ?p"
ABOUT = "SELECT * { <https://example.org/people/s0/0> ?p ?o }"
IMPORTED = 2000  # pairs
_imports = count()
GOLDEN = "SELECT * { GRAPH <https://example.org/graph/golden> { ?s ?p ?o } } LIMIT 10"


class Request(NamedTuple):
    path: str
    query: dict[str, str] | None = None
    body: object = None
    method: str = "GET"

    def __call__(self, client: httpx.Client) -> httpx.Response:
        body = {"content" if isinstance(self.body, bytes) else "json": self.body}
        return client.request(self.method, self.path, params=self.query, **body).raise_for_status()


class Feature(NamedTuple):
    command: list[str] | None
    request: Callable[[httpx.Client], Any] | None = None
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


def _inputs(federation: Federation) -> list[str]:
    return sorted(map(str, federation.folder.glob("s[0-9]*")))


def _written(file: Path, header: Iterable[str], rows: Iterable[Iterable[object]]) -> Path:
    with file.open("w", encoding="utf-8", newline="") as opened:
        csv.writer(opened).writerows([header, *rows])
    return file


def _read(file: Path) -> list[list[str]]:
    with file.open(encoding="utf-8", newline="") as opened:
        return list(csv.reader(opened))


def _members(federation: Federation) -> Path:
    federation.export("members", file := federation.folder / "out" / "members.csv")
    return file


def _evaluate(federation: Federation) -> Feature:
    truth = _members(federation)
    return Feature(["evaluate", str(truth)], None, lambda one: one.evaluate(truth))


def _import(federation: Federation) -> Feature:
    """Each interface gets pairs of its own, which the other features do not name."""
    iris = sorted(iri for source, iri, _ in _read(_members(federation))[1:] if source != "s0")
    iris = iris[next(_imports) % 3 :: 3][: 2 * IMPORTED]
    pairs = [(a, b, "same") for a, b in zip(iris[::2], iris[1::2], strict=False)]
    file = _written(federation.folder / "out" / "pairs.csv", ["a", "b", "verdict"], pairs)
    return Feature(
        ["import", str(file)],
        Request("/api/decisions/import", {"format": "csv"}, file.read_bytes(), "POST"),
        lambda one: one.import_decisions(file),
    )


def _accept(federation: Federation) -> Feature:
    federation.decide(ONE, "p:s0/17", "same")
    id = federation.propose(ONE, "p:s0/17", "different").id
    request = Request(f"/api/proposals/{id}/accept", method="POST")
    return Feature(["accept", str(id)], request, lambda one: one.accept(id))


def _undo(federation: Federation) -> Feature:
    federation.decide(ONE, "p:s0/19", "same")
    id = federation.decide(ONE, "p:s0/19", "different").id
    request = Request(f"/api/decisions/{id}", method="DELETE")
    return Feature(["undo", str(id)], request, lambda one: one.undo(id))


def archived_inputs(federation: Federation) -> Path:
    with zipfile.ZipFile(file := federation.folder / "out" / "inputs.zip", "w") as archive:
        for name in _inputs(federation):
            archive.write(name, Path(name).name)
    return file


def _dedupe(federation: Federation) -> Feature:
    inputs, archive = _inputs(federation), archived_inputs(federation)

    def as_job(client: httpx.Client) -> None:
        job = Request("/api/dedupe", {"filename": archive.name}, archive.read_bytes(), "POST")(client).json()
        while job["state"] not in ("done", "failed"):
            time.sleep(0.05)
            job = Request(f"/api/dedupe/{job['id']}")(client).json()
        Request(f"/api/dedupe/{job['id']}/result")(client)

    return Feature(["dedupe", *inputs, "-o", "out/deduped.csv"], as_job, lambda _: dedupe(*inputs))


def _rollback(federation: Federation) -> Feature:
    federation.build(full=True)
    return Feature(["rollback"])


def _restore(federation: Federation) -> Feature:
    federation.backup(file := federation.folder / "out" / "latest.zip")
    return Feature(["restore", str(file), "--accept"])


def _rekey(federation: Federation) -> Feature:
    """Renumbers the second source for good."""
    header, *rows = _read(source := federation.folder / "s1.csv")
    moves = [(row[0], int(row[0]) + 10**6) for row in rows]
    _written(source, header, ([new, *row[1:]] for (_, new), row in zip(moves, rows, strict=True)))
    return Feature(["rekey", "s1", str(_written(source.parent / "out" / "moved.csv", ["old", "new"], moves))])


# In an order that works: the first builds, and the writes come last. A function prepares one, untimed.
FEATURES: dict[str, Feature | Callable[[Federation], Feature]] = {
    "build": Feature(["build"]),
    "refresh": Feature(["build"]),
    "lift": Feature(["lift", "s0", "-o", "out/s0.nt"], None, lambda one: one.lift("s0", io.BytesIO(), "nt")),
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
    "evaluate": _evaluate,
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
    "pin": Feature(
        ["pin", ONE, "ex:name", "By command"],
        Request("/api/decisions/pin", None, {"iri": ONE, "property": "ex:name", "value": "By HTTP"}, "POST"),
        lambda one: one.pin(ONE, "ex:name", "By Python"),
    ),
    "propose": Feature(
        ["propose", ONE, "p:s0/3", "different"],
        Request("/api/proposals", None, {"a": ONE, "b": "p:s0/4", "verdict": "different"}, "POST"),
        lambda one: one.propose(ONE, "p:s0/6", "different"),
    ),
    "accept": _accept,
    "undo": _undo,
    "import": _import,
    "backup": Feature(["backup", "out/backup.zip"]),
    "dry-run": Feature(["build", "--dry-run"]),
    "init": lambda federation: Feature(["-C", "out/drafted", "init", *_inputs(federation)]),
    "dedupe": _dedupe,
    "rollback": _rollback,
    "restore": _restore,
    "rekey": _rekey,
    "erase": Feature(["erase", "p:s0/15", "--yes", "--accept"]),
}
# These replace what the other interfaces work on, so they are timed last, and as commands alone.
LAST = ["rollback", "restore", "rekey", "erase"]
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
