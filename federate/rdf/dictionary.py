"""Every IRI and blank node of a build, sorted, so that a position is an id."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.database import connect
from federate.rdf.terms import BLANK_PREFIX
from federate.records import Ids, Nodes

UNKNOWN = -1


class Dictionary:
    def __init__(self, texts: pa.LargeStringArray) -> None:
        self.texts = texts

    @classmethod
    def open(cls, file: Path) -> "Dictionary":
        """Maps the file, so that opening is instant and server processes share its pages."""
        return cls(pa.ipc.open_file(pa.memory_map(str(file))).get_batch(0).column(0))

    @classmethod
    def of(cls, parts: Sequence[pa.Array]) -> tuple["Dictionary", list[Nodes]]:
        """The dictionary of all the texts, and the ids of each part's."""
        texts = pa.chunked_array([part.cast(pa.large_string()) for part in parts], pa.large_string())
        numbered = pa.table({"text": texts, "position": np.arange(len(texts), dtype=np.int32)})
        with connect() as database:
            in_order = database.from_arrow(numbered).order("text")
            order = in_order.project("position").fetchnumpy()["position"]
        ordered = texts.combine_chunks().take(order)
        is_new = np.ones(len(ordered), bool)
        is_new[1:] = pc.not_equal(ordered[1:], ordered[:-1])
        ids = np.empty(len(ordered), np.int32)
        ids[order] = np.cumsum(is_new) - 1
        return cls(ordered.filter(is_new)), np.split(ids, np.cumsum([len(part) for part in parts])[:-1])

    def save(self, file: Path) -> None:
        batch = pa.record_batch({"text": self.texts})
        with pa.ipc.new_file(str(file), batch.schema) as writer:
            writer.write_batch(batch)

    def __len__(self) -> int:
        return len(self.texts)

    def text(self, node: int) -> str:
        return str(self.texts[node].as_py())

    def find(self, text: str) -> int | None:
        node = self._position(text)
        return node if node < len(self) and self.text(node) == text else None

    def find_all(self, texts: pa.Array) -> Ids:
        """The id of each text, or UNKNOWN, by one binary search over the whole array."""
        found = np.zeros(len(texts), np.int64)
        if not len(self):
            return found + UNKNOWN
        texts = texts.cast(pa.large_string()).fill_null("")
        for bit in reversed(range(len(self).bit_length())):
            probe = np.minimum(found + (1 << bit), len(self) - 1)
            found = np.where(pc.less_equal(self.texts.take(probe), texts), probe, found)
        return np.where(pc.equal(self.texts.take(found), texts), found, UNKNOWN)

    @cached_property
    def blanks(self) -> range:
        return self.starting_with(BLANK_PREFIX)

    def starting_with(self, prefix: str) -> range:
        return range(self._position(prefix), self._position(prefix + "\U0010ffff"))

    def _position(self, text: str) -> int:
        return bisect_left(range(len(self)), text, key=self.text)
