"""The Markdown code fence that comes along when a table is pasted from a chat or a wiki."""

import re
from collections.abc import Iterator

from federate.sources.text import Block

_OPENING = re.compile(rb"\A(\s*)(?:`{3,}|~{3,}) ?\w*[ \t]*(?=[\r\n])")
_CLOSING = re.compile(rb"[ \t]*(?:`{3,}|~{3,})")


def without_fence(blocks: Iterator[Block]) -> Iterator[Block]:
    """Its two lines are left empty, so that the others keep their numbers."""
    if not (last := next(blocks, None)):
        return
    if not (opening := _OPENING.match(last.data)):
        yield last
        yield from blocks
        return
    last = Block(opening[1] + last.data[opening.end() :], last.line)
    for block in blocks:
        yield last
        last = block
    data = last.data.rstrip()
    start = max(data.rfind(b"\n"), data.rfind(b"\r")) + 1
    yield Block(data[:start], last.line) if _CLOSING.fullmatch(data, start) else last
