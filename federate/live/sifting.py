"""Takes the erased out of a live source's reply."""

import numpy as np

from federate.lift.marks import Marks
from federate.lift.sieve import mentions, remaining, voided_rows
from federate.live.wanted import Reply
from federate.snapshot.tables import Tables


def sifted_reply(marks: Marks, source: str, reply: Reply, built: Tables) -> Reply:
    """A reply has too little of each row to tell whose it is. So a part goes, unless it is a record."""
    if not marks:
        return reply
    is_gone, is_part = marks.find(reply.nodes, "person", "part", source=source)
    parts = built.dictionary.find_all(reply.nodes.filter(is_part)).tolist()
    is_gone[is_part] |= np.array([node < 0 or not built.entities_of([node]) for node in parts], bool)
    is_void = voided_rows(marks, source, reply.keys, reply.rows)
    if not (is_gone.any() or is_void.any()):
        return reply
    goes = [mentions(fragment, is_gone) for fragment in reply.fragments]
    nodes, fragments = remaining(reply.nodes, reply.fragments, goes, is_void)
    return reply._replace(nodes=nodes, fragments=fragments)
