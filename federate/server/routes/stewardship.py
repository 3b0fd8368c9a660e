"""The routes for decisions, review, explanations, matching and pushed rows."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

from fastapi import FastAPI, Query, Response
from fastapi.exceptions import RequestValidationError
from pydantic import Field, ValidationError

from federate.errors import ConfigError, DataError
from federate.federation import Federation
from federate.ledger.changes import Feed
from federate.ledger.decisions import Decision, Log, Verdict
from federate.server.admission.callers import Asking
from federate.server.routes.parameters import Author, Body, Limit, Name, Offset, Preview, Signed, StrictBody
from federate.steward.deciding import Decided, Imported
from federate.steward.explaining import Explanation
from federate.steward.matching import Candidates
from federate.steward.questions import Kind
from federate.steward.review import Queue
from federate.steward.rows import parsed_json, parsed_rows
from federate.steward.writes import Pushed

_EXTENSIONS = {"sssom": "sssom.tsv", "alignment": "alignment.rdf"}


def _takes(schema: dict[str, Any]) -> dict[str, Any]:
    """Describes a body that we parse ourselves, so that numbers keep their spelling."""
    return {"requestBody": {"content": {"application/json": {"schema": schema}}}}


class NewDecision(Signed):
    a: Name
    b: Name
    verdict: Verdict
    seen: int | None = Field(default=None, ge=0, description="The review queue's `last_decision`.")


class NewDetachment(Signed):
    record: Name


class NewPin(Signed):
    iri: Name
    property: str
    value: str


class Probe(StrictBody):
    """Either `properties`, or a `source` and its `row`."""

    properties: dict[str, Any] | None = None
    type: str | None = None
    source: str | None = None
    row: dict[str, Any] | None = None
    limit: int = Field(default=10, ge=1, le=100)


def add_stewardship(app: FastAPI, federation: Federation) -> None:
    @app.post("/api/decisions", status_code=201)
    def decide(given: NewDecision, caller: Asking, response: Response, preview: Preview = False) -> Decided:
        """Says that two records are the same or different, or that you are unsure. 409 on a contradiction."""
        signed = given.signed(caller, response, preview)
        return federation.decide(given.a, given.b, given.verdict, seen=given.seen, **signed)

    @app.post("/api/decisions/detach", status_code=201)
    def detach(given: NewDetachment, caller: Asking, response: Response, preview: Preview = False) -> Decided:
        """Says that a record differs from all the others of its entity."""
        return federation.detach(given.record, **given.signed(caller, response, preview))

    @app.post("/api/decisions/pin", status_code=201)
    def pin(given: NewPin, caller: Asking, response: Response, preview: Preview = False) -> Decided:
        """Makes a value the entity's golden one."""
        return federation.pin(
            given.iri, given.property, given.value, **given.signed(caller, response, preview)
        )

    @app.post("/api/decisions/import")
    def import_decisions(
        body: Body,
        caller: Asking,
        author: Author,
        format: Literal["csv", "tsv", "sssom", "alignment", "ttl", "nt", "rdf", "jsonld"] = "csv",
        preview: Preview = False,
    ) -> Imported:
        """Makes decisions of the LinkSet in the body, all or none."""
        with TemporaryDirectory() as folder:
            (file := Path(folder, f"upload.{_EXTENSIONS.get(format, format)}")).write_bytes(body)
            try:
                return federation.import_decisions(
                    file, label=file.name, author=author, preview=preview, keep_authors=not caller.is_named
                )
            except DataError as error:
                error.http_status = 400 if str(error).startswith(file.name) else error.http_status
                raise

    @app.delete("/api/decisions/{id}")
    def undo(id: int, author: Author, preview: Preview = False) -> Decided:
        """Undoes a decision. It stays in the log."""
        return federation.undo(id, author=author, preview=preview)

    @app.get("/api/decisions")
    def log(iri: str | None = None, vanished: bool = False, limit: Limit = 100, offset: Offset = 0) -> Log:
        """The decisions, newest first: all, those on one entity's records, or on records that are gone."""
        return federation.log(iri, vanished=vanished, limit=limit, offset=offset)

    @app.get("/api/decisions/{id}")
    def decision(id: int) -> Decision:
        return federation.decision(id)

    @app.get("/api/explain")
    def explain(a: str, b: str) -> Explanation:
        """The chain of links between two records, or what keeps them apart."""
        return federation.explain(a, b)

    @app.get("/api/review")
    def review(kind: Kind | None = None, limit: Limit = 20, offset: Offset = 0) -> Queue:
        """The open questions, most consequential first."""
        return federation.review(kind, limit=limit, offset=offset)

    @app.get("/api/changes")
    def changes(
        since: Annotated[int, Query(ge=0, lt=2**63, description="The last answer's `next`.")] = 0,
        limit: Annotated[int, Query(ge=1, le=10_000)] = 1000,
        iri: str | None = None,
    ) -> Feed:
        """Merges, splits, renames and removals of entities, or of one, oldest first."""
        return federation.changes(since, iri=iri, limit=limit)

    @app.post("/api/match", openapi_extra=_takes(Probe.model_json_schema()))
    def match(body: Body) -> Candidates:
        """Ranks the entities for a record that is not stored."""
        try:
            given = Probe.model_validate(parsed_json(body, "The body"))
        except ValidationError as error:
            raise RequestValidationError(error.errors()) from None
        record = given.row if given.source else given.properties
        if record is None or (given.row and given.properties):
            raise ConfigError("Send either `properties`, or a `source` and its `row`.")
        return federation.match(record, source=given.source, type=given.type, limit=given.limit)

    @app.put("/api/sources/{name}/rows", openapi_extra=_takes({"type": "array", "items": {"type": "object"}}))
    def push(name: str, body: Body, author: Author) -> Pushed:
        """Stores rows in place of the source's own with their keys, and resolves them."""
        return federation.push(name, parsed_rows(body, "The body"), author=author)

    @app.delete("/api/sources/{name}/rows")
    def remove(
        name: str,
        body: Body,
        key: Annotated[list[str], Query(default_factory=list)],
        author: Author,
    ) -> Pushed:
        """Takes away the rows with these keys, which may also come as a JSON list."""
        return federation.remove(
            name, [*key, *(parsed_rows(body, "The body", "keys") if body else ())], author=author
        )
