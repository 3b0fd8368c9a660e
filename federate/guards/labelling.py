"""Names for a forecast's examples."""

from collections.abc import Sequence

from federate.live.fetching import Fetcher
from federate.query.labels import summaries
from federate.snapshot.forecast import Labelled
from federate.snapshot.snapshot import Snapshot

EXAMPLES = 10


def labelled(snapshot: Snapshot | None, iris: Sequence[str]) -> list[Labelled]:
    """The first few."""
    iris = iris[:EXAMPLES]
    if not (snapshot and iris):
        return [Labelled(iri, None) for iri in iris]
    nodes = snapshot.dictionary.find_all(iris).tolist()
    known = summaries(snapshot, {node for node in nodes if node >= 0}, Fetcher(snapshot, partial=True))
    return [
        Labelled(iri, known[node].label if node >= 0 else None) for iri, node in zip(iris, nodes, strict=True)
    ]
