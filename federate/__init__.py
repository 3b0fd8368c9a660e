"""A federated RDF entity-resolution server."""

# Before Arrow loads the system's C++ library, which can be too old for conda's SQLite.
import sqlite3  # noqa: F401

from federate.deduping.api import dedupe
from federate.errors import FederateError
from federate.federation import Federation

__all__ = ["FederateError", "Federation", "dedupe"]
