"""The routes for proposals."""

from fastapi import FastAPI, Response

from federate.federation import Federation
from federate.ledger.proposals import Proposal, Proposals, Proposed, State
from federate.server.admission.callers import Asking
from federate.server.routes.parameters import Author, Limit, Name, Offset, Preview, Signed, StrictBody
from federate.steward.deciding import Decided


class NewProposal(Signed):
    a: Name
    b: Name
    verdict: Proposed


class Rejection(StrictBody):
    reason: str | None = None
    author: str | None = None


def add_proposals(app: FastAPI, federation: Federation) -> None:
    @app.post("/api/proposals", status_code=201)
    def propose(given: NewProposal, caller: Asking) -> Proposal:
        """Proposes that two records are the same or different. Nothing changes until a steward accepts."""
        author = caller.author(given.author)
        return federation.propose(given.a, given.b, given.verdict, note=given.note or "", author=author)

    @app.get("/api/proposals")
    def proposals(
        state: State | None = None, iri: str | None = None, limit: Limit = 100, offset: Offset = 0
    ) -> Proposals:
        """The proposals, newest first: all, or those on one entity's records."""
        return federation.proposals(state, iri, limit=limit, offset=offset)

    @app.post("/api/proposals/{id}/accept", status_code=201)
    def accept(id: int, author: Author, response: Response, preview: Preview = False) -> Decided:
        """Makes its decision. 409 on a contradiction, or if it has been answered."""
        response.status_code = 200 if preview else 201
        return federation.accept(id, author=author, preview=preview)

    @app.post("/api/proposals/{id}/reject")
    def reject(id: int, caller: Asking, given: Rejection | None = None) -> Proposal:
        """Closes it, and decides nothing. 409 if it has been answered."""
        given = given or Rejection()
        return federation.reject(id, given.reason or "", author=caller.author(given.author))
