"""Takes the erased out of a live source's reply."""

from federate.lift.marks import Marks
from federate.lift.sieve import mentions, remaining, voided_rows
from federate.live.wanted import Reply
from federate.rdf.dictionary import Dictionary


def sifted_reply(marks: Marks, source: str, reply: Reply, built: Dictionary) -> Reply:
    """A reply has too little of each row to tell whose it is. So a part goes, unless the build has it."""
    if not marks:
        return reply
    is_gone, is_part = marks.find(reply.nodes, "person", "part", source=source)
    is_gone[is_part] |= built.find_all(reply.nodes.filter(is_part)) < 0
    is_void = voided_rows(marks, source, reply.keys, reply.rows)
    if not (is_gone.any() or is_void.any()):
        return reply
    goes = [mentions(fragment, is_gone) for fragment in reply.fragments]
    nodes, fragments = remaining(reply.nodes, reply.fragments, goes, is_void)
    return reply._replace(nodes=nodes, fragments=fragments)
