"""Choosing the reader for a source that is no file. Each imports its libraries only when it is used."""

from collections.abc import Collection
from pathlib import Path

from federate.config.sources import Source
from federate.sources.parts import Part


def read_remote(
    name: str, source: Source, folder: Path, wanted: Collection[str], predicates: Collection[str] | None
) -> Part:
    if source.url:
        from federate.remote.sql import SqlTable
        from federate.sources.databases import read_database

        label = f"the {'table' if source.table else 'query'} of {name}"
        return read_database(SqlTable(name, source, folder), label, wanted)
    if source.endpoint:
        from federate.remote.endpoint import Endpoint
        from federate.sources.endpoints import read_endpoint

        endpoint = Endpoint(name, source.endpoint, source.headers, source.timeout)
        return read_endpoint(endpoint, source.from_graph, predicates)
    from federate.sources.apis import read_api

    return read_api(name, source, wanted)
