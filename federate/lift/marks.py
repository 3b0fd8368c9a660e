"""Keyed hashes of what was erased. They tell whether a text was, and cannot be turned back into it."""

import hmac
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from typing import Literal, NamedTuple
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.base.arrays import Mask, mix
from federate.base.former_holders import held_key

# A `person`'s IRI goes wherever it stands, and a `part`'s only from the person's rows. No row can be pushed
# under a `key`. A `row` is the key of one whose IRI is a placeholder, which others share.
Kind = Literal["person", "part", "key", "row"]
# Stored beside a mark, with the sources that have since given that IRI or key to someone else.
ADMITTED = "admitted"
# So few bits of a quick hash say little about a text, and spare nearly all texts the slow one.
_HINT_BITS = 20
_RECORD_NAME = re.compile(r".*/record/([^/]+)/([^/%:]+%3A[^/]*)(/[^/]+)?/*")


class Mark(NamedTuple):
    kind: Kind
    text: str
    spared: Sequence[str] = ()  # the sources whose record with this IRI is someone else


class Marks:
    def __init__(self, secret: bytes = b"", stored: Iterable[tuple[str, bytes, int, str]] = ()) -> None:
        self._secret, self._hints = secret, defaultdict[str, list[int]](list)
        self._spared: dict[tuple[str, bytes], list[str]] = {}
        rows, parsed = list(stored), cache(json.loads)  # nearly all spare no source, and share one list
        admitted = {digest: json.loads(sources) for kind, digest, _, sources in rows if kind == ADMITTED}
        for kind, digest, hint, spared in rows:
            if kind != ADMITTED:
                own = parsed(spared)
                self._spared[kind, digest] = own + admitted[digest] if digest in admitted else own
                self._hints[kind].append(hint)

    def __bool__(self) -> bool:
        return bool(self._spared)

    @cached_property
    def fingerprint(self) -> str:
        return self._digest(repr(sorted(self._spared.items()))).hex() if self else ""

    @cached_property
    def spares_some(self) -> bool:
        return any(self._spared.values())

    def has(self, kind: Kind) -> bool:
        return kind in self._hints

    def find(self, texts: pa.Array | Sequence[str], *kinds: Kind, source: str | None = None) -> list[Mask]:
        """For each kind, which texts have such a mark. A record's name has that of its IRI.

        Without a `source`, an IRI that someone else still has does not count.
        """
        found = [np.zeros(len(texts), bool) for _ in kinds]
        if not (len(texts) and any(map(self.has, kinds))):
            return found
        given = pa.array(texts, pa.large_string()).cast(pa.large_string()).fill_null("")
        is_suspect = self._is_hinted[self._hints_of(given)] | np.asarray(pc.match_substring(given, "%3A"))
        suspects = np.flatnonzero(is_suspect)
        for at, text in zip(suspects.tolist(), given.take(suspects).to_pylist(), strict=True):
            own_source, plain = _taken_apart(text)
            digest = self._digest(plain)
            for kind, is_marked in zip(kinds, found, strict=True):
                if (others := self._spared.get((kind, digest))) is not None:
                    holder = own_source or source
                    is_marked[at] = holder not in others if holder else not others
        return found

    def are_gone(self, names: pa.Array | Sequence[str], source: str | None = None) -> Mask:
        """Of IRIs and records' names."""
        people, parts = self.find(names, "person", "part", source=source)
        return people | parts

    def _digest(self, text: str) -> bytes:
        return hmac.digest(self._secret, text.encode(), "sha256")

    def _hints_of(self, texts: pa.Array) -> np.ndarray:
        from federate.cleaning.hashing import hashes_of  # slow to import

        seed = int.from_bytes(self._digest("\0hint")[:7])
        return np.asarray(mix(hashes_of(texts), seed) >> np.uint64(64 - _HINT_BITS), np.int64)

    @cached_property
    def _is_hinted(self) -> Mask:
        is_hinted = np.zeros(1 << _HINT_BITS, bool)
        for hints in self._hints.values():
            is_hinted[hints] = True
        return is_hinted

    def as_stored(self, marks: Sequence[Mark]) -> list[tuple[str, bytes, int, str]]:
        texts = [_taken_apart(mark.text)[1] for mark in marks]
        hints = self._hints_of(pa.array(texts, pa.large_string())).tolist()
        return [
            (mark.kind, self._digest(text), hint, json.dumps(list(mark.spared)))
            for mark, text, hint in zip(marks, texts, hints, strict=True)
        ]


def key_text(source: str, key: str) -> str:
    """What is marked for a row's key. With no source, it stands for that key in a person's own row."""
    return f"{source} {key}"


def _taken_apart(text: str) -> tuple[str | None, str]:
    """A record's name as its source and the rest, so that a mark outlasts a new source name or base."""
    if not (name := _RECORD_NAME.fullmatch(held_key(text))):
        return None, text
    return name[1], unquote(name[2]) + (f" {name[3]}" if name[3] else "")
