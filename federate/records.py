"""Record ids: a source's position and an IRI's id, packed into one integer.

IRI ids follow the IRIs' sort order, so the smallest id in a group is the record of the earliest
source with the smallest IRI, whatever order the rows came in.
"""

from urllib.parse import quote

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.int64]
Nodes = NDArray[np.int32]  # ids in the dictionary

SOURCE_SHIFT = 32
NODE_MASK = (1 << SOURCE_SHIFT) - 1
# Stands in for a source where a link passes through an IRI that no source describes.
NO_SOURCE = 0x7FFF


def record_ids(source: int, nodes: Ids | Nodes) -> Ids:
    return nodes.astype(np.int64) | (source << SOURCE_SHIFT)


def record_namespace(base: str) -> str:
    return f"{base}record/"


def record_prefix(base: str, source: str) -> str:
    return f"{record_namespace(base)}{source}/"


def record_name(base: str, source: str, iri: str) -> str:
    prefix = record_prefix(base, source)
    # A row that was kept apart from others with its IRI goes by its name already.
    return iri if iri.startswith(prefix) else prefix + quote(iri, safe="")
