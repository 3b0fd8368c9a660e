"""A federated RDF entity-resolution server."""

from federate.deduping.api import dedupe
from federate.errors import FederateError
from federate.federation import Federation

__all__ = ["FederateError", "Federation", "dedupe"]
