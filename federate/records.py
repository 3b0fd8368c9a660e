"""Record ids: a source's position and an IRI's id, packed into one integer.

IRI ids follow the IRIs' sort order, so the smallest id in a group is the record of the earliest
source with the smallest IRI, whatever order the rows came in.
"""

from urllib.parse import quote

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.int64]

SOURCE_SHIFT = 32
NODE_MASK = (1 << SOURCE_SHIFT) - 1
# Stands in for a source where a link passes through an IRI that no source describes.
NO_SOURCE = 0x7FFF


def record_sql(source: str | int, node: str) -> str:
    return f"(({source}::BIGINT << {SOURCE_SHIFT}) | {node})"


def record_name(base: str, source: str, iri: str) -> str:
    return f"{base}record/{source}/{quote(iri, safe='')}"
