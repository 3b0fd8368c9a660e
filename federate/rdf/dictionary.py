"""Every IRI and blank node of a build, sorted, so that a position is an id."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.base.database import connect
from federate.base.records import Ids, Nodes
from federate.rdf.terms import BLANK_PREFIX

UNKNOWN = -1
_STRIDE = 16
_FEW = 20  # texts that are quicker to find one by one


class Dictionary:
    """`texts` are sorted. The few that were `added` later take the ids after them, in no order."""

    def __init__(self, texts: pa.LargeStringArray) -> None:
        self.texts = texts
        self.added: pa.LargeStringArray = texts[:0]
        self._added_ids: dict[str, int] = {}

    @classmethod
    def open(cls, file: Path) -> "Dictionary":
        """Maps the file, so that opening is instant and server processes share its pages."""
        reader = pa.ipc.open_file(pa.memory_map(str(file)))
        return cls(reader.get_batch(0).column(0)).plus(reader.get_batch(1).column(0).to_pylist())

    @classmethod
    def of(cls, parts: Sequence[pa.Array]) -> tuple["Dictionary", list[Nodes]]:
        """The dictionary of all the texts, and the ids of each part's."""
        texts = pa.chunked_array([part.cast(pa.large_string()) for part in parts], pa.large_string())
        order = _in_order(texts)
        ordered = texts.combine_chunks().take(order)
        is_new = np.ones(len(ordered), bool)
        is_new[1:] = pc.not_equal(ordered[1:], ordered[:-1])
        ids = np.empty(len(ordered), np.int32)
        ids[order] = np.cumsum(is_new) - 1
        return cls(ordered.filter(is_new)), np.split(
            ids, np.cumsum([len(part) for part in parts], dtype=int)
        )[:-1]

    def united(self, other: "Dictionary") -> tuple["Dictionary", Nodes, Nodes]:
        """The sorted dictionary of both, and in it the ids of this one's and of the other's."""
        if len(other) <= len(self):
            return self.including(other.texts)
        whole, others, own = other.including(self.texts)
        return whole, own, others

    def locate(self, texts: pa.Array) -> Ids:
        """As `find_all`, but quick where they are mostly runs of this one's, as the last build's are."""
        if not len(self.texts):
            return self.find_all(texts)
        anchors = np.repeat(self.ranks(texts[::_STRIDE]) - 1, _STRIDE)[: len(texts)]
        ids: Ids = np.clip(anchors + np.arange(len(texts)) % _STRIDE, 0, len(self.texts) - 1)
        missed = np.flatnonzero(pc.not_equal(self.texts.take(ids), texts))
        ids[missed] = self.find_all(texts.take(missed))
        return ids

    def including(self, texts: pa.Array) -> tuple["Dictionary", Nodes, Nodes]:
        """The sorted dictionary with these texts too, and in it the ids of this one's and of those."""
        ids = self.locate(texts)
        unknown = np.flatnonzero(ids == UNKNOWN)
        if not len(unknown):
            return self, np.arange(len(self), dtype=np.int32), ids.astype(np.int32)
        new, (numbers,) = Dictionary.of([texts.take(unknown)])
        order = np.insert(np.arange(len(self)), self.ranks(new.texts), len(self) + np.arange(len(new)))
        places = np.empty(len(order), np.int32)
        places[order], ids[unknown] = np.arange(len(order)), len(self) + numbers
        return (
            Dictionary(pa.concat_arrays([self.texts, new.texts]).take(order)),
            places[: len(self)],
            places[ids],
        )

    def plus(self, unknown: Iterable[str]) -> "Dictionary":
        """This dictionary and some texts that it lacks. No id changes."""
        ids = {text: node for node, text in enumerate(unknown, len(self))}
        if not ids:
            return self
        larger = Dictionary(self.texts)
        larger.added = pa.concat_arrays([self.added, pa.array(list(ids), pa.large_string())])
        larger._added_ids = self._added_ids | ids
        return larger

    def part(self, nodes: Ids) -> tuple["Dictionary", Ids]:
        """The sorted dictionary of these distinct nodes alone, and by id there, the id here."""
        texts = self.take(nodes)
        order = _in_order(texts)
        return Dictionary(texts.take(order)), nodes[order]

    def save(self, file: Path) -> None:
        with pa.ipc.new_file(str(file), pa.schema({"text": pa.large_string()})) as writer:
            for texts in (self.texts, self.added):
                writer.write_batch(pa.record_batch({"text": texts}))

    def __len__(self) -> int:
        return len(self.texts) + len(self.added)

    def text(self, node: int) -> str:
        if node >= len(self.texts):
            return str(self.added[node - len(self.texts)].as_py())
        ends, data = self._buffers
        return str(data[ends[node] : ends[node + 1]], "utf-8")

    def take(self, nodes: pa.Array | Ids | Nodes) -> pa.Array:
        """The texts of the nodes, which may be null."""
        size = len(self.texts)
        if not self._added_ids or not (is_added := pc.greater_equal(nodes, size)).true_count:
            return self.texts.take(nodes)
        later = self.added.take(pc.if_else(is_added, pc.subtract(nodes, size), None))
        return pc.coalesce(self.texts.take(pc.if_else(is_added, None, nodes)), later)

    def find(self, text: str) -> int | None:
        node = self._position(text)
        return node if node < len(self.texts) and self.text(node) == text else self._added_ids.get(text)

    def find_all(self, texts: pa.Array | Sequence[str]) -> Ids:
        """The id of each text, or UNKNOWN."""
        texts = pa.array(texts).cast(pa.large_string()).fill_null("")
        if len(texts) <= _FEW or not len(self.texts):
            nodes = map(self.find, texts.to_pylist())
            return np.array([UNKNOWN if node is None else node for node in nodes], np.int64)
        found = np.maximum(self.ranks(texts) - 1, 0)
        found = np.where(pc.equal(self.texts.take(found), texts), found, UNKNOWN)
        if self._added_ids and len(missed := np.flatnonzero(found == UNKNOWN)):
            found[missed] = [self._added_ids.get(text, UNKNOWN) for text in texts.take(missed).to_pylist()]
        return found

    def ranks(self, texts: pa.Array) -> Ids:
        """How many of the sorted texts are not after each text, by one binary search over the whole array."""
        ranks = np.zeros(len(texts), np.int64)
        for bit in reversed(range(len(self.texts).bit_length())):
            probe = np.minimum(ranks + (1 << bit), len(self.texts))
            ranks = np.where(pc.less_equal(self.texts.take(probe - 1), texts), probe, ranks)
        return ranks

    @cached_property
    def blanks(self) -> range:
        """Of the sorted texts."""
        return self.starting_with(BLANK_PREFIX)

    @cached_property
    def has_added_blanks(self) -> bool:
        return bool(pc.starts_with(self.added, BLANK_PREFIX).true_count)

    @property
    def has_blanks(self) -> bool:
        return bool(self.blanks) or self.has_added_blanks

    def are_blank(self, nodes: Ids | Nodes) -> np.ndarray:
        if self.has_added_blanks:
            return np.asarray(pc.starts_with(self.take(nodes), BLANK_PREFIX))
        return (nodes >= self.blanks.start) & (nodes < self.blanks.stop)

    def starting_with(self, prefix: str) -> range:
        return range(self._position(prefix), self._position(prefix + "\U0010ffff"))

    def _position(self, text: str) -> int:
        (ends, data), wanted = self._buffers, text.encode(errors="surrogatepass")
        return bisect_left(
            range(len(self.texts)), wanted, key=lambda at: bytes(data[ends[at] : ends[at + 1]])
        )

    @cached_property
    def _buffers(self) -> tuple[memoryview, memoryview]:
        """Where each sorted text ends, and their bytes. Arrow takes three times as long to give one."""
        texts = self.texts.cast(pa.large_string())
        _, ends, data = (memoryview(buffer or b"").cast("B") for buffer in texts.buffers())
        return ends[8 * texts.offset :][: 8 * (len(texts) + 1)].cast("q"), data

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_buffers"}


def _in_order(texts: pa.Array | pa.ChunkedArray) -> Ids:
    """DuckDB sorts several times faster than Arrow, but takes 20 ms to start."""
    if len(texts) < 100_000:
        return np.asarray(pc.sort_indices(texts), np.int64)
    numbered = pa.table({"text": texts, "position": np.arange(len(texts), dtype=np.int32)})
    with connect() as database:
        return np.asarray(
            database.from_arrow(numbered).order("text").project("position").fetchnumpy()["position"]
        )
