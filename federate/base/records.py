"""Record ids: a source's position and an IRI's id, packed into one integer.

IRI ids follow the IRIs' sort order, so the smallest id in a group is the record of the earliest
source with the smallest IRI, whatever order the rows came in.
"""

from collections.abc import Sequence
from urllib.parse import quote, unquote

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.int64]
Nodes = NDArray[np.int32]  # ids in the dictionary

SOURCE_SHIFT = 32
NODE_MASK = (1 << SOURCE_SHIFT) - 1
# Stands in for a source where an IRI means every record that has it, or links pass through it.
NO_SOURCE = 0x7FFF
# A source that the federation no longer has. The node is then the record's name.
FORMER_SOURCE = 0x7FFE
# Marks a record that a claim names, but its source does not hold. Every real record's id is smaller.
ABSENT = 0x4000 << SOURCE_SHIFT


def record_ids(source: int, nodes: Ids | Nodes) -> Ids:
    return nodes.astype(np.int64) | (source << SOURCE_SHIFT)


def renumbered(records: Ids, nodes: Ids | Nodes) -> Ids:
    """The same records, under a dictionary in which the node n is nodes[n]."""
    return np.asarray(records & ~NODE_MASK | nodes[records & NODE_MASK])


def golden_graph(base: str) -> str:
    return f"{base}graph/golden"


def record_namespace(base: str) -> str:
    return f"{base}record/"


def record_prefix(base: str, source: str) -> str:
    return f"{record_namespace(base)}{source}/"


def record_name(base: str, source: str, iri: str) -> str:
    prefix = record_prefix(base, source)
    # A row that was kept apart from others with its IRI goes by its name already.
    if iri.startswith(prefix):
        return iri
    # `quote` and `unquote` are several times quicker where they find nothing to do.
    return prefix + quote(iri, safe=":/").replace(":", "%3A").replace("/", "%2F")


def named_record(base: str, sources: Sequence[str], name: str) -> tuple[int, str]:
    """The source's position and the IRI in a record's name. Any other IRI has NO_SOURCE."""
    if not name.startswith(record_namespace(base)):
        return NO_SOURCE, name
    source, _, encoded = name.removeprefix(record_namespace(base)).partition("/")
    iri = unquote(encoded.replace("%3A", ":").replace("%2F", "/"))
    is_encoded = "/" not in encoded and ":" in iri
    if source not in sources:
        return FORMER_SOURCE if is_encoded else NO_SOURCE, name
    return sources.index(source), iri if is_encoded else name
