"""The single links that hold the two halves of a big entity together."""

from collections.abc import Collection

from federate.base.records import ABSENT
from federate.snapshot.tables import Link

BIG = 5  # records


def weak_bridges(links: Collection[Link]) -> list[tuple[Link, int, int]]:
    """Of one entity's links, each with the number of records on its two sides, which is at least 2.

    A pair that has two links is not weak.
    """
    import networkx  # slow to import

    graph: networkx.Graph[int] = networkx.Graph()
    for link in sorted(links):
        graph.add_edge(link.a, link.b, link=None if graph.has_edge(link.a, link.b) else link)
    # A bridge is in every spanning tree, and what hangs below it there is one of its sides.
    tree = list(networkx.bfs_edges(graph, min(graph)))
    below, lower = {record: int(record < ABSENT) for record in graph}, {}
    for parent, child in reversed(tree):
        below[parent] += below[child]
        lower[frozenset((parent, child))] = child
    found, total = [], below[min(graph)]
    for edges in networkx.biconnected_component_edges(graph):
        link = graph.edges[edges[0]]["link"]
        if len(edges) == 1 and link:
            side = below[lower[frozenset(edges[0])]]
            found += [(link, side, total - side)] * (min(side, total - side) > 1)
    return found
