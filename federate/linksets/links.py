"""What every reader hands on."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import pyarrow as pa

from federate.rdf.columns import BATCH_ROWS
from federate.sources import File

FOLDER = "linksets"
SAME, DIFFERENT, UNSURE = VERDICTS = ("same", "different", "unsure")
LINKS = pa.schema(
    {
        **dict.fromkeys(("a", "b", "verdict", "file"), pa.string()),
        "line": pa.int64(),
        **dict.fromkeys(("author", "note"), pa.string()),
    }
)


class Link(NamedTuple):
    a: str
    b: str
    verdict: str
    line: int | None
    author: str | None
    note: str | None


def link_batches(file: File, links: Iterable[Link]) -> Iterator[pa.RecordBatch]:
    remaining = iter(links)
    while chunk := list(islice(remaining, BATCH_ROWS)):
        columns = dict(zip(Link._fields, zip(*chunk, strict=True), strict=True))
        yield pa.record_batch({**columns, "file": pa.repeat(file.label, len(chunk))}, schema=LINKS)
