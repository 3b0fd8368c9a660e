"""A JSON web API as a table."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

import pyarrow as pa

from federate.config.sources import Source
from federate.errors import DataError, SourceError
from federate.remote.api import Api
from federate.remote.http import Client, Reply
from federate.sources.json_rows import WHOLE_DOCUMENT, arrays_in, json_table, keys_to_rows, rows_in
from federate.sources.json_scanning import DECODING, RepeatedKeyError
from federate.sources.parts import Table


def read_api(name: str, source: Source, wanted: Collection[str]) -> Table:
    assert source.api
    client = Client(name, source.api, source.headers, source.timeout)

    def parse(reply: Reply) -> Any:
        try:
            return client.parsed(reply, **DECODING)
        except RepeatedKeyError as error:
            raise client.error(f"an object in the reply has the key {str(error)[:60]!r} twice.") from None

    api = Api(client, source.paging, parse, _RowFinder(name, source.rows))
    table = json_table(f"the API of {name}", api.pages(), wanted)

    def batches() -> Iterator[pa.RecordBatch]:
        yield from table.batches
        table.notes.extend(api.notes)

    return replace(table, batches=batches())


class _RowFinder:
    """Many APIs report a fault with status 200. Such a reply must not pass for a page without rows."""

    def __init__(self, name: str, path: str | None) -> None:
        self._name, self._path, self._is_listed = name, path, False

    def __call__(self, document: Any) -> list[Any]:
        is_first_guess = not self._path
        try:
            self._path = self._path or ".".join(keys_to_rows(document, None, "the reply")) or WHOLE_DOCUMENT
            rows = rows_in(document, self._path, "the reply")
        except DataError as error:
            raise SourceError(self._name, str(error)) from None
        if is_first_guess and not rows and rows is not document:
            raise SourceError(
                self._name, "the reply shows no rows. If that is right, set `rows` to their place."
            )
        if not rows and isinstance(document, dict) and (document.get("error") or document.get("errors")):
            raise SourceError(self._name, "a reply has an error in place of rows. Try again.")
        is_listed = any(rows is array for _, array in arrays_in(document))
        if self._is_listed and not is_listed:
            raise SourceError(self._name, "a later page is not an array of rows, as the first was.")
        self._is_listed = is_listed
        return rows
