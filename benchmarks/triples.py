"""Tell whether two sets of triples are the same, without holding either."""

import re
from collections.abc import Iterable
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pyoxigraph import RdfFormat, parse


class Fingerprint(NamedTuple):
    size: int
    digest: str


def fingerprint(triples: Iterable[object]) -> Fingerprint:
    """Blind to order and to repeats."""
    hashes = (blake2b(str(triple).encode(), digest_size=8).digest() for triple in triples)
    distinct = np.unique(np.fromiter(map(int.from_bytes, hashes), np.uint64))
    return Fingerprint(len(distinct), blake2b(distinct.tobytes(), digest_size=16).hexdigest())


def file_fingerprint(file: Path) -> Fingerprint:
    """Parsed, because writers differ in spacing, escapes and whether they spell out xsd:string.

    A space at either end of a literal is passed over, since only federate trims cells.
    """
    triples = map(str, parse(path=file, format=RdfFormat.N_TRIPLES))
    return fingerprint(re.sub(r' *" *', '"', triple) for triple in triples)
