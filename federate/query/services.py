"""SERVICE, sent by our own client, and only to the endpoints that federation.toml lists."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from federate.config.project import FILE_NAME, Project
from federate.errors import QueryError, SourceError
from federate.live.fetching import Fetcher, Sent
from federate.rdf.terms import RESOURCE, Term
from federate.sparql import algebra as a

if TYPE_CHECKING:
    from federate.remote.endpoint import Endpoint

MOST_ROWS = 200_000
MOST_ENDPOINTS = 100
Domain = Callable[[a.Var], frozenset[Term] | None]


class Services:
    def __init__(self, fetcher: Fetcher) -> None:
        self._fetcher = fetcher

    def unnested(self, steps: Sequence[a.Step]) -> Iterator[a.Step]:
        """An endpoint is never asked to call another. It gets the parts around an inner SERVICE instead."""
        for step in steps:
            is_nested = isinstance(step, a.Service) and any(a.walk(step.pattern, a.Service))
            yield _parted(step, step.pattern) if is_nested and isinstance(step, a.Service) else step

    def solutions(self, service: a.Service, domain: Domain) -> a.Step:
        name = service.endpoint
        if isinstance(name, Term):
            return self._values(service, name, domain)
        if (addresses := domain(name)) is None or len(addresses) > MOST_ENDPOINTS:
            raise QueryError(
                f"SERVICE ?{name.name} needs that variable bound before it, to {MOST_ENDPOINTS} IRIs at most."
            )
        branches = (
            a.Block((a.Values((name,), ((iri,),)), self._values(service, iri, domain)))
            for iri in sorted(addresses)
        )
        return a.Union(tuple(branches)) if addresses else a.Values((name,), ())

    def _values(self, service: a.Service, address: Term, domain: Domain) -> a.Values:
        from federate.remote.joins import bound_selects

        fetcher, pattern, started = self._fetcher, service.pattern, time.monotonic()
        project = Project.load(fetcher.snapshot.build.ledger.folder.parent)
        if not (endpoint := listed_endpoint(project, address.text)):
            if service.silent:
                return a.Values((), ((),))
            raise QueryError(
                f"SERVICE <{address.text}> is not allowed. List it under [services] in {FILE_NAME}."
            )
        variables = a.visible(pattern)
        certain = a.mentioned(tuple(step for step in pattern.steps if isinstance(step, a.Triple)))
        bounds = {
            variable: terms.union(
                map(Term, fetcher.aliases([term.text for term in terms if term.type == RESOURCE]))
            )
            for variable in variables
            if variable in certain and (terms := domain(variable)) is not None
        }
        try:
            with project.secrets.hidden_in_errors():
                sent, rows = bound_selects(
                    endpoint, pattern, variables, bounds, fetcher.deadline_for(service.silent), MOST_ROWS
                )
        except SourceError as error:
            if service.silent:
                return a.Values((), ((),))
            fetcher.failed(error)
            return a.Values(tuple(variables), ())
        fetcher.sent.append(Sent(endpoint.name, sent, len(rows), time.monotonic() - started))
        iris = {term for row in rows for term in row if term and term.type == RESOURCE}
        entities = {term: Term(fetcher.snapshot.entity_iri(term.text)) for term in iris}
        return a.Values(
            tuple(variables), tuple(tuple(term and entities.get(term, term) for term in row) for row in rows)
        )


def listed_endpoint(project: Project, iri: str) -> Endpoint | None:
    """A source's own counts only if all of it is in the view anyway."""
    from federate.remote.endpoint import Endpoint

    for name, service in project.config.services.items():
        if iri == (service.iri or service.endpoint):
            return Endpoint(name, service.endpoint, service.headers, service.timeout)
    for name, source in project.config.sources.items():
        if iri == source.endpoint and not (source.mapping or source.from_graph or source.headers):
            return Endpoint(name, iri, timeout=source.timeout)
    return None


def _parted(service: a.Service, block: a.Block) -> a.Block:
    def inside(node: object) -> object:
        if isinstance(node, a.Graph) and any(a.walk(node, a.Service)):
            raise QueryError("Inside SERVICE, a GRAPH cannot hold another SERVICE.")
        if isinstance(node, a.Service):
            return node
        return _parted(service, node) if isinstance(node, a.Block) else None

    steps: list[a.Step] = []
    for is_plain, run in groupby(
        block.steps, lambda step: isinstance(step, a.Triple | a.Graph) and not any(a.walk(step, a.Service))
    ):
        found = tuple(run)
        steps += (
            [a.Service(service.endpoint, a.Block(found), service.silent)]
            if is_plain
            else a.transform(found, inside)
        )
    return a.Block(tuple(steps), a.transform(block.filters, inside))
